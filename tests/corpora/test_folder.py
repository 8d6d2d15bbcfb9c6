import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.corpora.sheet import read_sheet
from avsrbench.errors import UserError


def test_text_files_beside_the_videos(tree, listed):
    name = "ann/-take #1 (é).v2"
    root = tree(f"{name}.MOV", f"{name}.wav", {f"{name}.txt": "\ufeffIt\u2019s\r\n\r\nfine \r\n"}, "mute.mp4")
    clips = listed("folder", root)
    assert (clips[name].text, clips[name].speaker) == ("It\u2019s fine", "ann")
    assert clips[name].audio == root / f"{name}.wav"
    assert clips["mute"].excluded == "it has no transcript"


@pytest.mark.parametrize(
    "table",
    [
        'id,video,text,start,end,speaker,angle,masked\na,day/1.mp4,"Yes, now",61.5,63,Ann,30,true\n',
        "\ufeffsep=;\r\nID;File;Transcript;Start;End;Speaker;Angle;Masked;\r\n;;;\r\n"
        "a;day\\1.mp4;Yes, now;61,5;63;Ann;30;TRUE;\r\n;;;\r\n",
        "Our study\n\ntext\t id \tvideo\tend time\tstart time\tspeaker\tangle\tmasked\n"
        "Yes, now\t a\tday/1\t0:01:03\t1:01.500\tAnn\t30.0\tTrue",
    ],
)
def test_tables_as_spreadsheets_save_them(tree, listed, table):
    root = tree("day/1.mp4", {"transcripts.csv": table})
    [clip] = listed("folder", root).values()
    assert (clip.id, clip.text, clip.span, clip.speaker) == ("a", "Yes, now", (61.5, 63), "Ann")
    assert (clip.video, clip.attributes) == (root / "day/1.mp4", {"angle": 30, "masked": True})


def test_rows_that_cannot_be_scored_and_videos_without_a_row_are_reported(tree, listed, caplog):
    table = "id,text,audio\n007,hi,mic/7.wav\ngone,hi\nblank,\ndeaf,hi,none.wav\ncaf\u00e9,hi\n"
    videos = [f"{name}.mp4" for name in ("007", "blank", "deaf", "extra", "cafe\u0301")]
    clips = listed("folder", tree(*videos, "mic/7.wav", {"list.csv": table}), transcripts="list.csv")
    assert {name: clip.excluded for name, clip in clips.items()} == {
        "007": None,
        "caf\u00e9": None,
        "gone": "its video is absent",
        "blank": "it has no transcript",
        "deaf": "its audio file is absent",
    }
    assert clips["007"].audio.name == "7.wav"
    assert "no part of the corpus: extra" in caplog.text


def test_spans_of_one_recording_need_no_ids(tree, listed):
    root = tree("a.mp4", {"transcripts.csv": "video,start,end,text\na.mp4,0,2,x\na.mp4,2,4.25,y"})
    assert list(listed("folder", root)) == ["a/0000000-0002000", "a/0002000-0004250"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,words\na,hi", "no header row"),
        ("id,text,transcript\na,b,c", "line 1: more than one column means 'text'"),
        ("id,text\na,yes, now", "line 2: more cells than columns"),
        ("id,text,\na,yes, now", "line 2: more cells than columns"),
        ('id,text\na,"yes\nb,no\n', "line 2: a quote is not closed"),
        ("id,text\na,hi\n\na,ho", "line 4: the id 'a' is already that of .*line 2"),
        ("id,text\n,hi", "line 2: the row names no id"),
        ("id,text,start,end\na,hi,1,", "line 2: write end as seconds"),
        ('id,text,start,end\na,hi,1,"1,234"', "line 2: write end as seconds.*'1,234'"),
        ("id,text,start,end\na,hi,3,2", r"line 2: the end \(2\) must come after"),
        ("id,text\na,caf\u00e9".encode("cp1252"), "not UTF-8"),
    ],
)
def test_mistakes_name_their_line(tree, listed, table, message):
    with pytest.raises(UserError, match=message):
        listed("folder", tree("a.mp4", {"transcripts.csv": table}))


@given(
    texts=st.lists(st.text("a ,;\t\"'=é", max_size=8).map(lambda text: f"{text}z".strip()), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_written_table_reads_back(tmp_path_factory, texts, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("id", "text"), *enumerate(texts)])
    assert [row.cells["text"] for row in read_sheet(path)] == texts

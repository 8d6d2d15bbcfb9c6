"""What must hold for every corpus reader, whatever its text files hold."""

import csv
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from avsrbench.corpora import Corpus
from avsrbench.corpora.id_lists import listed_names
from avsrbench.corpora.sheet import Row
from avsrbench.errors import UserError
from avsrbench.reporting.filters import passes

ELAN = "Ann_Check\tP001\t0:01\t1.0\t1000\t0:02\t2.0\t2000\t0:01\t1.0\t1000\twe left\n"
AVA = "".join(f"film,{time},0.1,0.2,0.3,0.6,SPEAKING_AUDIBLE,film_0900_0960:1\n" for time in (900.5, 901.5))
# Each format's smallest corpus. The files with content are those that get damaged.
CORPORA = {
    "folder": {
        "a.mp4": "",
        "b.mp4": "",
        "transcripts.csv": "id,video,start,end,text,take\nx,a,1.5,0:03,we left,1.10\n",
    },
    "lrs2": {"test.txt": "63/00001 NF\n", "main/63/00001.mp4": "", "main/63/00001.txt": "Text:  WE LEFT\nConf:  4\n"},
    "lrs3": {"test/v/00001.mp4": "", "test/v/00001.txt": "Text:  WE LEFT\nConf:  4\n"},
    "tcd_timit": {"01M/straightcam/sa1.mp4": "", "01M/straightcam/sa1.txt": "0 5 sil\n5 6 we\n6 9 left\n"},
    "roomreader": {"transcriptions_txt/S01.txt": ELAN, "video/S01_P001_Ann.mp4": ""},
    "auto_avsr": {
        "labels/d_test_transcript_lengths_seg16s.csv": "d,d_video_seg16s/a/1.mp4,30,3 2\n",
        "d/d_video_seg16s/a/1.mp4": "",
        "d/d_text_seg16s/a/1.txt": "WE LEFT\n",
    },
    "ava": {
        "film-activespeaker.csv": AVA,
        "film.mkv": "",
        "transcripts.csv": "entity_id,text\nfilm_0900_0960:1,we left\n",
    },
}
PIECES = [*',;\t\n\r" /.:-#0\0\u00b2\u2028', "", "..", "nan", "1e99", "9" * 400, "9" * 5000]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), st.sampled_from(PIECES)), min_size=1, max_size=3)


def read(factory, kind, change):
    root = factory.getbasetemp() / f"any_{kind}"
    for number, (name, text) in enumerate(CORPORA[kind].items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(change(text, number).encode() if text else b"")
    return Corpus(kind, root).utterances()


@pytest.mark.parametrize("kind", CORPORA)
@given(edits=EDITS, spared=st.integers(0, 3))
@example(edits=[(2, 22, "/")], spared=3)  # Auto-AVSR's path
@example(edits=[(2, 0, "9" * 400)], spared=3)
@example(edits=[(25, 0, "9" * 5000)], spared=3)  # RoomReader's start
@example(edits=[(31, 0, "9" * 400)], spared=3)  # a table's video
@example(edits=[(37, 0, "9" * 400)], spared=3)  # and its end
def test_a_damaged_file_gives_sound_utterances_or_a_message(tmp_path_factory, kind, edits, spared):
    def damaged(text, number):
        for place, length, piece in edits if number != spared else ():
            start = place % (len(text) + 1)
            text = text[:start] + piece + text[start + length :]
        return text

    with suppress(UserError):
        for item in read(tmp_path_factory, kind, damaged):
            assert item.id and "\n" not in item.text
            assert item.excluded or (item.text and item.video.is_file())
            assert item.excluded or item.span is None or item.span[0] < item.span[1] < float("inf")


@pytest.mark.parametrize("kind", CORPORA)
@given(mark=st.sampled_from(["", "\ufeff"]), end=st.sampled_from(["\n", "\r\n", "\r"]), last=st.integers(0, 3))
def test_line_ends_and_a_byte_order_mark_change_nothing(tmp_path_factory, kind, mark, end, last):
    clean = read(tmp_path_factory, kind, lambda text, _: text)
    assert clean[0].text.lower() == "we left" and not clean[0].excluded
    assert read(tmp_path_factory, kind, lambda text, _: mark + text.strip().replace("\n", end) + end * last) == clean


@given(milliseconds=st.integers(0, 10**8), comma=st.booleans())
def test_a_time_is_the_same_in_seconds_and_on_the_clock(milliseconds, comma):
    seconds, part = divmod(milliseconds, 1000)
    for whole in (
        seconds,
        f"{seconds // 60}:{seconds % 60:02}",
        f"{seconds // 3600}:{seconds // 60 % 60}:{seconds % 60}",
    ):
        assert Row("", {"start": f"{whole}{'.,'[comma]}{part:03}"}, comma).seconds("start") == milliseconds / 1000


@given(whole=st.integers(-99, 99), fraction=st.text("015", min_size=1, max_size=3), comma=st.booleans())
def test_an_attribute_keeps_its_digits_and_is_found_as_a_number(whole, fraction, comma):
    written = f"{whole}.{fraction}"
    value = Row("", {"take": written.replace(".", ".,"[comma])}, comma).value("take")
    assert str(value) == (written if int(fraction) else str(whole))
    assert passes(value, float(written)) and passes(value, {"from": float(written)})
    assert not (int(fraction) and passes(value, f"{written}0"))


@given(
    ids=st.lists(st.text('a1 ,;"#.é/', max_size=5).map("s/{}x".format), min_size=1, max_size=4, unique=True),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    header=st.sampled_from([[], [["ID", "Note"]], [["clip id"], ["", ""]]]),
    suffix=st.sampled_from(["", ".mp4", ".MPG"]),
)
def test_a_list_of_ids_reads_back_from_a_spreadsheet(tmp_path_factory, ids, delimiter, quoting, header, suffix):
    path = tmp_path_factory.getbasetemp() / "ids.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(header + [[id + suffix, "dark"] for id in ids])
    assert listed_names(path, ["other", *ids], path.parent) == listed_names(ids, ids, path.parent) == ids


@pytest.mark.parametrize(
    ("lines", "message"), [(["a, b"], "holds several ids"), (["a", "id"], "not in .*: id"), (["# a", "id"], "no ids")]
)
def test_no_line_of_a_list_is_lost_in_silence(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        listed_names(lines, ["a", "b"], tmp_path)

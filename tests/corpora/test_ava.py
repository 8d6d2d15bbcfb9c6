import numpy as np
import pytest

from avsrbench.corpora import Corpus
from avsrbench.errors import UserError

FILM, ABSENT, TRAINING = "-5KQ66BBWC4", "gone_12345A", "abcDEF12345"
ANN, BEN, MUTE = (f"{FILM}_0900_0960:{number}" for number in (1, 2, 10))
HEADER = "video_id,frame_timestamp,entity_box_x1,entity_box_y1,entity_box_x2,entity_box_y2,label,entity_id"


def rows(entity, left, speaks, label="SPEAKING_AUDIBLE", rate=30_000 / 1001):
    """Four seconds of a face that drifts to the right."""
    film = entity.rsplit("_", 2)[0]
    for time in 900 + np.arange(round(4 * rate)) / rate:
        x, said = left + (time - 900) / 100, label if speaks[0] <= time <= speaks[1] else "NOT_SPEAKING"
        yield f"{film},{time:.2f},{x:.4f},0.2,{x + 0.2:.4f},0.6,{said},{entity}"


LABELS = {
    FILM: [
        *sorted([*rows(ANN, 0.1, (900.5, 902)), *rows(BEN, 0.6, (901.8, 903.5))], reverse=True),
        *rows(MUTE, 0.35, (900, 904), "SPEAKING_NOT_AUDIBLE"),
    ],
    ABSENT: [*rows(f"{ABSENT}_0900_0960:1", 0.1, (901, 902), rate=25)],
    TRAINING: [*rows(f"{TRAINING}_0900_0960:1", 0.1, (901, 902), rate=23.25)],
}


@pytest.fixture(params=["official", "talknet"])
def ava(request, tree):
    splits = {"test": [FILM, ABSENT], "train": [TRAINING]}
    if request.param == "official":
        labels = {
            f"ava_activespeaker_{split}_v1.0/{film}-activespeaker.csv": "\n".join(LABELS[film])
            for split, films in splits.items()
            for film in films
        }
    else:
        labels = {
            f"csv/{split.replace('test', 'val')}_orig.csv": f"\ufeff{HEADER},label_id,instance_id\r\n"
            + "".join(f"{row},0,x\r\n" for film in films for row in LABELS[film])
            for split, films in splits.items()
        }
    root = tree(labels, f"orig_videos/trainval/{FILM}.mkv", f"orig_videos/trainval/{TRAINING}.webm")

    def corpus(transcripts=None, split="val", **selection):
        tree({"transcripts.csv": transcripts} if transcripts else {})
        return Corpus("ava", root, {"split": split}, **selection)

    return corpus


def test_tracks_hold_every_row_in_order_of_time(ava):
    ann, mute, ben, absent = ava().labelled_tracks()
    assert [track.id for track in (ann, ben, mute)] == [ANN, BEN, MUTE]
    assert (ann.film, ann.video.name, absent.video) == (FILM, f"{FILM}.mkv", None)
    assert (len(ann.times), len(absent.times)) == (120, 100)
    assert (np.diff(ann.times) > 0).all()
    assert ben.boxes[0].tolist() == [0.6, 0.2, 0.8, 0.6]
    assert ann.times[ann.speaking][[0, -1]].tolist() == [900.5, 901.97]
    assert not mute.speaking.any()
    assert {ann.labels, absent.labels} == set(ava().label_files())
    assert ava().films()[FILM] == ann.video


def test_splits_ids_and_samples_choose_tracks(ava):
    assert [track.film for track in ava(split="train").labelled_tracks()] == [TRAINING]
    assert len(ava(split="all").labelled_tracks()) == 5
    assert [track.film for track in ava(ids=(ABSENT, BEN)).labelled_tracks()] == [FILM, ABSENT]
    assert len(ava(sample=2).labelled_tracks()) == 2


def test_without_transcripts_there_are_no_utterances(ava):
    assert not ava().has_text()
    with pytest.raises(UserError, match=r"no transcripts.*transcripts\.csv"):
        ava().utterances()


def test_an_utterance_follows_the_named_face_while_it_speaks(ava):
    corpus = ava(f"entity_id,text,Scene\n{ANN},Hello  there,dark\n")
    [item] = corpus.utterances()
    assert corpus.has_text()
    assert (item.id, item.speaker, item.text, item.span) == (ANN, ANN, "Hello there", (900.5, 902.01))
    assert item.attributes == {"scene": "dark", "film": FILM}
    assert np.array(item.boxes) == pytest.approx(
        np.array([(900.47, 0.1047, 0.2, 0.3047, 0.6), (902.04, 0.1204, 0.2, 0.3204, 0.6)]), abs=1e-3
    )


@pytest.mark.parametrize("name", [FILM, f"'{FILM}", f"={FILM}", f"orig_videos/trainval/{FILM}.mkv"])
def test_a_row_without_a_face_takes_the_one_that_speaks_most(ava, name):
    first, second = ava(f"video_id;start;end;text\n{name};900,4;902;one\n{name};15:01.7;15:03.6;two\n").utterances()
    assert (first.id, first.speaker, second.speaker) == (f"{FILM}/0900400-0902000", ANN, BEN)
    assert second.boxes[0][1] > 0.6


def test_one_table_serves_both_splits(ava):
    table = f"id,text\n{ANN},one\n{TRAINING}_0900_0960:1,two\n"
    assert [[item.text for item in ava(table, split).utterances()] for split in ("val", "train", "all")] == [
        ["one"],
        ["two"],
        ["one", "two"],
    ]


def test_what_cannot_be_scored_is_excluded_with_its_reason(ava):
    table = f"""id,entity,video,start,end,text
        good,{ANN},,,,a
        mute,{MUTE},,,,b
        off screen,,{FILM},910,912,c
        leaves,{BEN},,903,909,d
        no film,{ABSENT}_0900_0960:1,,,,e
        no text,{BEN},,,,"""
    assert {item.id: item.excluded for item in ava(table).utterances()} == {
        "good": None,
        "mute": "no face is labelled as speaking in it",
        "off screen": "no face is labelled as speaking in it",
        "leaves": "its speaker is in view for less than half of it",
        "no film": "its video is absent",
        "no text": "it has no transcript",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"entity_id,text\n{FILM}_0900_0960:7,a", "line 2: AVA's labels under .* have no '.*:7'"),
        ("video_id,start,end,text\nunheard_of,1,2,a", "have no 'unheard_of'"),
        (f"video_id,text\n{FILM},a", "or a start and an end"),
        ("entity_id,text\n#NAME?,a", "Format that column as text"),
        ("id,text\nfirst,a", "give an entity_id"),
        (f"entity_id,text\n{ANN},a\n{ANN},b", "line 3: the id .* is already"),
        ("entity_id,text\n", "no rows"),
        ("who,text\nAnn,a", "no header row"),
    ],
)
def test_mistakes_in_the_transcripts_are_named(ava, table, message):
    with pytest.raises(UserError, match=message):
        ava(table).utterances()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("f,900,0.1,0.1,0.2,0.2,TALKING,f_0_1:1", "the label 'TALKING'"),
        ("f,900,64,36,128,90,NOT_SPEAKING,f_0_1:1", "shares of the picture"),
        ("f,900,0.1,0.1,0.2,0.2,NOT_SPEAKING,f_0_1:1\nf,900.04,0.1", "cannot be read as AVA's labels"),
        ("f,900,0.1,0.1,0.2,0.2,12", "Expected the columns"),
        (b"\xff\xfe\x00\x01", "cannot be read as AVA's labels"),
        ("", "labels|holds no AVA"),
    ],
)
def test_damaged_labels_are_refused(tree, row, message):
    with pytest.raises(UserError, match=message):
        Corpus("ava", tree({"f-activespeaker.csv": row})).labelled_tracks()

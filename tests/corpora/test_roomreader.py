import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.corpora.roomreader import read_turns
from avsrbench.errors import UserError

OWN = "video/individual_participants/individual_participants_individual_audio"
EVERYONE = "video/individual_participants/individual_participants_audio_all"


def row(tier, start, end, text):
    times = [f"00:00:00.000\t{ms / 1000}\t{ms}" for ms in (start, end, end - start)]
    return "\t".join([tier, tier[:4] if "_" in tier else "", *times, text]) + "\r\n"


def meeting(name, *rows, folder="transcriptions_txt"):
    videos = {f"{OWN}/{name}/{name}_T001_Ann.mp4": "", f"{EVERYONE}/{name}/{name}_T001_Anne_all.mp4": ""}
    return videos | {f"video/all_participants/{name}.mp4": "", f"annotations/{folder}/{name}.txt": "".join(rows)}


def test_only_corrected_turns_count_and_fillers_stay(tree, listed):
    rows = [
        "\ufefftier_id\tparticipant\ta\tb\tc\td\te\tf\ttext\r\n",
        row("Section", 0, 9000, "Intro"),
        row("T001_Ann_utt", 2100, 4100, "um may be"),
        row("T001_Ann_Para", 0, 100, "laughter"),
        row("T001_Ann_Check", 0, 2100, ""),
        row("T001_Ann_Check", 2100.0, 4100.0, "#$Uhm $ maybe # piano?"),
    ]
    [turn] = listed("roomreader", tree(meeting("S05", *rows))).values()
    assert (turn.id, turn.text, turn.span) == ("S05/T001/0002100-0004100", "Uhm maybe piano?", (2.1, 4.1))
    assert turn.attributes == {"meeting": "S05", "consent": True}


@pytest.mark.parametrize(("audio", "name"), [("individual", "S01_T001_Ann"), ("meeting", "S01_T001_Anne_all")])
def test_recordings_are_joined_by_id_across_meetings(tree, listed, audio, name):
    turn = row("T001_Annie_Check", 0, 500, "Hi")
    root = tree(meeting("S01", turn), meeting("S02", turn, folder="transcriptions txt"))
    first, second = listed("roomreader", root, audio=audio).values()
    assert (first.video.stem, first.speaker, second.speaker) == (name, "T001", "T001")
    assert first.attributes["consent"] is False


def test_nobody_is_dropped_in_silence(tree, listed):
    turns = [("T001", 0, 5, "Hi"), ("T001", 5, 9, "#"), ("T001", 9, 9, "So"), ("P002", 0, 5, "Hi")]
    root = tree(meeting("S01", *(row(f"{who}_X_Check", *rest) for who, *rest in turns)), f"{OWN}/S01/S01_P003_Cy.mp4")
    assert [item.excluded for item in listed("roomreader", root).values()] == [
        "its video is absent",
        "S01.txt has no tab-separated _Check row with words of this person",
        None,
        "its transcript holds only marks",
        "it does not end after it starts",
    ]


def test_a_broken_row_is_named(tree, listed):
    root = tree(meeting("S01", row("T001_A_Check", 0, 5, "Hi"), "T001_A_Check\tT001\t4.5\tHello"))
    with pytest.raises(UserError, match=r"S01.txt, line 2: expected ELAN's 12"):
        listed("roomreader", root)


@given(start=st.integers(0, 4_000_000), words=st.lists(st.text("ab'-%é", min_size=1), min_size=1, max_size=5))
def test_times_and_words_survive(tmp_path_factory, start, words):
    path = tmp_path_factory.getbasetemp() / "turns.txt"
    path.write_bytes(row("P900_Ann_Check", start, start + 2000, " $".join(words)).encode())
    assert list(read_turns(path)) == [("P900", start, start + 2000, " ".join(words))]

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.corpora.grid import GRAMMAR, sentence


@pytest.mark.parametrize(
    "path",
    [
        "s1/bbafzn.mpg",
        "s1/s1/bbafzn.mpg",
        "data/s1/bbafzn.mp4",
        "s1_processed/bbafzn.mpg",
        "s1.mpg_vcd/s1/video/mpg_6000/bbafzn.mpg",
        "S1/BBAFZN.MPG",
        "-my copy (#2) é/s1/bbafzn.mpg",
    ],
)
def test_every_layout_gives_the_same_utterance(tree, listed, path):
    litter = ["__MACOSX/s1/bbaf3n.mpg", "s1/._bbaf4n.mpg", "s1/Thumbs.db", ".Trash/s1/bbaf5n.mpg"]
    root = tree(path, *litter, "audio_25k/s1/bbafzn.wav", {"alignments/s1/bbafzn.align": "0 1 wrong"})
    [clip] = listed("grid", root).values()
    assert (clip.id, clip.speaker, clip.text) == ("s1/bbafzn", "s1", "bin blue at f zero now")
    assert (clip.video, clip.audio, clip.excluded) == (root / path, None, None)


def test_the_root_may_be_one_talker(tree, listed):
    assert list(listed("grid", tree("s12/swwv9a.mpg") / "s12")) == ["s12/swwv9a"]


def test_the_original_is_preferred_to_a_converted_copy(tree, listed):
    assert listed("grid", tree("s1/bbaf2n.mp4", "s1/bbaf2n.mpg"))["s1/bbaf2n"].video.suffix == ".mpg"


def test_linked_folders_are_followed_once(tree, listed):
    top = tree("grid/s1/bbaf2n.mpg", "disk/talker/bbaf3n.mpg", "disk/s9/bbaf4n.mpg")
    for link, target in {"s2": "disk/talker", "latest": "grid/s1", "s1/loop": "grid", "up": "."}.items():
        (top / "grid" / link).symlink_to(top / target)
    assert list(listed("grid", top / "grid")) == ["s1/bbaf2n", "s2/bbaf3n"]


def test_stray_videos_are_listed_with_a_reason(tree, listed):
    clips = listed("grid", tree("s1/bbaf2n.mpg", "s1/bbaw2n.mpg", "loose/bbaf3n.mpg"))
    assert {name: clip.excluded for name, clip in clips.items()} == {
        "s1/bbaf2n": None,
        "s1/bbaw2n": "its name is no GRID sentence",
        "loose/bbaf3n": "it is in no talker's folder",
    }


@given(st.tuples(*(st.sampled_from(list(words)) for words in GRAMMAR)).map("".join))
def test_a_code_can_be_read_back_from_its_sentence(code):
    words = sentence(code).split()
    digit = "z123456789"["zero one two three four five six seven eight nine".split().index(words[4])]  # noqa: SIM905
    assert "".join(word[0] for word in words[:4]) + digit + words[5][0] == code
    assert sentence(code[1:]) is sentence(f"{code}a") is None


def test_real_names_agree_with_real_alignments(shared, listed):
    clips = listed("grid", shared / "data/grid")
    alignments = list((shared / "data/grid/alignments/s1").glob("*.align"))
    assert (len(clips), len(alignments)) == (24, 18)
    for path in alignments:
        words = [word for word in path.read_text().split()[2::3] if word not in ("sil", "sp")]
        assert clips[f"s1/{path.stem}"].text == " ".join(words)
    assert all(sentence(name.partition("/")[2]) for name in (shared / "data/grid_clip_ids.txt").read_text().split())

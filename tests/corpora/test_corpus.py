import subprocess
import sys

import pytest

from avsrbench.corpora import Corpus, format_named, formats
from avsrbench.errors import UserError

CLIPS = [f"s1/bbaf{digit}n" for digit in "123456789"]


def ids(corpus):
    return [item.id for item in corpus.utterances()]


@pytest.mark.parametrize("kind", sorted(formats()))
def test_a_root_without_a_corpus_is_refused_with_the_expected_layout(tree, kind):
    for root in (tree("notes.md"), tree("holiday.mp4"), tree() / "absent"):
        with pytest.raises(UserError) as error:
            Corpus(kind, root).utterances()
        assert formats()[kind].layout in str(error.value)


def test_a_misspelt_format_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'tcd_timit'"):
        format_named("tcdtimit")


def test_a_list_of_ids_limits_the_corpus(tree):
    root = tree(*(f"{name}.mpg" for name in CLIPS), {"ids.txt": "\ufeffs1/bbaf3n \r\n\r\ns1/bbaf2n\r\n"})
    assert ids(Corpus("grid", root, ids=root / "ids.txt")) == ["s1/bbaf2n", "s1/bbaf3n"]
    with pytest.raises(UserError, match=r"not in .*s9/bbaf2n"):
        ids(Corpus("grid", root, ids=("s9/bbaf2n",)))


def test_a_sample_follows_its_seed_and_outlasts_other_files(tree):
    root = tree(*(f"{name}.mpg" for name in CLIPS))
    sample = ids(Corpus("grid", root, sample=3))
    assert len(sample) == 3
    assert sample != ids(Corpus("grid", root, sample=3, seed=1))
    (root / f"{min(set(CLIPS) - set(sample))}.mpg").unlink()
    assert ids(Corpus("grid", root, sample=3)) == sample


def test_two_copies_of_a_clip_are_named(tree):
    with pytest.raises(UserError, match=r"Compare .*a/s1/bbaf2n.mpg and .*b/s1/bbaf2n.mpg"):
        ids(Corpus("grid", tree("a/s1/bbaf2n.mpg", "b/s1/bbaf2n.mpg")))


def test_landmarks_are_found_as_auto_avsr_publishes_them(tree):
    clips = {f"lrs2/mvlrs_v1/main/77/0000{n}.{suffix}": "Text:  HI" for n in (1, 2, 3) for suffix in ("mp4", "txt")}
    root = tree(clips, {"lrs2/test.txt": "77/00001\n77/00002\n77/00003"})
    files = ["points/LRS2_landmarks/main/77/00001.pkl", "points/77/00002.npz"]
    tree(*files, "points/LRS2_landmarks/pretrain/77/00003.pkl")
    found = Corpus("lrs2", root / "lrs2", landmarks=root / "points").utterances()
    assert [item.landmarks for item in found] == [root / files[0], root / files[1], None]


@pytest.mark.parametrize(("name", "message"), [("bbaf2n.npy", "could belong to"), ("other.npy", "none of the clips")])
def test_landmarks_that_fit_no_single_clip_are_refused(tree, name, message):
    root = tree("s1/bbaf2n.mpg", "s2/bbaf2n.mpg", f"points/{name}")
    with pytest.raises(UserError, match=message):
        Corpus("grid", root, landmarks=root / "points").utterances()


def test_listing_imports_nothing_heavy():
    code = "import sys, avsrbench.demo, avsrbench.corpora as c; c.formats(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"torch", "cv2", "av", "pandas", "onnxruntime", "requests"} & set(loaded)


def test_speakers_are_chosen_after_the_ids_and_before_the_sample(tree):
    root = tree(*(f"{talker}/bbaf{digit}n.mpg" for talker in ("s1", "s2", "s3") for digit in "123"))
    assert {name[:2] for name in ids(Corpus("grid", root, except_speakers=("s2",)))} == {"s1", "s3"}
    assert ids(Corpus("grid", root, speakers=("s2",), ids=("s1/bbaf1n", "s2/bbaf1n"))) == ["s2/bbaf1n"]
    assert [name[:2] for name in ids(Corpus("grid", root, speakers=("s3",), sample=2))] == ["s3", "s3"]
    with pytest.raises(UserError, match="unknown speaker 's22'"):
        Corpus("grid", root, except_speakers=("s22",)).utterances()
    with pytest.raises(UserError, match="No clip"):
        Corpus("grid", root, speakers=("s1",), ids=("s2/bbaf1n",)).utterances()

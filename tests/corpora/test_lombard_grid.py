from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.corpora.grid import GRAMMAR
from avsrbench.corpora.lombard_grid import noted_sentence

VOCABULARY = {word for words in GRAMMAR for word in words.values()}


def files(*stems):
    kinds = (("audio", "wav"), ("front", "mov"), ("side", "mov"))
    return [f"lombardgrid_{kind}/lombardgrid/{kind}/{stem}.{suffix}" for stem in stems for kind, suffix in kinds]


def test_both_views_share_one_wav(tree, listed):
    root = tree(*files("s9_l_bbaf2n"))
    front, side = listed("lombard_grid", root).values()
    assert (front.id, side.id, front.speaker) == ("front/s9_l_bbaf2n", "side/s9_l_bbaf2n", "s9")
    assert front.audio == side.audio == root / files("s9_l_bbaf2n")[0]
    assert front.attributes == {"angle": 0, "style": "lombard", "reference": "prompt", "sound": "wav"}
    assert side.attributes["angle"] == 90


@pytest.mark.parametrize(
    ("stem", "text", "reference"),
    [
        ("s2_p_lgia7s", "lay green in a seven soon", "prompt"),
        ("s2_3_1_12_r_lgia7s", "lay green in a seven soon", "prompt"),
        ("s2_p_bbaf2n_WRONG_lgia7s", "lay green in a seven soon", "spoken"),
        ("s2_p_gia7s_WRONG_lgia7s", "lay green in a seven soon", "spoken"),
        ("s2_p_lgia7s_WRONG_#lgia7s(distorted)", "lay green in a seven soon", "note"),
        ("s2_p_lgiz7s_WRONG_#lgi(zee)7s", "lay green in z seven soon", "note"),
        ("s2_p_lgiazs_WRONG_#lgia(zed)s", "lay green in a z soon", "note"),
        ("s2_p_lgio7s_WRONG_#lgi07s", "lay green in zero seven soon", "note"),
        ("s2_p_lgia7s_WRONG_#(lie)gia7s", "", "note"),
        ("s2_p_lgia7s_WRONG_#(error)", "", "note"),
        ("s2_p_lgia7s_WRONG_#sil", "", "note"),
    ],
)
def test_the_reference_is_what_was_spoken(tree, listed, stem, text, reference):
    clip = listed("lombard_grid", tree(*files(stem, "s3_l_bbaf2n")))[f"side/{stem}"]
    assert (clip.text, clip.attributes["reference"], clip.excluded is None) == (text, reference, bool(text))


def test_missing_files_are_accounted_for(tree, listed):
    root = tree("front/s2_l_bbaf2n.mov", "audio/s2_l_bbaf3n.wav")
    no_wav, no_video = listed("lombard_grid", root).values()
    assert (no_wav.audio, no_wav.attributes["sound"], no_wav.excluded) == (None, "video", None)
    assert (no_video.id, no_video.excluded) == ("front/s2_l_bbaf3n", "its video is absent")


@given(st.tuples(*[st.sampled_from(["b", "a", "0", "7", "(zee)", "(x)", "(", ""])] * 5, st.sampled_from("ns)")))
def test_no_note_gives_anything_but_six_grid_words(places):
    text = noted_sentence("#" + "".join(places))
    assert text is None or (len(text.split()) == 6 and set(text.split()) <= VOCABULARY)


def test_the_real_names_lose_no_clip(shared, tree, listed):
    stems = [name.removesuffix(".wav") for name in (shared / "data/lombard_names/audio.txt").read_text().split()]
    clips = listed("lombard_grid", tree(*files(*stems)))
    assert set(clips) == {f"{view}/{stem}" for view in ("front", "side") for stem in stems}
    front = [clip for clip in clips.values() if clip.attributes["angle"] == 0]
    counts = Counter((clip.attributes["reference"], clip.excluded is None) for clip in front)
    assert counts == {("prompt", True): 5320, ("spoken", True): 52, ("note", True): 12, ("note", False): 6}
    sentences = [clip.text.split() for clip in front if not clip.excluded]
    assert all(len(words) == 6 and set(words) <= VOCABULARY for words in sentences)

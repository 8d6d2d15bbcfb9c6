"""From made-up scores, lips and sound, without video."""

import numpy as np
import pytest

from avsrbench.media.spool import Spool
from avsrbench.speakers import ACTIVE, ORAL_MOTION, SILENCE, Thresholds
from avsrbench.speakers.listings import Line, write_transcript
from avsrbench.speakers.scene import Scene, Track
from avsrbench.speakers.states import decide_states
from avsrbench.speakers.turns import turns
from avsrbench.speakers.voice import Sound
from tests.support.meetings import made_up_voice, syllables

FRAMES, SPOKEN = 250, range(50, 150)


def sound(spoken=SPOKEN, frames=FRAMES):
    samples = Spool(np.int16)
    samples.append(made_up_voice(frames, [spoken]))
    return Sound(samples, 0, frames)


def face(moves=SPOKEN, scored=SPOKEN, words=0, late=0, frames=FRAMES):
    """Words other than 0 are not those of the voice."""
    track = Track(0, np.zeros((frames, 4)), np.ones(frames, bool), (1, 1))
    track.lips[:], track.scores[:] = 0, -2
    track.lips[moves] = 0.1 * np.roll(syllables(frames, words), late)[moves]
    track.scores[scored] = 2
    return track


def states(*tracks, **thresholds):
    decide_states(list(tracks), sound(), Thresholds(**thresholds))
    return [track.states for track in tracks]


@pytest.mark.parametrize("scored", [range(55, 145), range(35, 170)])
def test_boundaries_are_those_of_the_voice(scored):
    [found] = states(face(scored=scored))
    assert np.flatnonzero(found == ACTIVE)[[0, -1]] == pytest.approx([50, 149], abs=1)
    assert set(found) == {ACTIVE, SILENCE}


def test_lips_that_say_other_words_are_oral_motion_beside_the_speaker_and_alone():
    speaker, mime = states(face(), face(words=1))
    [alone] = states(face(words=1))
    assert (speaker[SPOKEN] == ACTIVE).mean() > 0.95
    assert (mime[SPOKEN] == ORAL_MOTION).all() and (alone[SPOKEN] == ORAL_MOTION).all()
    assert (states(face(words=1), sync=-1)[0][SPOKEN] == ACTIVE).mean() > 0.95


def test_what_the_check_of_sync_refuses_is_noted_even_for_a_face_in_profile():
    speaker, mime, profile = tracks = face(), face(words=1), face()
    profile.lips[:] = np.nan
    states(*tracks)
    assert not speaker.refused.any() and mime.refused[SPOKEN].mean() > 0.95 and profile.refused[SPOKEN].mean() > 0.95
    states(*tracks, sync=-1)
    assert not any(track.refused.any() for track in tracks)


def test_a_weak_score_is_not_kept_and_chewing_is_oral_motion():
    weak, chewing = states(face(), face(moves=range(170, 240), scored=range(0)), score=2.5)
    assert ACTIVE not in weak and (weak[SPOKEN] == ORAL_MOTION).all()
    assert (chewing[175:235] == ORAL_MOTION).all() and not chewing[:160].any()


@pytest.mark.parametrize("late", [-5, 3])
def test_a_recording_that_is_out_of_step_as_a_whole_still_has_its_speaker(late):
    assert (states(face(late=late))[0][SPOKEN] == ACTIVE).mean() > 0.95


def test_speech_goes_on_while_the_face_is_covered():
    track = face()
    track.lips[90:103], track.scores[88:105] = np.nan, -1
    assert (states(track)[0][52:148] == ACTIVE).all()


def test_a_face_in_profile_is_left_to_lr_asd_unless_another_is_in_step():
    profile = face()
    profile.lips[:] = np.nan
    assert ACTIVE in states(profile)[0]
    assert ACTIVE not in states(profile, face())[0]


def test_a_long_speech_is_cut_into_turns_without_loss():
    spoken = range(10, 990)
    scene = Scene(0, 1000, [], [face(spoken, spoken, frames=1000)], sound(spoken, 1000))
    decide_states(scene.tracks, scene.sound, Thresholds())
    found = turns(scene)
    assert all(125 <= turn.stop - turn.first <= 375 for turn in found)
    assert [turn.first for turn in found[1:]] == [turn.stop for turn in found[:-1]]
    assert found[0].first <= 10 and found[-1].stop >= 990


def test_text_stays_text_in_subtitles(tmp_path):
    lines = [Line(0, 1, "speaker_02", ""), Line(3599.9996, 3661.5, "speaker_01", "<unk> & a --> {b}")]
    written = {}
    for suffix in ("txt", "srt", "vtt"):
        write_transcript(tmp_path / f"a.{suffix}", lines)
        written[suffix] = (tmp_path / f"a.{suffix}").read_text(encoding="utf-8")
    assert written["txt"] == "[01:00:00.000] speaker_01: <unk> & a --> {b}\n"
    assert written["srt"] == "1\n01:00:00,000 --> 01:01:01,500\nspeaker_01: \u2039unk\u203a & a --\u203a (b)\n\n"
    assert written["vtt"].endswith("01:01:01.500\n<v speaker_01>speaker_01: &lt;unk&gt; &amp; a --&gt; {b}\n\n")


def test_speakers_who_follow_each_other_without_a_pause_share_the_voice_at_the_change():
    first, second = face(range(50, 100), range(40, 125)), face(range(100, 150), range(75, 160))
    first.scores[100:125] = second.scores[75:100] = 0.7  # a score lingers
    active = [np.flatnonzero(found == ACTIVE)[[0, -1]].tolist() for found in states(first, second)]
    assert active == [pytest.approx([50, 99], abs=2), pytest.approx([100, 149], abs=2)]

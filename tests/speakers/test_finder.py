from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from avsrbench.media.container import UnreadableError
from avsrbench.records import Utterance
from avsrbench.speakers import SPEAKERS_VERSION, watching
from avsrbench.speakers.finder import SpeakerFinder
from tests.support import scenes
from tests.support.lr_asd import write_random_weights
from tests.support.meetings import Person, film_meeting


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    people = [Person("ann", 100, speaks=range(5, 35), height=110), Person("bob", 300, speaks=range(45, 75))]
    return film_meeting(tmp_path_factory.mktemp("talk") / "talk.mp4", people, 80)


def test_each_utterance_gets_the_boxes_of_its_speaker(talk, credulous_weights):
    with closing(SpeakerFinder(credulous_weights)) as finder:
        for span, x in [((0, 1.6), 0.25), ((1.6, 3.2), 0.75)]:
            utterance, found = finder.talker(Utterance("", "", "", talk, span=span))
            assert found == {"talker": "active speaker", "faces": 2, "active_share": pytest.approx(0.75, abs=0.1)}
            times, left, _, right, _ = np.transpose(utterance.boxes)
            assert (left + right) / 2 == pytest.approx(x, abs=0.03)
            assert (times[0], times[-1]) == pytest.approx(span, abs=0.05)
        assert finder.talker(replace(utterance, span=(0, 1)))[0].boxes == utterance.boxes


@pytest.mark.parametrize(
    ("people", "sound", "reason", "x"),
    [
        ([], True, "no face", None),
        ([Person("ann", 100)], True, "only face", 0.25),
        ([Person("ann", 100), Person("bob", 300, mimes=range(25))], False, "no sound", 0.75),
        ([Person("ann", 100), Person("bob", 300, mimes=range(25))], True, "no active speaker", 0.75),
    ],
)
def test_without_an_active_speaker_the_choice_is_explained(tmp_path, credulous_weights, people, sound, reason, x):
    video = film_meeting(tmp_path / "a.mp4", people, 25, sound)
    utterance, found = SpeakerFinder(credulous_weights).talker(Utterance("", "", "", video))
    assert found["talker"] == reason
    assert {round((box[1] + box[3]) * 2) / 4 for box in utterance.boxes} == ({x} if x else set())


@pytest.mark.parametrize("framing", ["wide", "box"])
def test_given_boxes_get_a_probability_for_each_row(talk, tmp_path, monkeypatch, framing):
    monkeypatch.setattr(watching, "_STRETCH", 12)
    finder = SpeakerFinder(write_random_weights(tmp_path / "weights", speaking=1.0))
    times = np.arange(2.1, 3.23, 1 / 30)  # another frame rate, and a little past the end
    boxes = np.tile([0.6, 0.2, 0.9, 1.1], (len(times), 1))
    assert finder.score_boxes(talk, times, boxes, framing) == pytest.approx([1 / (1 + np.exp(-2))] * len(times))
    assert finder.score_boxes(talk, times[:1], boxes[:1], framing).shape == (1,)
    with pytest.raises(UnreadableError, match="is over before"):
        finder.score_boxes(talk, times + 1, boxes, framing)


def test_given_boxes_of_a_real_speaker_score_above_those_of_a_listener(shared, real_weights, tmp_path):
    grid = shared / "data/grid"
    shot = scenes.seated(grid, ["s20", "s3"], 1, (480, 270), np.random.default_rng(0))
    speaker, listener = shot.actors
    scenes.take_turn(shot, 0, scenes.talkers(grid)["s20"][0], speaker)
    finder, video = SpeakerFinder(real_weights), scenes.film(tmp_path / "a.mp4", [shot])

    def probabilities(actor):
        corners = actor.centres[:, None] + actor.size * np.array([-0.46 - 0.7j, 0.46 + 0.55j])
        return finder.score_boxes(video, np.arange(scenes.TURN) / 25, corners.view(float) / (480, 270, 480, 270))

    assert probabilities(speaker)[speaker.active].mean() > 0.8
    assert probabilities(listener).mean() < 0.3


def test_the_version_changes_with_the_results(talk, tmp_path, credulous_weights):
    scene = SpeakerFinder(credulous_weights).scene(Utterance("", "", "", talk))
    frames = [frame for segment in scene.segments() for frame in (segment.first, segment.state)]
    places = [value for track in scene.tracks for value in (*track.boxes.mean(axis=0), 50 * np.nanmean(track.sync))]
    boxes, finder = np.tile([0.1, 0.2, 0.4, 0.8], (2, 1)), SpeakerFinder(write_random_weights(tmp_path / "weights"))
    odds = [np.log(1 / finder.score_boxes(talk, np.array([0.4, 0.8]), boxes, way)[0] - 1) for way in ("wide", "box")]
    assert (SPEAKERS_VERSION, frames, places, odds) == (
        1,
        pytest.approx([0, 0, 0, 0, 4, 2, 35, 0, 44, 2, 75, 0], abs=1),
        pytest.approx([53, 59, 147, 153, 36, 260, 66, 338, 144, 33], abs=2),
        pytest.approx([0.529, 0.511], abs=0.01),
    )


@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 10), marks=pytest.mark.slow)])
def test_scenes_of_real_talkers(shared, real_weights, tmp_path, seeds):
    finder, marks = SpeakerFinder(real_weights), scenes.Marks()
    for seed in seeds:
        shots = scenes.compose(shared / "data/grid", seed)
        scene = finder.scene(Utterance("", "", "", scenes.film(tmp_path / f"{seed}.mp4", shots)))
        assert scene.cuts == [shots[1].actors[0].first]
        scenes.mark(scene, shots, marks)
    assert (marks.switches, marks.false_tracks) == (0, 0)
    assert marks.f1 >= 0.9
    assert min(marks.beside_speaker) > 0.5
    # With no rival to compare, one short sentence in ten fits the wrong lips by chance.
    assert np.mean(np.greater(marks.over_unseen_voice, 0.5)) >= 0.8

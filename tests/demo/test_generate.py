from fractions import Fraction

import av
import numpy as np
import pytest

from avsrbench import demo
from avsrbench.corpora import Corpus
from avsrbench.crops.cropper import Cropper
from avsrbench.demo import voices
from avsrbench.demo.lexicon import PRONUNCIATIONS, REST
from avsrbench.demo.studio import Studio, Talker
from avsrbench.errors import UserError
from avsrbench.events.files import read_event_file


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """A short tone for each word, so that no voice is needed."""
    path = tmp_path_factory.mktemp("speech") / "tones.npz"
    tone = (4000 * np.sin(np.arange(3000) / 8)).astype(np.int16)
    np.savez(path, **{f"{gender}/{word}": tone for gender in voices.VOICES for word in PRONUNCIATIONS})
    return path


@pytest.fixture(scope="module")
def corpus(speech, tmp_path_factory):
    def made(kind, **settings):
        root = tmp_path_factory.getbasetemp() / f"generated_{kind}"
        if not root.exists():
            demo.generate(kind, root, speech, size=0.01)
        return Corpus(kind, root, settings).utterances()

    return made


@pytest.mark.parametrize(
    ("kind", "clips", "codec", "size", "rate", "sound"),
    [
        ("grid", 4, "mpeg1video", (360, 288), 25, ("mp2", 44_100, 2)),
        ("lombard_grid", 8, "h264", (720, 480), 25, ("aac", 48_000, 1)),
        ("tcd_timit", 6, "h264", (1920, 1080), Fraction(30_000, 1001), ("aac", 48_000, 1)),
        ("roomreader", 4, "h264", (512, 288), 30, ("aac", 48_000, 1)),
        ("lrs2", 2, "mpeg4", (160, 160), 25, ("aac", 16_000, 1)),
        ("lrs3", 2, "mpeg4", (224, 224), 25, ("aac", 16_000, 1)),
        ("ava", 2, "h264", (640, 360), Fraction(30_000, 1001), ("aac", 22_050, 1)),
    ],
)
def test_each_corpus_is_read_and_tracked_like_the_real_one(corpus, kind, clips, codec, size, rate, sound):
    found = corpus(kind)
    assert [item.excluded for item in found] == [None] * clips
    with av.open(found[0].video) as file:
        video, audio = file.streams.video[0], file.streams.audio[0]
        assert (video.name, (video.width, video.height), video.guessed_rate) == (codec, size, rate)
        assert (audio.codec.canonical_name, audio.rate, audio.channels) == sound
    for item in (found[0], found[-1]):
        assert Cropper()(item).quality["method"] == "mesh"


def test_the_corpora_have_what_the_tables_need(corpus):
    lombard = [item.attributes for item in corpus("lombard_grid")]
    assert {(item["angle"], item["style"]) for item in lombard} == {
        (a, s) for a in (0, 90) for s in ("lombard", "plain")
    }
    assert {item["reference"] for item in lombard} == {"prompt", "spoken", "note"}
    kinds = {tuple(item.attributes[key] for key in ("group", "gender", "matched")) for item in corpus("tcd_timit")}
    assert kinds == {("lipspeaker", "female", True), ("volunteer", "female", True), ("volunteer", "male", False)}
    assert {item.span[1] - item.span[0] >= 2 for item in corpus("roomreader", audio="meeting")} == {True, False}
    for kind in ("lrs2", "lrs3"):
        assert not {item.speaker for item in corpus(kind)} & {item.speaker for item in corpus(kind, split="train")}


def test_in_the_ava_scene_the_crop_is_on_whoever_has_the_turn(corpus):
    first, second = corpus("ava")
    assert first.span[1] <= second.span[0]
    left, right = (Cropper()(item).landmarks.read()[..., 0] for item in (first, second))
    assert left.max() < 320 < right.min()
    ada, ben = Corpus("ava", first.video.parents[1]).labelled_tracks()
    for track, (start, end) in ((ada, first.span), (ben, second.span)):
        assert start < track.times[track.speaking].min() < track.times[track.speaking].max() < end


def test_the_sensor_sees_the_lips_move(corpus):
    words = corpus("dvs_lip")
    assert {item.attributes["vocabulary"] for item in words} == {"common", "confusable"}
    events = read_event_file(words[0].video)
    assert len(events.t) > 1000
    assert (np.median(events.x), np.median(events.y)) == pytest.approx((64, 64), abs=12)


def test_lombard_frames_come_at_an_uneven_rate(corpus):
    with av.open(corpus("lombard_grid")[0].video) as file:
        times = [frame.time for frame in file.decode(video=0)]
    assert set(np.diff(times).round(3)) == {0.04, 0.08}


def test_grid_is_split_into_two_lists(corpus):
    clips = corpus("grid")
    train, test = ((clips[0].video.parents[1] / f"{name}.txt").read_text().split() for name in ("train", "test"))
    assert sorted(train + test) == [item.id for item in clips]


def test_the_seed_decides_every_byte(speech, tmp_path):
    def files(name, seed):
        demo.generate("lrs2", tmp_path / name, speech, size=0.01, seed=seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    assert files("first", 0) == files("again", 0) != files("other", 1)


def test_the_mouth_follows_the_sounds(speech):
    take = Studio("test", speech, 1, 0).say(Talker("a", "male"), "by two", start=1, seconds=3)
    by, two = take.words
    before, b, a, u, after = take.mouths(
        np.array([0.5, by.start + 0.015, (by.start + by.end) / 2, two.end - 0.04, 2.5])
    )
    assert before == after == REST
    assert b.opening < 0.1 < 0.8 < a.opening
    assert u.spread < -0.8


def test_mistakes_are_named(speech, tmp_path):
    with pytest.raises(UserError, match="unknown demo corpus 'folder'"):
        demo.generate("folder", tmp_path, speech)
    with pytest.raises(UserError, match="Did you mean 'size'"):
        demo.generate("grid", tmp_path, speech, sise=2)


def test_the_real_voices_say_a_word_the_same_way_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(voices, "PRONUNCIATIONS", dict.fromkeys(("first", "again"), PRONUNCIATIONS["seven"]))
    demo.synthesize_speech(tmp_path / "speech.npz")
    with np.load(tmp_path / "speech.npz") as words:
        for gender in voices.VOICES:
            assert 0.2 < len(words[f"{gender}/first"]) / voices.VOICE_RATE < 0.8
            np.testing.assert_array_equal(words[f"{gender}/first"], words[f"{gender}/again"])

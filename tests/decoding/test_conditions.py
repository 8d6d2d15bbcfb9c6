import numpy as np
import pytest

from avsrbench.crops.shards import Shards
from avsrbench.decoding.conditions import Disturbance
from avsrbench.media.write import write_wav
from tests.support.projects import build, write_grid

ID = "s1/bbaf2n"


@pytest.fixture(scope="module")
def under(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditions")
    plan = build({"results": str(folder / "out"), "corpora": {"grid": {"root": str(write_grid(folder / "grid"))}}}, [])
    write_wav(folder / "hum.wav", [1000 * np.sin(np.arange(1600) * 2 * np.pi / 16)])
    texts = {item.id: item.text for item in plan.utterances("grid")}
    with Shards(plan.shard_files("grid")) as shards:
        yield lambda id=ID, modality="av", **condition: Disturbance(
            condition, shards, texts, [folder / "hum.wav"]
        ).clip(id, modality)


@pytest.mark.parametrize("noise", ["white", "babble", "hum.wav"])
@pytest.mark.parametrize("snr", [-5, 0, 10])
def test_noise_has_the_stated_ratio_and_is_the_same_for_every_modality(under, noise, snr):
    clean, noisy = under(), under(noise=noise, snr=snr)
    added = noisy.audio.astype(float) - clean.audio
    assert 10 * np.log10(np.mean(clean.audio.astype(float) ** 2) / np.mean(added**2)) == pytest.approx(snr, abs=0.01)
    assert np.array_equal(noisy.video, clean.video)
    assert np.array_equal(under(modality="ao", noise=noise, snr=snr).audio, noisy.audio)


def test_the_seed_chooses_the_noise_and_loud_noise_is_not_clipped(under):
    one, other = (under(noise="white", snr=-40, seed=seed).audio for seed in (0, 1))
    assert not np.array_equal(one, other)
    assert (np.abs(one.astype(int)) >= 32767).sum() == 1


@pytest.mark.parametrize(
    ("condition", "frames"),
    [
        ({"video": "frozen"}, [4] * 8),
        ({"video": "delayed", "seconds": 0.08}, [0, 0, 0, 1, 2, 3, 4, 5]),
        ({"video": "delayed", "seconds": -0.08}, [2, 3, 4, 5, 6, 7, 7, 7]),
        ({"video": "stretched", "factor": 2}, [0, 0, 1, 1, 2, 2, 3, 3]),
    ],
)
def test_disturbed_video_leaves_the_sound_alone(under, condition, frames):
    assert np.array_equal(under(**condition).video, under().video[frames])
    assert np.array_equal(under(**condition).audio, under().audio)


def test_swapped_video_is_that_of_another_sentence(under):
    others = [under(f"s1/{code}").video for code in ("lgbs3p", "prit7a", "swwz9s", "bgah1p", "lrij5n")]
    assert sum(np.array_equal(under(video="swapped").video, other) for other in others) == 1
    assert np.array_equal(under(video="swapped").video, under(modality="vo", video="swapped").video)

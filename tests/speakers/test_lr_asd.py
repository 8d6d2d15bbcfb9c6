import numpy as np
import pytest
import torch
from torch.nn import functional

from avsrbench.errors import UserError
from avsrbench.speakers.lr_asd import load_lr_asd
from avsrbench.speakers.mfcc import mfcc
from avsrbench.speakers.watching import logits
from tests.support.lr_asd import made_up_inputs, write_random_weights

# What the authors' code gives for `made_up_inputs(30)`. `benchmarks/speakers_peer.py --expected` prints both.
THEIR_MFCCS = [17.422, -3.295, -24.819, -8.141, 34.007, 0.396, -39.122, 15.864, 15.196, 1.488, -24.961, -0.153, 22.659]
THEIR_SCORES = [-0.666, -0.966, -0.988, -0.945, -0.914, -0.958, -0.928, -0.804, -0.651, -0.503]


def test_audio_features_are_those_of_python_speech_features():
    assert mfcc(made_up_inputs(30)[1], 30)[50] == pytest.approx(THEIR_MFCCS, abs=2e-3)
    assert np.isfinite(mfcc(np.zeros(10, np.int16), 2)).all()


def test_scores_are_those_of_the_authors_code(real_weights):
    scores = logits(load_lr_asd(real_weights), *made_up_inputs(30), contexts=[30])[::3, 1]
    assert scores == pytest.approx(THEIR_SCORES, abs=2e-3)


@pytest.mark.parametrize("frames", [1, 10, 22, 34])
def test_faces_seen_a_few_at_a_time_give_what_plain_3d_convolutions_do(tmp_path, frames):
    path = write_random_weights(tmp_path / "weights")
    weights, faces = torch.load(path), made_up_inputs(frames)[0][:, :32, :32]
    x = ((torch.tensor(faces) / 255 - 0.4161) / 0.1688)[None, None]
    for block in (1, 2, 3):
        x = functional.max_pool3d(x, (1, 3, 3), (1, 2, 2), (0, 1, 1)) if block > 1 else x
        for kind, number in ("s1", "s2", "t1", "t2"):
            stem = f"model.visualEncoder.block{block}.{kind}"
            kernel, stride = weights[f"{stem}_{number}.weight"], 2 if (block, kind, number) == (1, "s", "1") else 1
            x = functional.conv3d(x, kernel, None, (1, stride, stride), [side // 2 for side in kernel.shape[2:]])
            norm = [
                weights[f"{stem}_norm_{number}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
            ]
            x = functional.batch_norm(x, *norm, eps=1e-3).relu()
    assert torch.allclose(load_lr_asd(path).see(faces), x[0].amax(dim=(2, 3)).T, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("write", [lambda path: path.write_text("<html>"), lambda path: torch.save({"a": 1}, path)])
def test_other_files_are_refused(tmp_path, write):
    write(tmp_path / "weights")
    with pytest.raises(UserError, match="does not hold the weights of LR-ASD"):
        load_lr_asd(tmp_path / "weights")

"""LR-ASD's published format, filled with seeded noise, for tests that run without the real weights."""

import numpy as np
import torch

REAL_WEIGHTS = "data/weights/lr_asd/finetuning_TalkSet.model"  # in the folder of real test data


def write_random_weights(path, speaking=None):
    """With `speaking`, that is the score of every frame."""
    generator, state = torch.Generator().manual_seed(0), {}

    def noise(*shape):
        return torch.randn(shape, generator=generator) * (2 / torch.Size(shape[1:]).numel()) ** 0.5

    def convolution(name, norm, *shape):
        state[f"{name}.weight"] = noise(*shape)
        for part, mean in {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            state[f"{norm}.{part}"] = mean + 0.1 * noise(shape[0])
        state[f"{norm}.num_batches_tracked"] = torch.tensor(0)

    for number, (before, width) in enumerate([(1, 32), (32, 64), (64, 128)], 1):
        sizes = [(width // 2, before), (width, width // 2), (width, width), (width, width)]
        for encoder, first, kernels in [
            ("visual", "s", [(1, 5, 5), (1, 3, 3), (5, 1, 1), (3, 1, 1)]),
            ("audio", "m", [(5, 1), (3, 1), (1, 5), (1, 3)]),
        ]:
            for kind, n, size, kernel in zip([first, first, "t", "t"], [1, 2, 1, 2], sizes, kernels, strict=True):
                stem = f"model.{encoder}Encoder.block{number}.{kind}"
                convolution(f"{stem}_{n}", f"{stem}_norm_{n}", *size, *kernel)
    for gate, width in [("model.fusion", 256), ("model.detector.attention", 128)]:
        convolution(f"{gate}.attention", f"{gate}.bn", width, width, 1)
    for direction in ("forward", "backward"):
        for part, inputs in [("ih", 256), ("hh", 64)]:
            state[f"model.detector.gru_{direction}.weight_{part}_l0"] = 0.2 * noise(192, inputs)
            state[f"model.detector.gru_{direction}.bias_{part}_l0"] = 0.1 * noise(192)
    for head in ("lossAV", "lossV"):
        state[f"{head}.FC.weight"] = noise(2, 128) * (speaking is None)
        state[f"{head}.FC.bias"] = torch.tensor([-1.0, 1.0]) * (speaking or 0)
    torch.save(state, path)
    return path


def made_up_inputs(frames):
    """Moving stripes and a wavering tone, which every machine computes alike."""
    time, down, across = np.ogrid[:frames, :112, :112]
    faces = 110 + 60 * np.sin(across / 9 + time / 3) * np.cos(down / 7 - np.sin(time))
    seconds = np.arange(frames * 640 + 240) / 16_000
    samples = 3000 * np.sin(25 * seconds) * np.sin(2000 * seconds + 9000 * seconds**2) + seconds * 16_000**1.5 % 97
    return faces.astype(np.uint8), samples.astype(np.int16)

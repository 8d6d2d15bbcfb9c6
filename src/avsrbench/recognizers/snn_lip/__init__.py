"""SNN-Lip (Bulzomi et al., 2023): a spiking ResNet on event voxels, read out through stateful synapses."""

from avsrbench.recognizers.event_baselines import Preset, Voxels, baseline_family

PRESETS = {
    "small": Preset(
        Voxels(60, 96, shrink=3),
        {"widths": (16, 32, 64), "depth": 1, "kernel": 5, "hidden": 256},
        {"epochs": 40, "batch_frames": 600, "learning_rate": 1e-2, "weight_decay": 0.01},
        dropout=0.1,
        jitter=True,
    ),
    "tiny": Preset(
        Voxels(64, 96, shrink=8),
        {"widths": (16,), "depth": 1, "kernel": 3, "hidden": 64},
        {"epochs": 15, "batch_frames": 300, "learning_rate": 2e-2, "weight_decay": 0.01},
        dropout=0.0,
        jitter=False,
    ),
    "full": Preset(
        Voxels(88, 88, shrink=1, word_frames=30),
        {"widths": (64, 128, 256, 512), "depth": 2, "kernel": 7, "hidden": 1024},
        {
            "epochs": 100,
            "batch_clips": 32,
            "learning_rate": 1e-3,
            "weight_decay": 0.01,
            "betas": [0.9, 0.999],
            "warmup_share": 0.0,
        },
        dropout=0.5,
        jitter=True,
    ),
}

FAMILY = baseline_family(1, f"{__name__}.model:SnnLip", f"{__name__}.model:SnnLipTask", PRESETS)

"""MSTP (Tan et al., 2022): a slow and a fast ResNet on event voxels, then a GRU."""

from avsrbench.recognizers.event_baselines import Preset, Voxels, baseline_family

PRESETS = {
    "small": Preset(
        Voxels(60, 96, shrink=3, bins=(1, 2)),
        {"widths": (16, 32, 64), "depth": 1, "kernel": 5, "speed": 2, "thinning": 2, "hidden": 96, "layers": 1},
        {"epochs": 30, "batch_frames": 600, "learning_rate": 3e-3, "weight_decay": 0.1},
        dropout=0.1,
        jitter=True,
    ),
    "tiny": Preset(
        Voxels(64, 96, shrink=8, bins=(1, 2)),
        {"widths": (16, 32), "depth": 1, "kernel": 3, "speed": 2, "thinning": 4, "hidden": 32, "layers": 1},
        {"epochs": 15, "batch_frames": 300, "learning_rate": 1e-2, "weight_decay": 0.1},
        dropout=0.0,
        jitter=False,
    ),
    "full": Preset(
        Voxels(88, 88, shrink=1, bins=(1, 7)),
        {
            "widths": (64, 128, 256, 512),
            "depth": 2,
            "kernel": 7,
            "speed": 7,
            "thinning": 4,
            "hidden": 1024,
            "layers": 3,
        },
        {
            "epochs": 80,
            "batch_clips": 32,
            "learning_rate": 3e-4,
            "weight_decay": 0.01,
            "betas": [0.9, 0.999],
            "warmup_share": 0.0,
            "precision": "bfloat16",
        },
        dropout=0.5,
        jitter=True,
    ),
}

FAMILY = baseline_family(1, f"{__name__}.model:Mstp", f"{__name__}.model:MstpTask", PRESETS)

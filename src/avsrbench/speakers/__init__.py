"""Who is where in a video, and who is speaking when. Planning imports this module, so it stays light."""

from typing import Literal, NamedTuple

# Raise it when the same video and weights give other tracks or states.
SPEAKERS_VERSION = 1

_PUBLISHED = "https://raw.githubusercontent.com/Junhua-Liao/LR-ASD/1b6dcd2d8fc2895683de6508ec6294ec47d388ca/weight"
# LR-ASD's weights (MIT). These were tuned further on TalkSet, and suit any video.
WEIGHTS = (
    f"{_PUBLISHED}/finetuning_TalkSet.model#sha256=6b4ef53694e874e96cf630198dc479c78aebb3993bbf166aee3d926dfe7d9342"
)
# These were trained on AVA alone, on the bare face box, and are the ones behind its published mAP.
AVA_WEIGHTS = f"{_PUBLISHED}/pretrain_AVA.model#sha256=85e6c77fc981595234790d1e128ebb60352d37726b2445e0ef8891e2512fe9e3"

SILENCE, ORAL_MOTION, ACTIVE = range(3)
STATES = ("silence", "oral_motion", "active")

Framing = Literal["wide", "box"]  # of a face, for LR-ASD: as for WEIGHTS, or as for AVA_WEIGHTS


class Thresholds(NamedTuple):
    """What a face must reach to count as the source of the voice."""

    score: float = 0.0  # LR-ASD's
    sync: float = 0.3  # the correlation of lips and voice; -1 leaves it all to LR-ASD

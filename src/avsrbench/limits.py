"""The most that an input may hold. docs/limits.md says what happens past each."""

from avsrbench.errors import UnreadableError

FRAME_WIDTH, FRAME_HEIGHT = 8192, 4320  # or as many pixels in another shape
CLIP_SECONDS = 600  # of what a recogniser reads at once: attention grows with the square of it
LIPSFLOW_SECONDS = 60  # at the paper's size, where a second of events takes 125 MB
RECORDING_SECONDS = 6 * 3600  # of a file that is streamed, or cut into clips
LANDMARK_FRAMES = 1_000_000
LANDMARK_BYTES = 1_200_000_000  # that many frames in double precision, with a pickle's overhead

TEXT_CHARACTERS = 100_000  # of one transcript or hypothesis: alignment grows with the square of it
TRANSCRIPT_BYTES = 10_000_000  # of one clip's own file, which may hold word times too
TEXT_FILE_BYTES = 1_000_000_000
CONFIG_BYTES = 2_000_000  # as saved, and with its aliases written out
CONFIG_DEPTH = 50

EVENTS = 50_000_000  # that are held at once
EVENT_SIDE = 2048
EVENT_SECONDS = 3600  # times are 32-bit microseconds, as in DSEC
SENSOR_SECONDS = 30  # DVS-Lip's longest word lasts about two

EXPANSION = 50  # video, sound and weights hardly shrink in an archive, and results about tenfold
SMALL_ARCHIVE_BYTES = 100_000_000  # any archive may grow to this


def check(what: object, amount: float, limit: float, unit: str, advice: str = "") -> None:
    if amount > limit:
        verb = "lasts" if unit == "s" else "holds"
        raise UnreadableError(
            f"{what} {verb} {_spelled(amount)} {unit}; the limit is {_spelled(limit)} {unit}. {advice}".strip()
        )


def check_length(what: object, seconds: float, limit: float) -> None:
    check(what, seconds, limit, "s", "Cut it into shorter parts; docs/limits.md says how.")


def check_text(what: object, text: str) -> None:
    check(what, len(text), TEXT_CHARACTERS, "characters", "Give one utterance at a time.")


def _spelled(amount: float) -> str:
    return f"{amount:,.2f}".rstrip("0").rstrip(".")

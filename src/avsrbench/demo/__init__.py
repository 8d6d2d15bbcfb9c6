"""Generated corpora, in the layouts and codecs of the real ones. Nothing heavy is imported until one is made."""

from pathlib import Path
from typing import Any

from avsrbench.errors import UserError, unknown
from avsrbench.schema import Schema, with_defaults

DEMO_VERSION = 2  # raise it when the generated files change

SETTINGS: dict[str, Schema] = {
    "size": {
        "type": "number",
        "exclusiveMinimum": 0,
        "maximum": 100,
        "default": 1,
        "description": "Scales the number of clips. At 1, GRID has 100 and each other corpus about 12.",
    },
    "seed": {"type": "integer", "default": 0, "description": "Chooses the sentences and the head movements."},
}


def synthesize_speech(output: Path) -> None:
    """Store every word of the vocabulary, once for each voice, in the .npz file `output`."""
    from avsrbench.demo.voices import record_vocabulary

    record_vocabulary(output)


def generate(format: str, root: Path, speech: Path, **settings: Any) -> None:
    """Write a corpus of this format under `root`, from the file that `synthesize_speech` made."""
    from avsrbench.demo.layouts import LAYOUTS
    from avsrbench.demo.studio import Studio

    if format not in LAYOUTS:
        raise UserError(unknown("demo corpus", format, LAYOUTS))
    LAYOUTS[format](root, Studio(format, speech, **with_defaults(settings, SETTINGS, "demo")))

"""Changes that a user might make to a finished project."""

import json
from pathlib import Path

import yaml

UTTERANCE = "s1/bbaf2n"


def replace(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def correct_hypothesis():
    """Make the guesser's VO hypothesis of UTTERANCE one word better or worse. Returns the file."""
    for path in Path("results/hypotheses/grid/guess/vo.clean").glob("*.jsonl"):
        for line in path.read_text().splitlines():
            if (row := json.loads(line)).get("id") == UTTERANCE:
                first, rest = row["text"].split(" ", 1)
                replace(path, line, json.dumps(row | {"text": f"{'LAY' if first == 'BIN' else 'BIN'} {rest}"}))
                return path.relative_to("results").as_posix()
    raise AssertionError(f"no hypothesis of {UTTERANCE}")


def reconfigure(change):
    config = yaml.safe_load(Path("config.yaml").read_text())
    change(config)
    Path("config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return config

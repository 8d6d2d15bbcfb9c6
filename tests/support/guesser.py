"""A model as a program: its sentence follows from a clip's bytes.

guesser.py MANIFEST HYPOTHESES [SECONDS_TO_SLEEP [FILE_THAT_GETS_A_LINE_PER_CLIP]]
"""

import hashlib
import json
import sys
import time
from pathlib import Path

WORDS = ["bin lay place set", "blue green red white", "at by in with", "f s t z", "2 3 seven nine", "now please again"]

manifest, hypotheses, *rest = sys.argv[1:]
time.sleep(float(rest[0]) if rest else 0)
lines = []
for row in map(json.loads, Path(manifest).read_text().splitlines()):
    content = hashlib.sha256(b"".join(Path(row[key]).read_bytes() for key in ("video", "audio") if key in row))
    words = [
        choices[byte % len(choices)] for choices, byte in zip(map(str.split, WORDS), content.digest(), strict=False)
    ]
    lines.append(json.dumps({"id": row["id"], "text": " ".join(words).upper()}) + "\n")
    if rest[1:]:
        with Path(rest[1]).open("a") as calls:
            calls.write(content.hexdigest() + "\n")
Path(hypotheses).write_text("".join(lines))

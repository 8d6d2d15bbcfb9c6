"""A program as a recogniser."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from avsrbench.errors import UserError
from avsrbench.recognizers import resources
from avsrbench.recognizers.base import Recognizer
from avsrbench.recognizers.command.exchange import read_hypotheses, write_manifest
from avsrbench.records import Clip, Hypothesis, Modality

_PLACEHOLDER = re.compile(r"\{(manifest|hypotheses|modality|device|program|checkpoint)\}")
_LINES_QUOTED = 10


class Command(Recognizer):
    def __init__(
        self,
        modality: Modality,
        command: Sequence[str | float],
        batch_frames: int,
        device: str | None = None,
        version: object = None,
        **files: Path,
    ) -> None:
        super().__init__(modality, device or "auto")
        self.command, self.batch_frames = list(map(str, command)), batch_frames
        self.values = {"modality": modality, "device": self.device} | {
            name: str(path.absolute()) for name, path in files.items()
        }
        used = {name for argument in self.command for name in _PLACEHOLDER.findall(argument)}
        if missing := sorted({"manifest", "hypotheses"} - used):
            raise UserError(f"The `command` {self._shown} needs an argument with {{{missing[0]}}}.")
        if unset := sorted(used - {"manifest", "hypotheses", *self.values}):
            raise UserError(f"The `command` {self._shown} has {{{unset[0]}}}, so the model must name a `{unset[0]}`.")

    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        with tempfile.TemporaryDirectory(prefix="avsrbench-") as folder:
            manifest, hypotheses = Path(folder, "manifest.jsonl"), Path(folder, "hypotheses.jsonl")
            ids = write_manifest(manifest, clips)
            try:
                self._run(self.values | {"manifest": str(manifest), "hypotheses": str(hypotheses)})
                return read_hypotheses(hypotheses, ids)
            except UserError as error:
                raise UserError(f"The command {self._shown} failed: {error}") from None

    @property
    def device_name(self) -> str:
        return "chosen by the program" if self.device == "auto" else super().device_name

    def peak_memory(self) -> int:
        return resources.peak_memory("cpu")  # another process's share of a GPU cannot be read

    @property
    def _shown(self) -> str:
        return f"[{', '.join(self.command)}]"

    def _batch_size(self, frames: Sequence[int]) -> int:
        """Nothing is padded, so clips of any lengths share one start of the program."""
        return max(1, int((np.cumsum(frames) <= self.batch_frames).sum()))

    def _run(self, values: Mapping[str, str]) -> None:
        arguments = [_PLACEHOLDER.sub(lambda match: values[match[1]], argument) for argument in self.command]
        arguments[0] = os.path.expanduser(arguments[0])  # noqa: PTH111 (Path would drop the "./" of "./run")
        last_lines: deque[str] = deque(maxlen=_LINES_QUOTED)
        try:
            process = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
            )
        except OSError as error:
            raise UserError(f"{shlex.quote(arguments[0])} could not be started ({error.strerror}).") from None
        with process:
            try:
                for line in process.stdout or ():
                    sys.stderr.write(line)  # standard output is for transcripts
                    last_lines.append(line)
            except BaseException:
                process.kill()
                raise
        if code := process.returncode:
            ending = f"it exited with status {code}" if code > 0 else f"it was ended by signal {-code}"
            raise UserError(f"{ending}." + (f" Its last output:\n{''.join(last_lines).rstrip()}" if last_lines else ""))

"""Llama-AVSR as a recogniser."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from avsrbench.errors import UserError
from avsrbench.networks.beams import Winner
from avsrbench.networks.devices import check_finite, choose_device, torch_dtype
from avsrbench.recognizers.base import Recognizer
from avsrbench.recognizers.llama_avsr.official import Checkpoint
from avsrbench.recognizers.llama_avsr.search import SearchSettings, search
from avsrbench.recognizers.llama_avsr.vocabulary import Vocabulary
from avsrbench.records import Clip, Hypothesis, Modality, stable_hash

PROMPTS = {
    "ao": "Transcribe speech to text.",
    "vo": "Transcribe video to text.",
    "av": "Transcribe speech and video to text.",
}
_OFFICIAL_TOKEN_LIMIT = 32
_TOKENS_PER_SECOND = 8  # about twice what fast speech needs


class LlamaAvsr(Recognizer):
    batch_clips = 16

    def __init__(
        self,
        modality: Modality,
        checkpoint: Path,
        tokenizer: Path,
        precision: str,
        lora_alpha: float,
        sample: bool,
        seed: int,
        device: str | None = None,
        max_tokens: int | None = None,
        prompt: str | None = None,
        whisper_heads: int | None = None,
        **search_settings: Any,
    ) -> None:
        super().__init__(modality, choose_device(device))
        if self.device.startswith("cuda"):
            self.batch_frames, self.batch_clips = 4000, 32
        self.dtype = torch_dtype(precision)
        self.vocabulary = Vocabulary(tokenizer)
        stored = Checkpoint(checkpoint, self.device, self.dtype)
        if stored.modality != modality:
            raise UserError(
                f"{checkpoint} is a Llama-AVSR checkpoint for {' and '.join(stored.streams)} ({stored.modality}), "
                f"but the modality '{modality}' was asked for."
            )
        if stored.vocabulary != len(self.vocabulary):
            raise UserError(
                f"{checkpoint} has {stored.vocabulary} tokens, but the tokenizer {tokenizer} has "
                f"{len(self.vocabulary)} with Llama-AVSR's marks. Name that of the model on which it was built."
            )
        self.llama = stored.llama(tokenizer, lora_alpha)
        self.branches = stored.branches(whisper_heads)
        self.prompt = self.vocabulary.encode(PROMPTS[modality] if prompt is None else prompt)
        self.seed = seed if sample else None
        self.max_tokens = max_tokens
        self.settings = SearchSettings(**search_settings)

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip]) -> list[Hypothesis]:
        limits = [self.token_limit(clip) for clip in clips]
        seeds = None if self.seed is None else [stable_hash(self.seed, clip.digest()) for clip in clips]
        winners = search(self.llama, self.prefixes(clips), limits, self.vocabulary.end, self.settings, seeds)
        check_finite([winner.score for winner in winners], self.dtype)
        return list(map(self._hypothesis, winners))

    def token_limit(self, clip: Clip) -> int:
        return self.max_tokens or max(_OFFICIAL_TOKEN_LIMIT, math.ceil(_TOKENS_PER_SECOND * clip.seconds))

    def prefixes(self, clips: Sequence[Clip]) -> list[Tensor]:
        """What Llama reads for each clip: the start mark, each stream between its marks, and the prompt."""
        start, prompt = self.llama.embed([self.vocabulary.start]), self.llama.embed(self.prompt)
        parts = [[start] for _ in clips]
        for stream, branch in self.branches.items():
            marks = self.llama.embed([self.vocabulary.marks[name] for name in (f"<{stream}>", f"</{stream}>")])
            for of_clip, vectors in zip(parts, branch(clips), strict=True):
                of_clip += [marks[:1], vectors, marks[1:]]
        return [torch.cat([*of_clip, prompt]) for of_clip in parts]

    def _hypothesis(self, winner: Winner) -> Hypothesis:
        truncated = winner.tokens[-1] != self.vocabulary.end
        tokens = winner.tokens if truncated else winner.tokens[:-1]
        return Hypothesis(self.vocabulary.decode(tokens), tokens, winner.score, truncated)

"""Decodes with Whisper: without timestamps, sampling or a prompt."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from avsrbench.errors import UserError, unknown
from avsrbench.recognizers.hugging_face import HuggingFaceRecognizer
from avsrbench.records import SAMPLE_RATE, Hypothesis, Modality

_MAX_TOKENS = 224  # half of the decoder's context, as in the official code
_WINDOWS_AT_ONCE = 16  # each is padded to 30 s, however short its clip


class Whisper(HuggingFaceRecognizer):
    def __init__(
        self, modality: Modality, device: str | None, checkpoint: Path, beam: int, language: str, precision: str
    ) -> None:
        super().__init__(modality, device, checkpoint, precision, WhisperForConditionalGeneration, WhisperProcessor)
        self._search: dict[str, object] = {"num_beams": beam, "max_new_tokens": _MAX_TOKENS, "do_sample": False}
        generation = self._network.generation_config
        multilingual = getattr(generation, "is_multilingual", False)
        languages = [token.strip("<|>") for token in generation.lang_to_id] if multilingual else ["en"]
        if language not in languages:
            raise UserError(f"{checkpoint}: {unknown('language', language, languages)}")
        if multilingual:
            self._search |= {"language": language, "task": "transcribe"}

    def _batch_size(self, frames: Sequence[int]) -> int:
        return min(super()._batch_size(frames), _WINDOWS_AT_ONCE)

    def decode_windows(self, windows: Sequence[np.ndarray]) -> list[Hypothesis]:
        features = self._processor.feature_extractor(
            windows, sampling_rate=SAMPLE_RATE, return_tensors="pt", device=self.device
        ).input_features
        output = self._network.generate(
            features.to(self.device, self._network.dtype),
            **self._search,
            force_unique_generate_call=True,
            return_dict_in_generate=True,
            output_scores=True,
        )
        generation = self._network.generation_config
        prompt = output.sequences[0].tolist().index(generation.no_timestamps_token_id) + 1
        if "sequences_scores" in output:  # beam search gives the mean over a hypothesis's tokens
            scores = output.sequences_scores[:, None].expand_as(output.sequences)
        else:
            scores = self._network.compute_transition_scores(output.sequences, output.scores, normalize_logits=True)
        end, found = generation.eos_token_id, []
        for tokens, steps in zip(output.sequences[:, prompt:].tolist(), scores.tolist(), strict=True):
            length = tokens.index(end) if end in tokens else len(tokens)
            text = self._processor.tokenizer.decode(tokens[:length], skip_special_tokens=True).strip()
            score = sum(steps[: min(length + 1, len(tokens))])
            found.append(Hypothesis(text, tokens[:length], score, truncated=end not in tokens))
        return found

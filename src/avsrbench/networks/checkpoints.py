"""Reads checkpoints as data: nothing in one can run, and its weights are mapped from the file, not copied."""

import json
import pickle
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from avsrbench.errors import UserError, some_of
from avsrbench.networks.trained import read_description

Network = TypeVar("Network", bound=nn.Module)
Weights = Mapping[str, Tensor]

# fairseq stores its vocabulary as objects of these classes. They are read as `Inert`.
_INERT_CLASSES = (
    "fairseq.data.dictionary.Dictionary",
    "fairseq.data.encoders.sentencepiece_bpe.SentencepieceBPE",
    "sentencepiece.SentencePieceProcessor",
)
# The first kind whose pattern matches a weight's name says what a checkpoint is.
_KINDS = (
    (r"^(model\.)?llm\.", "a Llama-AVSR checkpoint (family llama_avsr)"),
    (r"w2v_model\.feature_extractor_video\.", "an AV-HuBERT checkpoint (family av_hubert)"),
    (r"^feature_extractor_video\.", "a pre-trained AV-HuBERT encoder, which has no decoder"),
    (r"ctc\.ctc_lo\.", "an Auto-AVSR checkpoint (family auto_avsr)"),
    (r"^encoder\.encoders\.0\.norm_mha\.", "a language model for Auto-AVSR (its setting `language_model`)"),
    (r"^(model\.)?encoder\.conv1\.", "a Whisper checkpoint (family whisper)"),
    (r"feature_extractor\.conv_layers\.", "a wav2vec 2.0 checkpoint (family wav2vec2)"),
)


class Inert:
    """Stands in for an object of another library, and only holds what was stored for it."""

    state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


def read_checkpoint(path: Path) -> dict[str, Any]:
    """The contents of a file written by `torch.save` or safetensors."""
    if path.is_dir():
        raise UserError(f"{path} is {_describe_folder(path)}, where a checkpoint file was expected.")
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if is_safetensors:
            return load_file(path)
        with torch.serialization.safe_globals([(Inert, name) for name in _INERT_CLASSES]):
            # Files from before torch 1.6 are no archives, and cannot be mapped.
            contents = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except Exception as error:  # a damaged pickle can raise nearly anything
        if isinstance(error, pickle.UnpicklingError) and (foreign := re.search(r"GLOBAL (\S+)", str(error))):
            raise UserError(
                f"{path} holds an object of {foreign[1]}, and loading that could run code. "
                "Only weights and plain values are read: save the model's state dict alone."
            ) from None
        raise UserError(f"{path} is not a checkpoint, or is damaged. Was it downloaded whole?") from None
    if not isinstance(contents, dict):
        raise UserError(f"{path} holds a {type(contents).__name__}, not named weights.")
    return contents


def weights_in(contents: Mapping[str, Any]) -> dict[str, Tensor]:
    """The weights, whether they are the whole checkpoint or lie beside a trainer's state."""
    wrappers = (contents.get(name) for name in ("model", "state_dict", "model_state_dict"))
    weights = next((wrapper for wrapper in wrappers if isinstance(wrapper, dict)), contents)
    return {str(name): value for name, value in weights.items() if isinstance(value, Tensor)}


def wrong_kind(path: Path, weights: Weights, expected: str) -> UserError:
    """The error that says what a checkpoint is instead."""
    if description := read_description(path):
        found = f"a model of the family {description['family']}, trained by avsrbench"
    else:
        kinds = (kind for pattern, kind in _KINDS if any(re.search(pattern, name) for name in weights))
        found = next(kinds, f"a checkpoint of an unknown kind (its weights: {some_of(weights, 3) or 'none'})")
    return UserError(f"{path} is {found}, not {expected}.")


def read_trained(path: Path, family: str, expected: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The weights and description of a model of this family that this project trained. Any other file is refused."""
    weights, description = weights_in(read_checkpoint(path)), read_description(path)
    if not description or description["family"] != family:
        raise wrong_kind(path, weights, expected)
    return weights, description


def renamed(weights: Weights, rules: Sequence[tuple[str, str]]) -> dict[str, Tensor]:
    """Apply every (pattern, replacement) to every name, in order."""
    names = list(weights)
    for pattern, replacement in rules:
        names = [re.sub(pattern, replacement, name) for name in names]
    return dict(zip(names, weights.values(), strict=True))


def under(prefix: str, weights: Weights) -> dict[str, Tensor]:
    """The weights whose names start with `prefix`, without it."""
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


@contextmanager
def reading_sizes(path: Path) -> Iterator[None]:
    """Around code that looks weights up by name."""
    try:
        yield
    except KeyError as missing:
        raise UserError(f"{path} lacks weights that the network needs: {missing.args[0]}.") from None


def count_numbered(weights: Weights, prefix: str) -> int:
    """How many numbers follow `prefix` in the weights' names: the layers of a stack."""
    pattern = re.compile(re.escape(prefix) + r"(\d+)\.")
    return len({match[1] for name in weights if (match := pattern.match(name))})


def load_network(
    build: Callable[[], Network], weights: Weights, path: Path, device: str, dtype: torch.dtype = torch.float32
) -> Network:
    """The network in evaluation mode. It is built without storage, and takes over the tensors of `weights`."""
    with torch.device("meta"), _WithoutInitialisation():
        network = build()
    expected = network.state_dict()
    weights = {name: value for name, value in weights.items() if not name.endswith("num_batches_tracked")}
    counters = {name: torch.tensor(0) for name in expected if name.endswith("num_batches_tracked")}
    _check_fit(expected, weights | counters, path)
    for name, value in expected.items():
        if not value.is_contiguous():  # the network wants its channels last
            weights[name] = weights[name].contiguous(memory_format=torch.channels_last)
    network.load_state_dict(weights | counters, assign=True)
    return network.to(device, dtype).eval().requires_grad_(False)


class _WithoutInitialisation(TorchFunctionMode):
    """Even with no storage, a random start takes a second, to import torch's compiler."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) == nn.init.__name__:
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def _check_fit(expected: Weights, found: Weights, path: Path) -> None:
    if missing := [name for name in expected if name not in found]:
        raise UserError(f"{path} lacks weights that the network needs: {some_of(missing, 3)}.")
    if extra := [name for name in found if name not in expected]:
        raise UserError(f"{path} has weights for which the network has no place: {some_of(extra, 3)}.")
    for name, value in found.items():
        if value.shape != expected[name].shape:
            raise UserError(
                f"{path} does not fit the network: {name} has the size {tuple(value.shape)}, "
                f"where {tuple(expected[name].shape)} was expected."
            )


def _describe_folder(folder: Path) -> str:
    try:
        return f"a Hugging Face model of the type {json.loads((folder / 'config.json').read_bytes())['model_type']}"
    except (OSError, ValueError, KeyError):
        return "a folder"

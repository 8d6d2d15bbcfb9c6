"""What a model takes of its machine. Torch is consulted only if the model has imported it."""

import gc
import platform
import re
import resource
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

_HOLDERS_DEEP = 3  # such as a pipeline object that holds a list of modules


def count_parameters(values: Iterable[object]) -> int | None:
    """A parameter that several modules share counts once."""
    if "torch" not in sys.modules:
        return None
    modules = _modules_in(values, _HOLDERS_DEEP)
    return sum({id(tensor): tensor.numel() for module in modules for tensor in module.parameters()}.values()) or None


def device_name(device: str) -> str:
    if cuda := _cuda(device):
        return cuda.get_device_name(device)
    if device != "cpu":
        return device
    return _system_fact("/proc/cpuinfo", "model name") or platform.processor() or platform.machine()


def peak_memory(device: str) -> int:
    if cuda := _cuda(device):
        return cuda.max_memory_allocated(device)
    unit = 1 if sys.platform == "darwin" else 1024
    own, children = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    # Linux starts `ru_maxrss` at the parent's size. So it overstates a small process, and a sum would count us twice.
    if exact := _system_fact("/proc/self/status", "VmHWM"):
        own = int(exact.split()[0])
    return max(own, children) * unit


def is_out_of_memory(error: Exception) -> bool:
    # Only CUDA's allocator has a class for this. The CPU's, cuDNN and cuBLAS raise a plain RuntimeError.
    signs = r"out of memory|can't allocate memory|not enough memory|ALLOC(ATION)?_FAILED"
    return isinstance(error, MemoryError) or re.search(signs, str(error)) is not None


def release_memory() -> None:
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def _modules_in(values: Iterable[object], depth: int) -> Iterator[Any]:
    for value in values if depth else ():
        if isinstance(value, sys.modules["torch"].nn.Module):
            yield value
        elif isinstance(value, Mapping):
            yield from _modules_in(value.values(), depth - 1)
        elif isinstance(value, list | tuple):
            yield from _modules_in(value, depth - 1)
        elif not isinstance(value, type | type(sys)):
            yield from _modules_in(getattr(value, "__dict__", {}).values(), depth - 1)


def _cuda(device: str) -> Any:
    torch = sys.modules.get("torch")
    return torch.cuda if torch and device.startswith("cuda") and torch.cuda.is_available() else None


def _system_fact(file: str, name: str) -> str | None:
    path = Path(file)
    found = re.search(rf"^{name}\s*:\s*(.+)$", path.read_text(), re.MULTILINE) if path.exists() else None
    return found[1] if found else None

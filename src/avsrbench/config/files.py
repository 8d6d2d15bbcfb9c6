"""Reads YAML files, and finds those that come with the workflow."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from avsrbench import limits
from avsrbench.errors import UserError
from avsrbench.provenance import PACKAGE
from avsrbench.schema import Schema
from avsrbench.textfiles import read_text

# Where the Snakefile, rules/ and config/ are: inside an installed wheel, or else at the root of the checkout.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent.parent
DEMO_CONFIG = PROJECT / "config" / "config.yaml"


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        # YAML keeps the last of two equal keys, so a model that was copied and not renamed would vanish.
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is there twice", problem_mark=key.start_mark)
                seen.add(key.value)
        # Merging rewrites a node in place; a copy keeps an anchor's own keys apart from merged ones.
        return super().construct_mapping(yaml.MappingNode(node.tag, list(node.value)), deep)


def read_yaml(path: Path) -> Any:
    text = read_text(path, limits.CONFIG_BYTES)
    try:
        _check_expansion(path, text)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        line = "".join(text.split("\n")[mark.line : mark.line + 1]) if mark else ""
        advice = " It holds a tab or a no-break space; use plain spaces." * bool({*line} & {"\t", "\u00a0"})
        raise UserError(f"{place} is not valid YAML: {getattr(error, 'problem', error)}.{advice}") from None
    except ValueError as error:  # such as the date 2024-13-01
        raise UserError(f"{path} is not valid YAML: {error}. Put text in quotes.") from None


def _check_expansion(path: Path, text: str) -> None:
    """From the parser's events, before anything is built: aliases of aliases multiply, and loading recurses."""
    anchors: dict[str | None, tuple[int, int]] = {}  # the bytes and depth of what each stands for
    opened: list[list[Any]] = [[None, 0, 0]]  # the anchor, bytes and depth of each collection that is being read
    for event in yaml.parse(text, _Loader):
        anchor, size, depth = None, 0, 0
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = 0, limits.CONFIG_DEPTH + 1  # an alias inside itself nests without end
            opened.append([event.anchor, 1, 0])
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size, depth = opened.pop()
            depth += 1
        elif isinstance(event, yaml.ScalarEvent):
            anchor, size = event.anchor, len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            size, depth = anchors.get(event.anchor, (0, 0))
        if anchor:
            anchors[anchor] = size, depth
        opened[-1][1:] = opened[-1][1] + size, max(opened[-1][2], depth)
        if len(opened) - 1 + depth > limits.CONFIG_DEPTH:
            raise UserError(f"{path} nests too deeply; the limit is {limits.CONFIG_DEPTH} levels.")
        limits.check(f"With its aliases written out, {path}", opened[-1][1], limits.CONFIG_BYTES, "bytes")


def default_config() -> Path:
    """That of the working folder, as `avsrbench init` writes it; otherwise the demo's."""
    own = DEMO_CONFIG.relative_to(PROJECT)
    return own if own.is_file() else DEMO_CONFIG


@cache
def built_in(name: str) -> Any:
    """Every job reads these, so they are spared the checks on a user's file."""
    return yaml.load(read_text(PROJECT / "config" / f"{name}.yaml"), _Loader)


def schema() -> Schema:
    return built_in("config.schema")

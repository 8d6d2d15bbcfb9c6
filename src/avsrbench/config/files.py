"""Reads YAML files, and finds those that come with the workflow."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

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
    try:
        return yaml.load(read_text(path), _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise UserError(f"{place} is not valid YAML: {getattr(error, 'problem', error)}.") from None


def default_config() -> Path:
    """That of the working folder, as `avsrbench init` writes it; otherwise the demo's."""
    own = DEMO_CONFIG.relative_to(PROJECT)
    return own if own.is_file() else DEMO_CONFIG


@cache
def built_in(name: str) -> Any:
    return read_yaml(PROJECT / "config" / f"{name}.yaml")


def schema() -> Schema:
    return built_in("config.schema")

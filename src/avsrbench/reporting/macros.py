"""LaTeX macros by which a manuscript cites any cell, under the names that it has in the CSV."""

import re
from collections.abc import Iterable

from avsrbench.reporting.formats import latex_text
from avsrbench.reporting.stored import Address, StoredCell

_COUNTS = ("errors", "words", "utterances", "excluded")
_UNTYPABLE = re.compile(r"[%#\\{}^]")  # TeX acts on these before a name reaches the macro

_PREAMBLE = r"""% avsrbench macros, version 1. \input this file, then cite a cell by its names in the table's CSV:
%   \avsrcell{TABLE}{ROW}{COLUMN}          its value, as the table prints it
%   \avsrcell[FIELD]{TABLE}{ROW}{COLUMN}   its interval, errors, words, utterances or excluded
% Leave the characters % # \ { } ^ out of a name.
\DeclareRobustCommand{\avsrcell}[4][value]{%
  \ifcsname avsrcell \detokenize{#1|#2|#3|#4}\endcsname
    \csname avsrcell \detokenize{#1|#2|#3|#4}\endcsname
  \else
    \PackageError{avsrbench}{\detokenize{No #1 for row '#3' and column '#4' of '#2'}}{The table's CSV has the names.}%
  \fi}
\def\avsrdefine#1{\expandafter\gdef\csname avsrcell \detokenize{#1}\endcsname}
"""


def macros_text(cells: Iterable[StoredCell]) -> str:
    return _PREAMBLE + "".join(f"{line}\n" for cell in cells for line in definitions(cell))


def definitions(stored: StoredCell) -> list[str]:
    cell, name = stored.cell, "|".join(_names(stored.address))
    counts = {field: f"{int(count):,}" for field in _COUNTS if (count := stored.fields[field]).isdecimal()}
    texts = {"value": cell.printed} | ({"interval": cell.printed_interval} if cell.interval else {}) | counts
    # In a box, a minus sign is set the same in text and in a formula.
    box = r"\mbox" if isinstance(cell.value, float) else ""
    return [rf"\avsrdefine{{{field}|{name}}}{{{box}{{{latex_text(text)}}}}}%" for field, text in texts.items()]


def citation(address: Address) -> str:
    return r"\avsrcell" + "".join(f"{{{name}}}" for name in _names(address))


def _names(address: Address) -> list[str]:
    return [" ".join(_UNTYPABLE.sub("", name).split()) for name in address]

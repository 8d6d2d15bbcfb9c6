"""Prints a table as Markdown, LaTeX and CSV. In each, the user's text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from avsrbench.reporting.cells import DASH, MINUS, Cell
from avsrbench.reporting.tables import Table, key

CSV_COLUMNS = (
    *("row", "column", "value", "errors", "words", "ci_low", "ci_high", "utterances", "excluded", "origin"),
    *("faceless", "resampled", "excludes_zero", "note"),
)

_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")
_HTML_SPECIALS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": " ", "\r": " "})
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # after \\, these would be its arguments
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "`": "'",
    DASH: "--",
    MINUS: "$-$",
    "Δ": r"$\Delta$",
    "°": r"$^\circ$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "\N{DAGGER}": r"$^\dagger$",
    "\u2018": "`",
    "\u2019": "'",
    "\u201c": "``",
    "\u201d": "''",
    "\u2014": "---",
}
# What pdfLaTeX can set in its default font encoding.
_LATIN = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœšžčřěńśźżłćőűğış")
_LONGEST_FLOAT = 48  # lines; a longer table is broken over pages
_WIDEST_TEXT = 45  # characters; a column with longer text wraps


def markdown(table: Table) -> str:
    depth, text_columns = stub_depth(table), _text_columns(table)
    head = [*_padded(table.stub, depth), *(" ".join(column) for column in table.columns)]
    rule = [":--"] * depth + [":--" if is_text else "--:" for is_text in text_columns]
    lines = [list(map(markdown_text, head)), rule]
    daggers = needs_daggers(table)
    for labels, cells in zip(without_repeats(table.rows, depth), table.cells, strict=True):
        values = [
            f"{markdown_text(cell.printed + '*' * cell.marked)} {interval_text(cell, daggers)}".rstrip()
            for cell in cells
        ]
        lines.append([*map(markdown_text, labels), *values])
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([markdown_text(table.caption), body, *map(markdown_text, table.notes)]) + "\n"


def latex(table: Table) -> str:
    """For \\input in a paper that loads booktabs, graphicx and longtable. It also compiles on its own."""
    depth, daggers = stub_depth(table), needs_daggers(table)
    alignment = "l" * depth + "".join(_latex_alignments(table))
    caption = rf"\caption{{{latex_text(table.caption)}}}\label{{tab:{table.name}}}"
    head, body = [r"\toprule", *_latex_head(table, depth), r"\midrule"], []
    for number, (labels, cells) in enumerate(zip(without_repeats(table.rows, depth), table.cells, strict=True)):
        if number and depth > 1 and labels[0]:
            body.append(r"\addlinespace")
        body.append(_latex_row([*map(latex_text, labels), *(_latex_cell(cell, daggers) for cell in cells)]))
    notes = rf"{{\footnotesize\raggedright {' '.join(map(latex_text, table.notes))}\par}}"
    if sum(1.7 if any(cell.interval for cell in row) else 1 for row in table.cells) > _LONGEST_FLOAT:
        opening = [r"{\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{alignment}}}", caption + r"\\"]
        lines = [
            *opening,
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *body,
            r"\bottomrule",
            r"\end{longtable}}",
            notes,
        ]
    else:
        fit = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        opening = [
            r"\begin{table*}[tbp]",
            r"\centering",
            caption,
            r"\smallskip",
            fit,
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        lines = [*opening, *head, *body, r"\bottomrule", r"\end{tabular}}\par\smallskip", notes, r"\end{table*}"]
    alone = (
        r"\expandafter\ifx\csname @nodocument\endcsname\relax\else\documentclass{article}"
        r"\usepackage{booktabs,graphicx,longtable}\usepackage[margin=2cm]{geometry}"
        r"\def\avsrbenchend{\end{document}}\begin{document}\fi"
    )
    remark = r"% Compiles alone, or by \input in a paper that loads booktabs, graphicx and longtable."
    return "\n".join([remark, alone, *lines, r"\csname avsrbenchend\endcsname"]) + "\n"


def csv_text(table: Table) -> str:
    """One row for each cell, unrounded."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(csv_row(row, column, cell) for row, column, cell in table.keyed())
    return buffer.getvalue()


def csv_row(row: str, column: str, cell: Cell) -> dict[str, str]:
    interval = cell.interval
    values = (
        *(row, column, cell.value, cell.errors, cell.words, interval and interval.low, interval and interval.high),
        *(cell.utterances, cell.excluded, cell.origin, None if cell.utterances is None else cell.methods["no face"]),
        interval and ("speakers" if interval.by_speaker else "utterances"),
        cell.marked if interval and cell.is_comparison and interval.by_speaker else None,
        cell.note,
    )
    return dict(zip(CSV_COLUMNS, map(_spreadsheet_text, values), strict=True))


FORMATS: dict[str, Callable[[Table], str]] = {".csv": csv_text, ".md": markdown, ".tex": latex}


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", text).translate(_HTML_SPECIALS)


def latex_text(text: str) -> str:
    return "".join(
        _LATEX.get(character)
        or (character if " " <= character <= "~" or character.lower() in _LATIN else f"(U+{ord(character):04X})")
        for character in " ".join(text.split())
    )


def _spreadsheet_text(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str) and value.lstrip()[:1] in ("=", "+", "-", "@"):
        return f"'{value}"
    return "" if value is None else str(value)


def stub_depth(table: Table) -> int:
    return max(map(len, table.rows), default=max(1, len(table.stub)))


def _padded(labels: Sequence[str], depth: int) -> list[str]:
    return [*labels[:depth], *[""] * (depth - len(labels))]


def without_repeats(rows: Sequence[Sequence[str]], depth: int) -> Iterator[list[str]]:
    """A group's label stands on its first row only."""
    for above, row in zip([[], *rows], rows, strict=False):
        yield _padded(["" if row[: n + 1] == above[: n + 1] else label for n, label in enumerate(row)], depth)


def _text_columns(table: Table) -> list[bool]:
    return [any(isinstance(row[index].value, str) for row in table.cells) for index in range(len(table.columns))]


def needs_daggers(table: Table) -> bool:
    return len({cell.interval.by_speaker for _, _, cell in table.keyed() if cell.interval}) > 1


def interval_text(cell: Cell, daggers: bool) -> str:
    return cell.printed_interval + "\N{DAGGER}" * bool(daggers and cell.interval and not cell.interval.by_speaker)


def _latex_alignments(table: Table) -> Iterator[str]:
    for index, is_text in enumerate(_text_columns(table)):
        column = [row[index] for row in table.cells]
        if is_text:
            yield r"p{0.28\linewidth}" if max(len(cell.printed) for cell in column) > _WIDEST_TEXT else "l"
        else:
            yield "c" if any(cell.interval for row in table.cells for cell in row) else "r"


def _latex_head(table: Table, depth: int) -> Iterator[str]:
    levels = max(map(len, table.columns), default=1)
    columns = [[""] * (levels - len(column)) + column for column in table.columns]
    for level in range(levels - 1):
        spans, rules, first = [""] * depth, [], depth + 1
        for labels, members in groupby(columns, lambda column: column[: level + 1]):  # noqa: B023 (used at once)
            width = len(list(members))
            spans.append(rf"\multicolumn{{{width}}}{{c}}{{{latex_text(labels[-1])}}}")
            rules += [rf"\cmidrule(lr){{{first}-{first + width - 1}}}"] if labels[-1] else []
            first += width
        yield _latex_row(spans) + " " + "".join(rules)
    yield _latex_row([latex_text(label) for label in (*_padded(table.stub, depth), *(key(c[-1:]) for c in columns))])


def _latex_cell(cell: Cell, daggers: bool) -> str:
    value = latex_text(cell.printed) + r"\rlap{$^*$}" * cell.marked
    if cell.interval is None:
        return value
    below = latex_text(interval_text(cell, daggers))
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{value}\\[-0.7ex]{{\scriptsize {below}}}\end{{tabular}}"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"

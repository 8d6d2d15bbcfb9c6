"""Draws a table as lines: a panel for each group of columns, and a line for each column and group of rows."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from avsrbench.records import MODALITIES
from avsrbench.reporting.tables import Table

_PANELS_ACROSS = 3
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "os^Dv"


@contextmanager
def paper_figure(paths: Sequence[Path], size: tuple[float, float], caption: str) -> Iterator[Figure]:
    """Saved to each path. The caption goes into the files' metadata; a synthetic figure also says so on its face."""
    # Type 42 fonts are what publishers ask for, and a dollar sign in a label is no formula.
    style = {**seaborn.axes_style("ticks"), **seaborn.plotting_context("paper"), "pdf.fonttype": 42}
    with matplotlib.rc_context(style | {"text.parse_math": False}):
        figure = Figure(size, layout="constrained")
        yield figure
        if "Origin: synthetic" in caption:
            figure.suptitle("Synthetic data", fontsize=7, color="0.4", x=0.995, ha="right")
        for path in paths:
            undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
            figure.savefig(path, dpi=200, metadata={"Title": caption, **undated})


def draw_lines(table: Table, xs: Sequence[float | None], plot: Mapping[str, Any], paths: Sequence[Path]) -> None:
    """`xs` places each row. Without it, rows stand side by side under their labels."""
    filled = [n for n in range(len(table.columns)) if any(isinstance(row[n].value, int | float) for row in table.cells)]
    panels = [(title, list(own)) for title, own in groupby(filled, lambda n: " ".join(table.columns[n][:-1]))]
    across = min(max(1, len(panels)), _PANELS_ACROSS)
    down = max(1, -(-len(panels) // across))
    names = list(dict.fromkeys([*map(str.upper, MODALITIES), *(column[-1] for column in table.columns)]))
    colours = dict(zip(names, seaborn.color_palette("colorblind", len(names)), strict=True))
    with paper_figure(paths, (3.5 if across == 1 else 7.1, 0.5 + 2.3 * down), table.caption) as figure:
        grid = figure.subplots(down, across, sharey=True, squeeze=False)
        lines: dict[str, Any] = {}
        for axes, (title, columns) in zip(grid.flat, panels, strict=False):
            lines |= _panel(axes, table, xs, columns, colours, plot)
            axes.set_title(title)
        for axes in grid.flat[len(panels) :]:
            axes.set_axis_off()
        for axes in grid[:, 0]:
            axes.set(ylabel=plot.get("y_label", "WER (%)"), ylim=(0, None))
        if lines:
            columns_of_legend = min(len(lines), 3 if across == 1 else 6)
            figure.legend(
                lines.values(), list(lines), loc="outside lower center", ncols=columns_of_legend, frameon=False
            )
        else:
            figure.text(0.5, 0.5, textwrap.fill(" ".join(table.notes) or "No data.", 50), ha="center", va="center")


def _panel(
    axes: Axes,
    table: Table,
    xs: Sequence[float | None],
    columns: list[int],
    colours: Mapping[str, Any],
    plot: Mapping[str, Any],
) -> dict[str, Any]:
    places = np.array([number if x is None else x for number, x in enumerate(xs)], float)
    groups = [labels[0] if len(labels) > 1 else "" for labels in table.rows]
    lines = {}
    for style, group in enumerate(dict.fromkeys(groups)):
        rows = sorted((n for n, own in enumerate(groups) if own == group), key=lambda n: places[n])
        for column in columns:
            name = table.columns[column][-1]
            cells = {places[n]: table.cells[n][column] for n in rows if table.cells[n][column].value is not None}
            if cells:
                marker = _MARKERS[list(colours).index(name) % len(_MARKERS)]
                look = {"color": colours[name], "linestyle": _DASHES[style % len(_DASHES)], "marker": marker, "ms": 3.5}
                label = f"{name}, {group}" if len(set(groups)) > 1 else name
                [lines[label]] = axes.plot(list(cells), np.array([cell.value for cell in cells.values()]), **look)
                bars = [(x, cell.interval.low, cell.interval.high) for x, cell in cells.items() if cell.interval]
                axes.vlines(*np.reshape(bars, (-1, 3)).T, color=colours[name], alpha=0.4, linewidth=1.2)
    ticks = [labels[-1] for labels in table.rows]
    if plot.get("counts"):
        counts = [max(row[column].utterances or 0 for column in columns) for row in table.cells]
        ticks = [f"{tick}\n{count:,}" for tick, count in zip(ticks, counts, strict=True)]
    if None in xs or plot.get("counts"):
        axes.set_xticks(places, ticks, fontsize=6)
        axes.set_xlim(places.min() - 0.5, places.max() + 0.5)
    else:
        axes.set_xticks(np.unique(places))
    if "line_after" in plot:
        [row] = [n for n, labels in enumerate(table.rows) if labels[-1] == plot["line_after"]]
        axes.axvline(places[row : row + 2].mean(), color="0.3", linestyle=":", linewidth=1)
    axes.set_xlabel(plot.get("x_label", ""))
    axes.grid(axis="y", color="0.9")
    seaborn.despine(ax=axes)
    return lines

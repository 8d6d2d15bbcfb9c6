"""The learning curve, as a table and as a picture."""

import csv
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Row = dict[str, Any]  # one epoch


def write_curve(curve: Sequence[Row], title: str, table: Path, picture: Path) -> None:
    with table.open("w", newline="", encoding="utf-8") as file:
        # A loss that a stage does not have is an empty cell.
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in curve for name in row)), lineterminator="\n")
        writer.writeheader()
        writer.writerows(curve)

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    figure.suptitle(title)
    losses, errors = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    lines = ((losses, "training_loss", "C0"), (losses, "validation_loss", "C1"), (errors, "validation_wer", "C1"))
    stages = [(stage, list(rows)) for stage, rows in groupby(curve, lambda row: row["stage"])]
    for _, rows in stages:  # each has a loss of its own, so their lines are not joined
        for axes, name, colour in lines:
            axes.plot([row["epoch"] for row in rows], [row[name] for row in rows], ".-", color=colour)
    losses.legend(["training", "validation"])
    for axes, label in ((losses, "Loss"), (errors, "Validation WER (%)")):
        axes.set(xlabel="Epoch", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if len(stages) > 1:
            middles = [(rows[0]["epoch"] + rows[-1]["epoch"]) / 2 for _, rows in stages]
            axes.secondary_xaxis("top").set_xticks(middles, [stage for stage, _ in stages], fontsize="small")
            for _, rows in stages[1:]:
                axes.axvline(rows[0]["epoch"] - 0.5, color="0.7", linewidth=0.8)
    figure.savefig(picture, format="png", dpi=120)

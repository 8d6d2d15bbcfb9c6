"""The learning curve, as a table and as a picture."""

import csv
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Row = dict[str, float]  # one epoch


def write_curve(curve: Sequence[Row], title: str, table: Path, picture: Path) -> None:
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, curve[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(curve)

    def column(name: str) -> list[float]:
        return [row[name] for row in curve]

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    figure.suptitle(title)
    losses, errors = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for part in ("training", "validation"):
        losses.plot(column("epoch"), column(f"{part}_loss"), ".-", label=part)
    losses.legend()
    errors.plot(column("epoch"), column("validation_wer"), ".-", color="C1")
    for axes, label in ((losses, "Loss"), (errors, "Validation WER (%)")):
        axes.set(xlabel="Epoch", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.savefig(picture, format="png", dpi=120)

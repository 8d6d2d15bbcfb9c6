"""The figure of example frames, each over its mouth crops."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from avsrbench.crops.shards import Shards
from avsrbench.faces.landmarks import as_complex
from avsrbench.manifests import read_manifest
from avsrbench.media.picture import Similarity
from avsrbench.media.video import VideoReader
from avsrbench.records import FRAME_RATE, stable_hash
from avsrbench.reporting.catalog import NotAvailableError
from avsrbench.reporting.cells import origin_of, select
from avsrbench.reporting.figures import paper_figure
from avsrbench.reporting.layout import Layout
from avsrbench.reporting.selection import Sheets, may_be_shown
from avsrbench.reporting.tables import ORIGIN_NOTES

_ACROSS = 6
_SIDE = 384  # the width of four crops
_HEAD = 5  # the side of a portrait, in distances from eyes to mouth


def draw_samples(layout: Layout, sheets: Sheets, roots: Mapping[str, Path], paths: Sequence[Path]) -> dict[str, str]:
    """One seeded clip for each row of the layout. Returns the id shown for each."""
    panels = list(_panels(layout, sheets, roots))
    origins = "; ".join(ORIGIN_NOTES[origin] for origin in sorted({panel[3] for panel in panels}, reverse=True))
    down = max(1, -(-len(panels) // _ACROSS))
    across = max(1, -(-len(panels) // down))
    size = 7.1 * max(across, 2) / _ACROSS, 0.2 + 1.8 * down
    with paper_figure(paths, size, f"{layout['caption']}. Origin: {origins}.") as figure:
        grid = figure.subplots(down, across, squeeze=False)
        for axes in grid.flat:
            axes.set_axis_off()
        for axes, (labels, _, picture, _) in zip(grid.flat, panels, strict=False):
            axes.imshow(picture)
            axes.set_title("\n".join(labels), fontsize=7)
    return {" ".join(labels): id for labels, id, _, _ in panels}


def _panels(
    layout: Layout, sheets: Sheets, roots: Mapping[str, Path]
) -> Iterator[tuple[list[str], str, np.ndarray, str]]:
    for labels, (spec, *_) in zip(layout["rows"], layout["cells"], strict=True):
        try:
            rows = select(spec, sheets)
        except NotAvailableError:
            continue
        with_faces = set(rows["id"][rows["method"] != "no face"])
        source = spec["sources"][0]
        manifest = [
            row
            for row in read_manifest(sheets.results / source["file"])
            if row["id"] in with_faces and row["frames"] and may_be_shown(row["attributes"])
        ]
        if manifest:
            row = min(manifest, key=lambda row: stable_hash(row["id"]))
            yield labels, row["id"], _picture(row, sheets.results, roots[source["corpus"]]), origin_of(spec)


def _picture(row: Mapping, results: Path, root: Path) -> np.ndarray:
    middle = row["frames"] // 2
    with Shards([results / row["shard"]]) as shards:
        crops = shards.frames(row["id"])[row["frames"] * np.arange(1, 5) // 5]
        points = as_complex(shards.frames(row["id"], "landmarks", middle, middle + 1)[0])
    with closing(VideoReader(root / row["video"])) as reader:
        start = row["span"][0] if row["span"] else reader.first_time()
        picture = next(reader.pictures(start + middle / FRAME_RATE))
    window = picture.whole(_SIDE, fill=True)
    if np.isfinite(points).all():
        side = min(_HEAD * abs(points[36:48].mean() - points[48:].mean()), picture.width, picture.height)
        middle_of_face = points[[28, 33]].mean()
        x, y = np.clip(
            [middle_of_face.real, middle_of_face.imag], side / 2, np.array([picture.width, picture.height]) - side / 2
        )
        window = Similarity.window(complex(x, y), side / _SIDE, _SIDE)
    gap = np.full((6, _SIDE, 3), 255, np.uint8)
    return np.vstack([picture.rgb(window, _SIDE), gap, np.hstack(list(crops))[..., None].repeat(3, axis=2)])

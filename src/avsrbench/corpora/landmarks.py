"""Finds the user's landmark file for each clip. Their folder mirrors the videos' folders, or the ids."""

from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from avsrbench.corpora.walk import walk
from avsrbench.errors import UserError
from avsrbench.records import Utterance


def with_landmarks(utterances: list[Utterance], root: Path) -> list[Utterance]:
    """A clip that has no file is left as it is, for the face tracker."""
    if not root.is_dir():
        raise UserError(f"{root} is not a folder of landmarks.")
    files: dict[tuple[str, ...], Path] = {}
    for folder in walk(root):
        parts = tuple(dropwhile(lambda name: "landmark" in name.lower(), folder.parts))  # the archive's own folder
        files |= {(*parts, stem): path for stem, path in folder.files(("npy", "npz", "pkl")).items()}

    found, videos = [], dict[Path, Path]()
    for item in utterances:
        place = (*item.video.absolute().parts[:-1], item.video.stem)
        keys = [tuple(item.id.split("/")), *(place[start:] for start in range(len(place)))]
        path = next((files[key] for key in keys if key in files), None)
        if path is not None and videos.setdefault(path, item.video) != item.video:
            raise UserError(f"{path} could belong to {videos[path]} or {item.video}. Mirror the videos' folders.")
        found.append(replace(item, landmarks=path))
    if not videos:
        example = root / f"{utterances[0].id}.pkl"
        raise UserError(f"{root} holds landmarks for none of the clips. Expected {example}, or .npy or .npz.")
    return found

"""The MediaPipe landmarker: the mesh on key frames, and flow between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from avsrbench.faces.detection import Detection
from avsrbench.faces.flow import Flow, Motion
from avsrbench.faces.guide import Guide
from avsrbench.faces.landmarks import Face, Source, face_from_key_points
from avsrbench.faces.mediapipe import FACE_MARGIN, INPUT_MIDDLE, INPUT_SIZE, Detector, Mesh, mesh_window
from avsrbench.faces.search import FaceSearch
from avsrbench.media.picture import Picture, Similarity

OPENING_FRAMES = 13  # a larger face that appears within these is the talker
_STILL = Motion(Similarity(1, 0))
_WELL_FRAMED = 0.06  # how far, as a share of its side, the mesh's window may be from the one that its result asks for


@dataclass(frozen=True)
class _KeyFrame:
    face: Face
    window: Similarity
    flow: Flow


class Tracker:
    def __init__(self, stride: int) -> None:
        """Landmarks are found on every `stride`-th frame; sooner if the head moves, and at once if flow fails."""
        self._stride = stride
        self._detector, self._mesh = Detector(), Mesh()

    def __call__(self, pictures: Iterable[Picture], guide: Guide | None = None) -> Iterator[Face | None]:
        """One result for each picture: after the opening frames, at most `stride` pictures behind."""
        self._search, self._talker_since = FaceSearch(self._detector), 0
        self._guide, self._passed_over = guide, 0
        track = self._track(pictures)
        opening = list(islice(track, OPENING_FRAMES))
        yield from (face if number >= self._talker_since else None for number, face in enumerate(opening))
        yield from track

    @property
    def other_faces(self) -> int:
        """That were noticed in the last clip."""
        return self._passed_over if self._guide else len(self._search.bystanders)

    def _track(self, pictures: Iterable[Picture]) -> Iterator[Face | None]:
        key: _KeyFrame | None = None
        motions: list[Motion] = []  # from the key frame to each picture since
        for number, (picture, is_last) in enumerate(_marking_last(pictures)):
            motion = key.flow.motion_to(picture) if key else None
            if key and motion and self._guide and not self._on_course(number, picture, motion.head.after(key.window)):
                motion = None
            if key and motion and len(motions) + 1 < self._frames_to_trust(key.window, motion, is_last):
                motions.append(motion)
                continue
            expected = motion or (motions[-1] if motions else _STILL)
            window = expected.head.after(key.window) if key else None
            if key and not self._guide and number < OPENING_FRAMES and (larger := self._search.larger_face(picture)):
                window, self._talker_since = mesh_window(larger), number
            following = self._key_frame(number, picture, window)
            if key:
                yield from _between(key.face, motions, following.face if following and motion else None, expected)
            yield following.face if following else None
            key, motions = following, []
        if key:
            yield from _between(key.face, motions, None, _STILL)

    def _frames_to_trust(self, window: Similarity, motion: Motion, is_last: bool) -> float:
        """Flow is less exact on a head that has moved, and after the last key frame nothing corrects it."""
        moved = _apart(window, motion.head.after(window)) > _WELL_FRAMED
        return self._stride / (3 if moved else 2 if is_last else 1)

    def _key_frame(self, number: int, picture: Picture, expected: Similarity | None) -> _KeyFrame | None:
        found = self._talker_mesh(number, picture, expected) if expected else None
        if found is None and (detection := self._detect(number, picture)):
            window = mesh_window(detection)
            # The mesh gives up on a profile, where the detector still finds the mouth.
            found = self._talker_mesh(number, picture, window) or (face_from_key_points(detection.key_points), window)
        if found is None:
            return None
        face, window = found
        self._search.seen(picture, *_place(window))
        if self._guide:
            self._guide.seen(number, *_place(window))
        return _KeyFrame(face, window, Flow(picture, face, window))

    def _detect(self, number: int, picture: Picture) -> Detection | None:
        if self._guide is None:
            return self._search(picture)
        found = self._detector.near(picture, *self._guide.place(number, picture))
        talker = self._guide.choose(number, picture, found)
        self._passed_over = max(self._passed_over, len(found) - (talker is not None))
        return talker

    def _on_course(self, number: int, picture: Picture, window: Similarity) -> bool:
        return self._guide is None or self._guide.fits(number, picture, *_place(window))

    def _talker_mesh(self, number: int, picture: Picture, window: Similarity) -> tuple[Face, Similarity] | None:
        found = self._framed_mesh(picture, window)
        return found if found and self._on_course(number, picture, found[1]) else None

    def _framed_mesh(self, picture: Picture, window: Similarity) -> tuple[Face, Similarity] | None:
        """The mesh is exact only on a well-framed face, so a poor guess gets a second run."""
        found = self._mesh(picture, window)
        if found and _apart(window, found[1]) > _WELL_FRAMED:
            return self._mesh(picture, found[1])
        return found


def _place(window: Similarity) -> tuple[complex, float]:
    """The centre and size of the face that a mesh window frames."""
    return window(INPUT_MIDDLE), abs(window.factor) * INPUT_SIZE / FACE_MARGIN


def _apart(window: Similarity, other: Similarity) -> float:
    """The larger of the shift, as a share of the side, and the turn or change of scale."""
    change = window.inverse().after(other)
    return max(abs(change(INPUT_MIDDLE) - INPUT_MIDDLE) / INPUT_SIZE, abs(change.factor - 1))


def _between(first: Face, motions: list[Motion], last: Face | None, to_last: Motion) -> Iterator[Face]:
    """The head and jaw move as flow says. What is left, such as the lips' shape, changes evenly between key frames."""
    change = 0 if last is None else to_last.undo(last.points) - first.points
    source = Source.FLOW if first.source == Source.MESH else first.source
    for step, motion in enumerate(motions, 1):
        yield Face(motion.apply(first.points + change * (step / (len(motions) + 1))), source)


def _marking_last(pictures: Iterable[Picture]) -> Iterator[tuple[Picture, bool]]:
    previous = None
    for picture in pictures:
        if previous is not None:
            yield previous, False
        previous = picture
    if previous is not None:
        yield previous, True

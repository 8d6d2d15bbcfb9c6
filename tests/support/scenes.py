"""Scenes composed from real GRID talkers, so that the truth is known, and the marks that a result gets on them.

A scene has two shots of 2 to 6 faces that drift about and take turns. In the first, two faces cross. In each, a face is
covered for half a second, and one moves its lips to other words than the sound: in one shot beside the true speaker,
and in the other alone, over a voice whose owner is not seen. A listener plays the end of its clip back and forth.
"""

import tempfile
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path

import av
import cv2
import numpy as np

from avsrbench.media.audio import read_soundtrack
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import SAMPLES_PER_FRAME, fit_audio
from avsrbench.speakers import ACTIVE, ORAL_MOTION

TURN = 74  # frames
COVERED = 13
_FACELESS_OPENINGS = {"bbizzn", "brwg8p", "prii9a", "lrarzn", "pbio7a"}
# In a GRID frame: the part that is shown, and about where and how large the face is in that part.
_PART, _FACE, _FACE_SIZE = np.s_[48:288, 70:280], 102 + 134j, 135


@dataclass(frozen=True)
class Sentence:
    path: Path

    @cached_property
    def frames(self):
        with av.open(str(self.path)) as file:
            return [frame.to_ndarray(format="rgb24")[_PART].copy() for frame in file.decode(video=0)][:TURN]

    @cached_property
    def sound(self):
        return fit_audio(read_soundtrack(self.path).samples.read(), TURN)

    @cached_property
    def spoken(self):
        """The frames from the first word to the last: by GRID's alignment, or within 20 dB of the loudest."""
        alignment = self.path.parents[1] / "alignments" / self.path.parent.name / f"{self.path.stem}.align"
        if alignment.exists():
            words = [line.split() for line in alignment.read_text().splitlines() if not line.endswith("sil")]
            return range(round(int(words[0][0]) / 1000), round(int(words[-1][1]) / 1000))
        power = self.sound.reshape(TURN, -1).astype(float).var(axis=1)
        loud = np.flatnonzero(power > power.max() / 100)
        return range(loud[0], loud[-1] + 1)

    def resting(self, frame):
        """At most eight frames, from after the lips have closed, or from before they open."""
        first = max(self.spoken.stop + 8, TURN - 8)
        rest = range(first, TURN) if first <= TURN - 4 else range(min(8, self.spoken.start - 6))
        return self.frames[[*rest, *reversed(rest)][frame % (2 * len(rest))]]


@cache
def talkers(grid):
    """Each one's sentences."""
    found = {}
    for path in sorted(grid.glob("s*/*.mpg")):
        if path.stem not in _FACELESS_OPENINGS:
            found.setdefault(path.parent.name, []).append(Sentence(path))
    return found


@dataclass
class Actor:
    """One face in one shot."""

    talker: str
    first: int
    centres: np.ndarray  # complex, for each frame of the shot
    size: float
    sentence: Sentence  # the one at whose end it rests
    lips: dict = field(default_factory=dict)  # by frame of the shot: the sentence, and the frame of it
    covered: range = range(0)

    def __post_init__(self):
        self.active, self.out_of_step = np.zeros((2, len(self.centres)), bool)

    def say(self, sentence, start, heard):
        self.lips |= {start + number: (sentence, number) for number in range(TURN)}
        marks = self.active if heard else self.out_of_step
        marks[max(0, start + sentence.spoken.start) : start + sentence.spoken.stop] = True

    def picture(self, frame):
        if frame not in self.lips:
            return self.sentence.resting(frame)
        self.sentence, number = self.lips[frame]
        return self.sentence.frames[number]


@dataclass
class Shot:
    actors: list
    sound: np.ndarray
    wall: np.ndarray

    def frames(self):
        for frame in range(len(self.sound) // SAMPLES_PER_FRAME):
            picture = self.wall.copy()
            for actor in self.actors:
                _paste(picture, actor.picture(frame), actor.centres[frame], actor.size / _FACE_SIZE)
            for actor in self.actors:
                if frame in actor.covered:
                    corners = actor.centres[frame] + np.array([-0.6, 0.6]) * actor.size * (1 + 1j)
                    cv2.rectangle(picture, *((int(z.real), int(z.imag)) for z in corners), (70, 60, 55), cv2.FILLED)
            yield picture


def _paste(picture, part, centre, scale):
    corner = centre - _FACE * scale
    left, top = max(0, int(corner.real)), max(0, int(corner.imag))
    place = picture[top : int(corner.imag + part.shape[0] * scale), left : int(corner.real + part.shape[1] * scale)]
    blurred = cv2.GaussianBlur(part, (0, 0), 0.4 / scale) if scale < 0.7 else part
    matrix = np.array([[scale, 0, corner.real - left], [0, scale, corner.imag - top]])
    place[:] = cv2.warpAffine(blurred, matrix, place.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def seated(grid, names, turns, size, random, first=0, columns=None, drift=0.12):
    """A shot in which nobody speaks yet."""
    (width, height), frames = size, turns * TURN
    columns = columns or (len(names) if len(names) < 4 else (len(names) + 1) // 2)
    rows, time, actors = -(-len(names) // columns), np.arange(frames), []
    for number, name in enumerate(names):
        face = min(width / columns / 2, height / rows / 2.2, height / 3.5) * random.uniform(0.85, 1)
        seat = complex((number % columns + 0.5) * width / columns, (number // columns + 0.55) * height / rows)
        across, down = (np.sin(time / random.uniform(8, 25) + random.uniform(0, 6)) for _ in range(2))
        centres = seat + drift * face * (1.5 * across + 1j * down)
        actors.append(Actor(name, first, centres, face, random.choice(talkers(grid)[name])))
    wall = cv2.resize(random.integers(30, 220, (3, 4, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    return Shot(actors, random.normal(0, 20, frames * SAMPLES_PER_FRAME), wall)


def take_turn(shot, turn, sentence, actor=None):
    """Without an actor, the voice is that of someone unseen."""
    shot.sound[turn * TURN * SAMPLES_PER_FRAME :][: len(sentence.sound)] += 0.7 * sentence.sound
    if actor:
        actor.say(sentence, turn * TURN, heard=True)


def converse(shot, grid, random):
    """The faces speak in turn for as long as the shot lasts, each starting within 0.12 s of the last word before."""
    frame = 30
    for actor in cycle(shot.actors):
        sentence = random.choice(talkers(grid)[actor.talker])
        spoken = sentence.spoken
        if frame + TURN > len(actor.centres):
            return
        voice = sentence.sound[spoken.start * SAMPLES_PER_FRAME : spoken.stop * SAMPLES_PER_FRAME]
        shot.sound[frame * SAMPLES_PER_FRAME :][: len(voice)] += 0.7 * voice
        actor.say(sentence, frame - spoken.start, heard=True)
        frame += len(spoken) + random.integers(-3, 4)


def cross(one, other, start, frames):
    share = np.clip((np.arange(len(one.centres)) - start) / frames, 0, 1)
    way = (other.centres.mean() - one.centres.mean()) * share**2 * (3 - 2 * share)
    one.centres, other.centres = one.centres + way, other.centres - way


def compose(grid, seed, size=(640, 360)):
    random, sentences = np.random.default_rng(seed), talkers(grid)
    shots, first, alone_in = [], 0, random.integers(2)
    for number in range(2):
        names = list(random.permutation(list(sentences))[: 2 + (seed + 2 * number) % 5])
        turns = len(names) + 1 + (number == alone_in)
        shot = seated(grid, names, turns, size, random, first)
        mime, miming = random.choice(shot.actors), random.integers(turns)
        speakers = list(random.permutation(shot.actors))
        for turn in range(turns):
            if turn == miming:
                others = [actor for actor in shot.actors if actor is not mime]
                actor = None if number == alone_in else random.choice(others)
            else:
                actor = speakers.pop() if speakers else random.choice(shot.actors)
            sentence = random.choice(sentences[actor.talker if actor else random.choice(others).talker])
            take_turn(shot, turn, sentence, actor)
            if turn == miming:
                # The lips start within 0.12 s of the voice, so that only the words tell them apart.
                words = random.choice(sentences[mime.talker])
                mime.say(
                    words, turn * TURN + sentence.spoken.start - words.spoken.start + random.integers(-3, 4), False
                )
        if number == 0:
            cross(*shot.actors[:2], random.integers(10, turns * TURN - 70), random.integers(35, 60))
        start = random.integers(10, turns * TURN - 25)
        random.choice(shot.actors).covered = range(start, start + COVERED)
        shots.append(shot)
        first += turns * TURN
    return shots


def film(path, shots, sound=True, **codec):
    with tempfile.TemporaryDirectory() as folder:
        wav = Path(folder, "sound.wav")
        write_wav(wav, (shot.sound.clip(-32768, 32767) for shot in shots))
        frames = (frame for shot in shots for frame in shot.frames())
        write_video(path, frames, wav if sound else None, **{"preset": "superfast", "crf": 22} | codec)
    return path


@dataclass
class Marks:
    faces: int = 0
    switches: int = 0  # changes of a face's id within its shot, and ids that two faces share
    false_tracks: int = 0
    missed_frames: int = 0  # in which a face that is in plain view has no track
    hits: int = 0
    false_alarms: int = 0
    misses: int = 0
    # For each turn that is out of step, the share of it that is marked oral_motion.
    beside_speaker: list = field(default_factory=list)
    over_unseen_voice: list = field(default_factory=list)

    def __str__(self):
        beside, alone = (
            [round(share, 2) for share in turns] for turns in (self.beside_speaker, self.over_unseen_voice)
        )
        return (
            f"{self.faces} faces, {self.switches} switches, {self.false_tracks} false tracks, {self.missed_frames} "
            f"frames untracked, F1 {self.f1:.3f}; oral_motion beside the speaker {beside}, over an unseen voice {alone}"
        )

    @property
    def f1(self):
        return 2 * self.hits / (2 * self.hits + self.false_alarms + self.misses)


def mark(scene, shots, marks=None):
    """Every frame counts for `active`, also while a face is hidden. A face's id is read only while it is clear."""
    marks = marks or Marks()
    owners, hits = {}, 0
    for shot in shots:
        for actor in shot.actors:
            frames = len(actor.centres)
            others = np.array([other.centres for other in shot.actors if other is not actor]).reshape(-1, frames)
            clear = (abs(others - actor.centres) > 1.3 * actor.size).all(axis=0)
            clear[actor.covered] = False
            ids = np.full(frames, -1)
            for track in scene.tracks:
                centres = _over(actor, track, track.boxes.reshape(-1, 2, 2).mean(axis=1) @ [1, 1j], np.inf)
                ids[clear & (abs(centres - actor.centres) < actor.size / 2)] = track.person
            known = ids[ids >= 0]
            marks.faces += 1
            marks.missed_frames += int((clear & (ids < 0)).sum())
            marks.switches += int(np.count_nonzero(np.diff(known))) + len(owners.keys() & set(known))
            owners |= dict.fromkeys(known, actor)
            own = [track for track in scene.tracks if len(known) and track.person == np.bincount(known).argmax()]
            states = sum((_over(actor, track, track.states, 0) for track in own), np.zeros(frames, int))
            hits += int((actor.active & (states == ACTIVE)).sum())
            marks.misses += int((actor.active & (states != ACTIVE)).sum())
            if actor.out_of_step.any():
                beside = any((other.active & actor.out_of_step).any() for other in shot.actors)
                turns = marks.beside_speaker if beside else marks.over_unseen_voice
                turns.append(float((states[actor.out_of_step] == ORAL_MOTION).mean()))
    marks.hits += hits
    marks.false_alarms += sum(int((track.states == ACTIVE).sum()) for track in scene.tracks) - hits
    marks.false_tracks += len({track.person for track in scene.tracks} - owners.keys())
    return marks


def _over(actor, track, values, elsewhere):
    """A track's values for each frame of the actor's shot."""
    rows = actor.first + np.arange(len(actor.centres)) - track.first
    return np.where((rows >= 0) & (rows < len(values)), values[rows.clip(0, len(values) - 1)], elsewhere)

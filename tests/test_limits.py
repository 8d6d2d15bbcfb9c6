"""Input past each limit, given to a process that has too little memory, time and disk to take it in."""

import bz2
import io
import json
import multiprocessing
import os
import pickle
import resource
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr

import h5py
import numpy as np
import pytest
import yaml

from avsrbench import Clip, Hypothesis, Recognizer, cli, limits
from avsrbench.archives import unbzip, unzip
from avsrbench.config import load_config
from avsrbench.crops.files import read_clip
from avsrbench.errors import UserError
from avsrbench.events.files import FORMAT, read_event_file
from avsrbench.faces.stored import read_landmarks
from avsrbench.manifests import read_manifest
from avsrbench.media.audio import read_soundtrack
from avsrbench.media.write import write_video, write_wav
from avsrbench.records import Events
from avsrbench.scoring.score import score_decoded
from avsrbench.textfiles import read_text
from tests.support.projects import build, cells, guesser
from tests.support.videos import crop, ffmpeg

CAPS = {resource.RLIMIT_DATA: 1 << 30, resource.RLIMIT_CPU: 60, resource.RLIMIT_FSIZE: 1 << 30}
TOO_LONG = "; the limit is 600 s"


def cap():
    for kind, most in CAPS.items():
        resource.setrlimit(kind, (most, most))


@pytest.fixture(scope="module")
def capped():
    """Calls a function in the one child that all these tests share."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread's stack would count as memory
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), cap) as child:
            yield lambda function, *arguments, **options: child.submit(function, *arguments, **options).result()


def complaint(*arguments):
    """What a command that fails tells its user."""
    with redirect_stderr(io.StringIO()) as said, pytest.raises(SystemExit) as stop:
        cli.main([*map(str, arguments)])
    assert stop.value.code
    return f"{said.getvalue()}{stop.value.code}"


def slides(path, seconds, *options):
    """A picture every 100 s: a tiny file, and any number of frames at 25 a second."""
    return ffmpeg("-f", "lavfi", "-i", f"color=gray:16x16:r=1/100:d={seconds}", "-c:v", "ffv1", *options, path)


def sparse(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def zeros_in_a_zip(path, **sizes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, size in sizes.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (size,)})
                file.write(bytes(size))
    return path


def test_the_child_is_capped(capped):
    with pytest.raises(MemoryError):
        capped(bytearray, 2 << 30)


def test_large_frames(capped, tmp_path):
    path = sparse(tmp_path / "large.y4m", 100_000_000, b"YUV4MPEG2 W9000 H9000 F25:1 Cmono\nFRAME\n")
    assert "frames of 9000 x 9000; the limit is 8192 x 4320" in capped(
        complaint, "crop", path, "--out", tmp_path, "--cropped"
    )


@pytest.mark.parametrize(("command", "out", "limit"), [("crop", "", "21,600 s"), ("events", "e.h5", "3,600 s")])
def test_long_recordings(capped, tmp_path, command, out, limit):
    said = capped(complaint, command, slides(tmp_path / "day.mkv", 30_000), "--out", tmp_path / out, "--cropped")
    assert f"day.mkv lasts 30,000 s; the limit is {limit}" in said


def test_a_long_clip_is_refused_by_its_span_its_header_or_its_frames(capped, tmp_path):
    path = slides(tmp_path / "talk.mkv", 9000)
    with pytest.raises(UserError, match=f"talk.mkv lasts 9,000 s{TOO_LONG}"):
        capped(crop, path, cropped=True)
    with pytest.raises(UserError, match=f"The span from 100 s of .* lasts 700 s{TOO_LONG}"):
        capped(crop, path, cropped=True, span=(100, 800))
    assert len(crop(path, cropped=True, span=(8000, 8002)).video) == 50
    with pytest.raises(UserError, match=f"What has been read of .*{TOO_LONG}"):
        capped(crop, slides(tmp_path / "live.mkv", 9000, "-live", 1), cropped=True)


def test_long_sound_is_refused_by_its_header_or_its_samples(capped, tmp_path):
    write_wav(tmp_path / "day.wav", [np.zeros(100_000, np.int16)], rate=1)
    with pytest.raises(UserError, match="lasts 100,000 s; the limit is 21,600 s"):
        capped(read_soundtrack, tmp_path / "day.wav")
    holes = "-f", "lavfi", "-i", "sine=r=16000:d=13", "-af", "asetpts=N/1024*500/TB", "-c:a", "pcm_s16le"
    with pytest.raises(UserError, match=r"What has been read of .*; the limit is 60 s"):
        capped(with_limit, "RECORDING_SECONDS", 60, read_soundtrack, ffmpeg(*holes, tmp_path / "holes.mka"))


def with_limit(name, value, function, *arguments):
    """For a limit that takes gigabytes to pass."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, name, value)
        return function(*arguments)


class Silent(Recognizer):
    def decode(self, clips):
        return [Hypothesis("") for _ in clips]


def transcribe_blank(modality, seconds=0, heard=0, events=0, side=128):
    model = Silent(modality)
    model.reads_events = bool(events)
    column = np.broadcast_to(np.uint8(0), events)
    video, audio = np.broadcast_to(np.uint8(0), (25 * seconds, 96, 96)), np.broadcast_to(np.int16(0), 16_000 * heard)
    return model.transcribe([Clip(video, audio, events=Events(*[column] * 4, side, side, seconds * 10**6))])


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ({"modality": "vo", "seconds": 36_000}, TOO_LONG),
        ({"modality": "av", "seconds": 1, "heard": 601}, TOO_LONG),
        ({"modality": "vo", "seconds": 601, "events": 1}, TOO_LONG),
        ({"modality": "vo", "seconds": 1, "events": 10**8}, "the limit is 50,000,000 events"),
        ({"modality": "vo", "seconds": 1, "events": 1, "side": 60_000}, "the limit is 2,048 pixels"),
    ],
)
def test_what_a_recogniser_is_given_in_python(capped, clip, message):
    with pytest.raises(UserError, match=message):
        capped(transcribe_blank, **clip)


def test_a_clip_at_the_limit_is_taken_and_a_stream_that_is_not_read_does_not_count():
    assert transcribe_blank("av", 600, 600) == transcribe_blank("vo", 1, 9000) == transcribe_blank("ao", 9000, 1)


def test_transcribe_names_the_long_file(capped, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"results": str(tmp_path), "models": {"m": guesser(modalities=["ao"])}}))
    write_wav(tmp_path / "talk.wav", [np.zeros(700_000, np.int16)], rate=1000)
    said = capped(complaint, "transcribe", tmp_path / "talk.wav", "--model", "m", "--configfile", config)
    assert f"talk.wav lasts 700 s{TOO_LONG}" in said


def reasons_and_scored(config):
    plan = build(config, ["overview"])
    scored = {cell["utterances"] for cell in cells(plan, "overview").values()}
    return {row["id"]: row["excluded"] for row in read_manifest(plan.paths.manifest("ours"))}, scored


def test_the_workflow_excludes_each_such_clip_with_its_reason(capped, tmp_path):
    (root := tmp_path / "ours").mkdir()
    for name in ("fine", "loud", "wordy", "huge_text"):
        write_video(root / f"{name}.mp4", [np.zeros((96, 96), np.uint8)] * 3)
    slides(root / "long.mkv", 9000)
    write_wav(root / "loud.wav", [np.zeros(700_000, np.int16)], rate=1000)
    for name, words in {"fine": 2, "loud": 2, "long": 2, "wordy": 60_000}.items():
        (root / f"{name}.txt").write_text("a " * words)
    sparse(root / "huge_text.txt", 5_000_000_000)
    config = {
        "results": str(tmp_path / "results"),
        "max_unreadable": 1,
        "shards": 1,
        "corpora": {"ours": {"format": "folder", "root": str(root), "cropped": True}},
        "models": {"m": guesser(modalities=["vo"])},
    }
    reasons, scored = capped(reasons_and_scored, config)
    assert scored == {"1"}
    assert {id: reason and reason.partition(";")[0] for id, reason in reasons.items()} == {
        "fine": None,
        "long": "long.mkv lasts 9,000 s",
        "loud": "The sound of loud.wav lasts 700 s",
        "wordy": "its transcript holds 119,999 characters",
        "huge_text": "huge_text.txt holds 5,000,000,000 bytes",
    }


@pytest.mark.parametrize("unit", ["a b ", "ab"])
def test_long_hypotheses(capped, tmp_path, unit):
    (tmp_path / "hyp.txt").write_text(unit * 2_000_000)
    (tmp_path / "ref.txt").write_text(unit[::-1].replace("a", "c") * 2_000_000)
    said = capped(complaint, "score", tmp_path / "hyp.txt", "--ref", tmp_path / "ref.txt")
    assert "hyp.txt: line 1 holds" in said and "the limit is 100,000 characters" in said
    rows = [{"format": "avsrbench hypotheses", "version": 1, "runs": []}, {"id": "x", "text": unit * 2_000_000}]
    (tmp_path / "decoded").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(UserError, match="the hypothesis for x holds"):
        capped(score_decoded, [{"id": "x", "text": "a", "excluded": None}], [tmp_path / "decoded"], False)


def test_texts_at_the_limit_are_scored(capped, tmp_path):
    random = np.random.default_rng(0)
    for name in ("hyp", "ref"):
        (tmp_path / name).write_text(" ".join(random.choice(["set", "bin", "red"], limits.TEXT_CHARACTERS // 4)))
    capped(cli.main, ["score", str(tmp_path / "hyp"), "--ref", str(tmp_path / "ref")])


def test_large_text_files(capped, tmp_path):
    with pytest.raises(UserError, match="the limit is 1,000,000,000 bytes"):
        capped(read_text, sparse(tmp_path / "ids.txt", 5_000_000_000))


def multiplied(first, template):
    return "\n".join(
        [f"a0: &a0 {first}", *(f"a{n + 1}: &a{n + 1} {template.replace('@', f'*a{n}')}" for n in range(40))]
    )


CONFIGS = {
    "size": ("# note\n" * 400_000, "the limit is 2,000,000 bytes"),
    "lists": (multiplied("[x]", "[@, @, @]"), "With its aliases written out"),
    "mappings": (multiplied("{x: 1}", "{x: @, y: @, z: @}"), "With its aliases written out"),
    "merges": (multiplied("{x: 1}", "{<<: [@, @, @]}"), "With its aliases written out"),
    "depth": ("a: " + "[" * 900 + "]" * 900, "the limit is 50 levels"),
    "depth by aliases": (multiplied("x", "[[@]]"), "the limit is 50 levels"),
    "itself": ("a: &a [*a]", "the limit is 50 levels"),
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_configs(capped, tmp_path, kind):
    text, message = CONFIGS[kind]
    (path := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        capped(load_config, path)
    assert message in capped(complaint, "run", "all_tables", "--configfile", path)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"shape": (10**11,), "dtype": "u4", "chunks": (1024,)}, "the limit is 50,000,000 events"),
        ({"shape": (1,), "dtype": "u4", "maxshape": (None,), "chunks": (10**9,)}, "the limit is 50,000,000 events"),
        ({"shape": (10**6,), "dtype": "S60000", "chunks": (1,)}, "not an event file"),
    ],
)
def test_compressed_event_files(capped, tmp_path, layout, message):
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.attrs.update(FORMAT, width=128, height=64, microseconds=1000)
        file["ms_to_idx"] = [0, 1]
        for name in "txyp":
            file.create_dataset(f"events/{name}", compression=1, **layout)
    with pytest.raises(UserError, match=message):
        capped(read_event_file, tmp_path / "events.h5")


def test_large_sensor_files(capped, tmp_path):
    np.lib.format.open_memmap(tmp_path / "0.npy", "w+", [(name, "i4") for name in "txyp"], (200_000_000,))
    with pytest.raises(UserError, match="200,000,000 events; the limit"):
        capped(read_event_file, tmp_path / "0.npy")


def test_compressed_crops_and_archives(capped, tmp_path):
    path = zeros_in_a_zip(tmp_path / "crop.npz", video=150_000_000, audio=2)
    with pytest.raises(UserError, match=f"crop.npz lasts 651 s{TOO_LONG}"):
        capped(read_clip, path, "vo", None)
    with pytest.raises(UserError, match="would grow more than 50 times"):
        capped(unzip, path, tmp_path / "out")
    with zipfile.ZipFile(path, "a") as bundle:
        bundle.writestr("bundle.json", "{}")
    assert "would grow more than 50 times" in capped(complaint, "rebuild", path, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    (tmp_path / "model.bz2").write_bytes(bz2.compress(bytes(1_000_000)) * 5000)
    with pytest.raises(UserError, match="would grow more than 50 times"):
        capped(unbzip, tmp_path / "model.bz2", tmp_path / "model")


def test_landmark_files(capped, tmp_path):
    (tmp_path / "same.pkl").write_bytes(pickle.dumps([np.random.default_rng(0).random((68, 2))] * 3_000_000))
    with pytest.raises(UserError, match="3,000,000 frames; the limit is 1,000,000"):
        capped(read_landmarks, tmp_path / "same.pkl")
    with pytest.raises(UserError, match="the limit is 1,200,000,000 bytes"):
        capped(read_landmarks, sparse(tmp_path / "large.npy", 5_000_000_000))
    with pytest.raises(UserError, match=r"Unpacked, .* the limit is 100,000 bytes"):
        capped(with_limit, "LANDMARK_BYTES", 100_000, read_landmarks, zeros_in_a_zip(tmp_path / "a.npz", a=1_000_000))

"""The exports, read here in the way that each format's description gives, without this project's readers."""

import json
import shutil
import wave
from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

from avsrbench.config import parse_config
from avsrbench.corpora import Corpus
from avsrbench.crops.shards import Shards
from avsrbench.errors import UserError
from avsrbench.exports.media import write_grey_video
from avsrbench.exports.names import plain_path
from avsrbench.exports.tokens import Tokenizer
from avsrbench.media.write import write_video, write_wav
from avsrbench.provenance import read_record, sha256
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from avsrbench.workflow.steps import STEPS
from avsrbench.workflow.steps.exports import FORMATS
from tests.support.projects import build, snakemake

ODD_IDS = ["a b", "a,b", "a:b", "a_b", "#a (b)", "-\u00e1b", "../up", "x.mp4/y", "x", "\u8a71" * 100]
# id: frames, samples of sound, text
CLIPS = {
    "ann/plain": (5, 3200, "We left, didn\u2019t we?"),
    "ann/short_sound": (6, 1000, "well-known"),
    "ann/long_sound": (4, 9000, "we left"),
    "ben/silent": (5, 0, "we"),
    "ben/two_frames": (2, 1280, "we"),
    "ben/long": (1010, 640, "we left"),
    "ben/marks": (4, 2560, "?!"),
    "ben/foreign": (4, 2560, "we \u8a71"),
    **{id: (3, 1920 + number, "left") for number, id in enumerate(ODD_IDS)},
}
HEARD = sorted(id for id, (_, samples, _) in CLIPS.items() if samples)
AUTO_AVSR = "labels/ours_test_transcript_lengths_seg16s"


def write_mouth(path, frames, samples):
    random = np.random.default_rng(samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_grey_video(path, (np.roll(np.arange(96 * 96) % 256, samples + n).reshape(96, 96) for n in range(frames)))
    if samples:
        write_wav(path.with_suffix(".wav"), [random.integers(-3000, 3000, samples)])


def export(config):
    plan = build(config, tables=[])
    run_job(plan, "export_tokenizer")
    for corpus in plan.config.corpora:
        for shard in plan.shard_names(corpus):
            run_job(plan, "export_media", corpus=corpus, shard=shard)
        for format in FORMATS:
            run_job(plan, f"{format}_list", corpus=corpus, split="test")
    return plan


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def ledger(path):
    return {row["id"]: row for row in map(json.loads, lines(path)[1:])}


def left_out(path):
    return {id: row["left_out"] for id, row in ledger(path).items() if row["left_out"]}


def noted(path, words):
    return [id for id, row in ledger(path).items() if any(words in note for note in row["notes"])]


def grey_frames(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (read := capture.read())[0]:
        frames.append(cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY))
    return np.stack(frames)


def samples_of(path):
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (1, 2, 16000)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2")


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    """As in Auto-AVSR, the units are numbered in another order than the model's pieces."""
    folder = tmp_path_factory.mktemp("tokenizer")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["WE LEFT DIDN'T WE", "WELL KNOWN", "UHM YES"]),
        model_prefix=str(folder / "tiny"),
        vocab_size=30,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    pieces = sorted(line.split("\t")[0] for line in lines(folder / "tiny.vocab")[3:])
    units = "".join(f"{piece} {number}\n" for number, piece in enumerate(["<unk>", *pieces], 1))
    (folder / "units.txt").write_text(units, encoding="utf-8")
    return {"tokenizer": str(folder / "tiny.model"), "units": str(folder / "units.txt")}


@pytest.fixture(scope="module")
def plan(tmp_path_factory, tokenizer):
    root = tmp_path_factory.mktemp("corpus")
    rows = ["id\tvideo\ttext", "gone\tgone.mp4\twe", "broken\tbroken.mp4\twe"]
    (root / "broken.mp4").write_text("not a video")
    for number, (id, (frames, samples, text)) in enumerate(CLIPS.items()):
        write_mouth(root / f"{number}.mp4", frames, samples)
        rows.append(f"{id}\t{number}.mp4\t{text}")
    (root / "transcripts.csv").write_text("\n".join(rows), encoding="utf-8")
    corpora = {"ours": {"format": "folder", "root": str(root), "cropped": True, "shards": 2}}
    results = tmp_path_factory.mktemp("project") / "my r\u00e9sults, #1"
    return export({"results": str(results), "corpora": corpora, "exports": tokenizer, "max_unreadable": 0.1})


@pytest.fixture
def root(plan):
    return plan.paths.results / "exports" / "ours"


def test_av_hubert_reads_the_very_crops_and_sound_with_true_counts(plan, root):
    top, *rows = lines(root / "av_hubert/test.tsv")
    assert top == "/"
    with Shards(plan.shard_files("ours")) as shards:
        for id, row in zip(HEARD, rows, strict=True):
            name, video, audio, frames, samples = row.strip().split("\t")
            clip, sound = shards.clip(id, "av"), samples_of(audio)
            assert name == id or (id, name) == ("a:b", Path(video).stem)
            assert ":" not in name + audio and Path(audio).is_absolute()
            assert np.array_equal(grey_frames(video), clip.video)
            assert (int(frames), int(samples), len(sound)) == (CLIPS[id][0], *[640 * CLIPS[id][0]] * 2)
            assert np.array_equal(sound[: len(clip.audio)], clip.audio[: len(sound)])
            assert not sound[len(clip.audio) :].any()
    words = dict(zip(HEARD, lines(root / "av_hubert/test.wrd"), strict=True))
    assert [words[id] for id in ("ann/plain", "ann/short_sound", "ben/marks")] == [
        "we left didn't we",
        "well known",
        "",
    ]


def test_av_hubert_may_take_a_lines_bytes_for_its_characters(root):
    path, start, texts = root / "av_hubert/test.wrd", 0, {}
    with path.open(encoding="utf-8") as file:
        for id, row in zip(HEARD, path.read_bytes().splitlines(keepends=True), strict=True):
            file.seek(start)
            texts[id], start = file.read(len(row)).split(), start + len(row)
    assert (texts["ben/foreign"], texts["ben/long"]) == (["we", "\u8a71"], ["we", "left"])


def test_every_grey_level_comes_back_as_itself_in_rgb(tmp_path):
    levels = (np.arange(3 * 96 * 96) % 256).astype(np.uint8).reshape(3, 96, 96)
    write_grey_video(tmp_path / "a.mp4", levels)
    with av.open(tmp_path / "a.mp4") as file:
        frames = list(file.decode(video=0))
    assert [frame.time for frame in frames] == [0, 0.04, 0.08]
    assert np.array_equal([frame.to_ndarray(format="rgb24") for frame in frames], np.stack([levels] * 3, -1))


def test_auto_avsr_ids_are_those_of_the_units(root, tokenizer):
    pieces = {number: piece for piece, number in map(str.split, lines(Path(tokenizer["units"])))}
    texts = {}
    for id, row in zip(HEARD, lines(root / f"{AUTO_AVSR}.csv"), strict=True):
        dataset, path, frames, tokens = row.split(",")
        assert row.isascii() and int(frames) == CLIPS[id][0]
        assert len(samples_of(f"{(root / dataset / path).as_posix()[:-4]}.wav")) == 640 * int(frames)
        texts[id] = "".join(map(pieces.get, tokens.split())).replace("\u2581", " ").strip()
    assert [texts[id] for id in ("ann/plain", "ben/foreign", "ben/marks")] == ["WE LEFT DIDN'T WE", "WE <unk>", ""]


def test_llama_avsr_has_the_text_as_its_fifth_field(root):
    rows = [row.split(",") for row in lines(root / f"{AUTO_AVSR}_LLM_lowercase.csv")]
    for id, clip in ledger(root / f"{AUTO_AVSR}_LLM_lowercase.jsonl").items():
        if clip["index"] is not None:
            dataset, path, frames, _, text = rows[clip["index"]]
            assert (path, int(frames), text) == (clip["video"], CLIPS[id][0], clip["text"])
            assert (root / dataset / path).is_file()
    assert len(rows) == len(HEARD) - 1
    assert "we left didn't we" in [row[4] for row in rows]


def test_no_clip_is_lost_in_silence(root):
    auto, llama = root / f"{AUTO_AVSR}.jsonl", root / f"{AUTO_AVSR}_LLM_lowercase.jsonl"
    hubert = root / "av_hubert/test.jsonl"
    assert ledger(auto).keys() == ledger(llama).keys() == ledger(hubert).keys() == {*CLIPS, "gone", "broken"}
    reasons = left_out(auto)
    assert reasons == left_out(hubert) and reasons.keys() == {"ben/silent", "gone", "broken"}
    assert "no sound" in reasons["ben/silent"] and "absent" in reasons["gone"] and "be read" in reasons["broken"]
    assert "under 3 frames" in left_out(llama)["ben/two_frames"]
    assert noted(hubert, "loader skips") == noted(llama, "first 30 s") == ["ben/long"]
    assert noted(hubert, "cannot hold its id") == ["a:b"]
    assert (noted(auto, "<unk>"), noted(auto, "empty")) == (["ben/foreign"], ["ben/marks"])
    assert read_record(hubert)["facts"] == {"listed": len(HEARD), "left_out": 3}


def test_media_are_written_once_and_recorded(plan, root):
    assert len(list(plan.paths.results.rglob("*.mp4"))) == len(CLIPS)
    for shard in plan.shard_names("ours"):
        folder = root / "ours" / f"mouth_video_{shard}"
        record = read_record(folder)
        assert record["outputs"][plan.paths.name(folder)] == sha256(folder)
        assert list(record["inputs"]) == [f"crops/ours/{shard}.h5"]


def test_an_export_reads_back_as_a_cropped_corpus(plan, root, tokenizer, tmp_path):
    ids = ["ann/plain", "ann/short_sound", "a_b"]
    entry = {"format": "auto_avsr", "root": str(root), "units": tokenizer["units"], "ids": ids, "shards": 1}
    again = build({"results": str(tmp_path), "corpora": {"again": entry}}, tables=[])
    assert [item.text for item in again.utterances("again")] == ["LEFT", "WE LEFT DIDN'T WE", "WELL KNOWN"]
    assert len(Corpus("auto_avsr", root, {"units": tokenizer["units"]}).utterances()) == len(HEARD)
    with Shards(plan.shard_files("ours")) as before, Shards(again.shard_files("again")) as after:
        assert all(np.array_equal(before.frames(id), after.frames(id)) for id in ids)
        assert np.array_equal(before.audio("ann/plain"), after.audio("ann/plain"))


def test_a_corpus_without_any_sound_is_listed_for_its_video(tmp_path, tokenizer):
    write_mouth(tmp_path / "grid/s1/bbaf2n.mp4", 4, 0)
    corpora = {"grid": {"root": str(tmp_path / "grid"), "cropped": True, "shards": 2}}
    export({"results": str(tmp_path), "corpora": corpora, "exports": tokenizer})
    assert lines(tmp_path / "exports/grid/av_hubert/test.wrd") == ["bin blue at f two now"]
    assert noted(tmp_path / "exports/grid/av_hubert/test.jsonl", "only the video") == ["s1/bbaf2n"]


@given(st.lists(st.text("ab/. ,:#+_\u00e1\n", max_size=6) | st.sampled_from(["a.mp4/b", "a.wav/b"]), unique=True))
def test_names_are_safe_and_never_collide(ids):
    paths = [Path(f"{plain_path(id)}.mp4") for id in ids]
    assert len(set(paths)) == len(ids) and not {parent for path in paths for parent in path.parents} & set(paths)
    for path in paths:
        assert not path.is_absolute() and not any(part.startswith(".") for part in path.parts)
        assert str(path).isascii() and not set(str(path)) & set(" ,:#\n")


def test_mistakes_are_named(plan, tokenizer, tmp_path):
    def changed(**settings):
        return Plan(parse_config({**plan.config.given, "results": str(tmp_path), **settings}))

    with pytest.raises(UserError, match=r"exports\.units: none\.txt is not a file"):
        run_job(changed(exports=tokenizer | {"units": "none.txt"}), "export_tokenizer")
    with pytest.raises(UserError, match=r"units\.txt is not a SentencePiece model"):
        run_job(changed(exports=tokenizer | {"tokenizer": tokenizer["units"]}), "export_tokenizer")
    with pytest.raises(UserError, match=r"tiny\.vocab is not a token list like"):
        Tokenizer(Path(tokenizer["tokenizer"]), Path(tokenizer["tokenizer"]).with_suffix(".vocab"))
    with pytest.raises(UserError, match="without a colon"):
        STEPS["av_hubert_list"](changed(results="run 12:30"), "ours", "test").recipe()
    with pytest.raises(UserError, match="unknown list 'easy'"):
        STEPS["av_hubert_list"](plan, "ours", "easy").recipe()


def test_the_official_tokenizer_has_the_checksums_that_are_asked_for(shared):
    model, units = shared / "data/tokenizer/unigram5000.model", shared / "data/tokenizer/unigram5000_units.txt"
    sources = STEPS["export_tokenizer"](Plan(parse_config({"results": "unused"}))).recipe().settings
    assert sources["tokenizer"].endswith(f"/spm/unigram/{model.name}#sha256={sha256(model)}")
    assert sources["units"].endswith(f"/spm/unigram/{units.name}#sha256={sha256(units)}")
    numbers = {piece: int(number) for piece, number in map(str.split, lines(units))}
    assert Tokenizer(model, units).encode("we left") == [numbers["\u2581WE"], numbers["\u2581LEFT"]]


def test_roomreader_av_has_easy_and_hard_lists_that_follow_a_moved_folder(tmp_path, tokenizer):
    recording = tmp_path / "meetings/video/S05_P001_Ann.mp4"
    recording.parent.mkdir(parents=True)
    write_wav(tmp_path / "sound.wav", [np.random.default_rng(0).integers(-3000, 3000, 80_000)])
    write_video(recording, np.full((125, 96, 96), 90, np.uint8), tmp_path / "sound.wav")
    (tmp_path / "meetings/transcriptions_txt").mkdir()
    turns = [(300, 2300, "$Uhm we left."), (2500, 4499, "#Yes")]  # both have 50 frames
    (tmp_path / "meetings/transcriptions_txt/S05.txt").write_text(
        "".join(f"P001_Ann_Check\tP001\t\t\t{start}\t\t\t{end}\t\t\t\t{text}\n" for start, end, text in turns)
    )
    corpora = {"roomreader": {"root": "meetings", "cropped": True}}
    config = {"results": "results", "shards": 1, "corpora": corpora, "exports": tokenizer}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        plan = build(config, tables=[])
        run = snakemake(tmp_path, config, "export_av_hubert_roomreader")
        assert run.returncode == 0, run.stdout
        run_job(plan, "export_tokenizer")
        for format, split in product(("auto_avsr", "llama_avsr"), ("test", "easy", "hard")):
            run_job(plan, f"{format}_list", corpus="roomreader", split=split)
    root = tmp_path / "results/exports/roomreader"
    for split, texts in {"test": ["uhm we left", "yes"], "easy": ["uhm we left"], "hard": ["yes"]}.items():
        labels = f"labels/roomreader_{split}_transcript_lengths_seg16s"
        assert lines(root / f"av_hubert/{split}.wrd") == texts
        assert [row.split(",")[4] for row in lines(root / f"{labels}_LLM_lowercase.csv")] == texts
        assert len(lines(root / f"{labels}.csv")) == len(texts)

    shutil.move(tmp_path / "results", tmp_path / "moved")
    targets = ["roomreader_av", "export_auto_avsr", "export_llama_avsr"]
    planned = snakemake(tmp_path, config | {"results": "moved"}, *targets, "--dry-run").stdout
    assert planned.count("rule av_hubert_list:") == 3, planned
    assert "rule export_media:" not in planned and "avsr_list:" not in planned

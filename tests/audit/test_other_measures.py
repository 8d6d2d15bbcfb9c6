"""Timings, speaker trials, visemes, conditions and speaker detection are traced as word errors are."""

import json
import shutil
from contextlib import chdir
from dataclasses import replace as with_fields
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from avsrbench.config import load_config
from avsrbench.recognizers.base import Recognizer
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan
from tests.audit.edits import replace
from tests.support.lr_asd import write_random_weights
from tests.support.projects import CODES, build, guesser, write_clip, write_grid

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MEASURES = ("wer", "ver", "speaker_accuracy", "latency", "full_latency", "latency_rtf")
CONFIG = {
    "results": "results",
    "shards": 1,
    "timing_clips": 3,
    "max_faceless": 1,
    "corpora": {"grid": {"root": "grid"}, "ava": {"root": "ava", "speaker_detection": {"weights": "asd.model"}}},
    "models": {"quick": guesser(modalities=["vo"]), "slow": guesser(0.05, modalities=["vo"])},
    "conditions": {
        "dark": {"video": "low_light", "models": ["quick"]},
        "first": {"ids": ["s1/bbaf2n", "s2/bbaf2n"], "corpora": ["grid"], "models": ["quick"]},
    },
    "tables": {
        "own": {
            "rows": [{"each": "model"}],
            "columns": [
                *({"measure": name} for name in MEASURES),
                {"measure": "speed_up", "against": {"model": "slow"}},
            ],
        }
    },
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, transcribe = tmp_path_factory.mktemp("measures"), Recognizer.transcribe
    write_grid(folder / "grid", talkers=2, codes=CODES[:2])
    write_clip(folder / "ava/film.mp4")
    labels = (f"film,{n / 25},0.2,0.1,0.8,0.9,{('NOT_SPEAKING', 'SPEAKING_AUDIBLE')[n % 2]},film:1\n" for n in range(8))
    (folder / "ava/film-activespeaker.csv").write_text("".join(labels))
    write_random_weights(folder / "asd.model")
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG, sort_keys=False))
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Recognizer, "speaker_threshold", 0.5)
        patch.setattr(
            Recognizer, "transcribe", lambda *given: [with_fields(one, speaker=[1, 0]) for one in transcribe(*given)]
        )
        plan = build(CONFIG, figures=["samples"])
        for step in ("macros", "bundle", "html_report"):
            run_job(plan, step)
    return folder


def audit(command, column, table="own", row="quick"):
    return command("audit", table, "--row", row, "--column", column, "--json")[1]


def test_all_verifies_and_a_bundle_gives_the_same_tables(project, command):
    assert command("verify")[0] == 0
    assert command("rebuild", "results/bundle.zip", "--out", "review", configured=False)[0] == 0
    for name in ("own", "robustness", "speaker_detection"):
        assert Path(f"review/rebuilt/tables/{name}.md").read_text() == Path(f"results/tables/{name}.md").read_text()


def test_a_timing_is_traced_to_its_clips_and_its_device(project, command):
    sheet = json.loads(Path("results/timings/grid/quick/vo.json").read_text())
    found = audit(command, "Latency (ms)")
    assert found["agrees"] and not found["stale"]
    assert found["value"] == pytest.approx(1000 * sum(sheet["columns"]["model_seconds"]) / 3)
    text = command("audit", "own", "--row", "quick", "--column", "Speed-up")[1]
    assert all(words in text for words in ("A / B", "slowest: s", "clips 3", sheet["runs"][0]["device"], "up to date"))
    assert rf"{{value|own|quick|Speed-up}}{{\mbox{{{audit(command, 'Speed-up')['printed']}}}}}" in (
        Path("results/macros.tex").read_text()
    )


def test_trials_and_conditions_are_traced(project, command):
    text = command("audit", "own", "--row", "quick", "--column", "SpkVA")[1]
    assert "4 errors / 8 trials" in text and "speaker_threshold 0.5" in text
    assert audit(command, "First / WER", "robustness")["utterances"] == 2
    assert "low_light" in command("audit", "robustness", "--row", "quick", "--column", "Low light (seeded) / WER")[1]


def test_speaker_detection_is_traced_to_its_weights_and_labels(project, command):
    text = command("audit", "speaker_detection", "--column", "mAP")[1]
    assert all(words in text for words in ("up to date", "LR-ASD", "asd.model", "film-activespeaker.csv", "film.mp4"))
    replace("ava/film-activespeaker.csv", "NOT_SPEAKING", "SPEAKING_AUDIBLE")
    status, output = command("verify", "--all")
    assert (
        status == 1 and "film-activespeaker.csv has changed" in output and "[mAP]" in output and "own [" not in output
    )


def test_an_edited_timing_reaches_only_the_timed_cells(project, command):
    shutil.copytree("results", "before")
    replace("results/timings/grid/slow/vo.json", '"model_seconds":[', '"model_seconds":[1')
    status, output = command("verify", "--all")
    assert status == 1 and "own [quick] [Speed-up]: stored" in output and "own [slow] [Latency (ms)]: stored" in output
    assert "[WER]" not in output and "[quick] [Latency" not in output
    run_job(Plan(load_config(Path("config.yaml"))), "time", corpus="grid", model="slow", modality="vo")
    run_job(Plan(load_config(Path("config.yaml"))), "table", name="own")
    moved = command("diff", "before", "results", "--json", configured=False)[1]["moved"]
    assert {cell["column"] for cell in moved} == {"Latency (ms)", "With preprocessing (ms)", "RTF", "Speed-up"}
    assert {cause for cell in moved for cause in cell["causes"]} == {"time gave other timings from the same inputs"}


def test_an_edited_embedding_is_found(project, command):
    [path] = Path("results/hypotheses/grid/quick/vo.clean").glob("*.jsonl")
    path.write_text(path.read_text().replace('"speaker": "ADwAAA=="', '"speaker": "AAAAPA=="', 1))
    status, output = command("verify", "--all")
    assert status == 1 and "own [quick] [SpkVA]" in output


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_report_shows_each_measure_clip_by_clip(built):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        page.goto((built / "results/html_report/index.html").as_uri())
        for number, words in enumerate(["words", "visemes", "1 errors / 2 trials", " ms", " ms", " ms", " ms"]):
            page.locator("section[data-name=own] td button").nth(number).click()
            expect(page.locator("#cell")).to_be_visible()  # until then it holds the last cell's clips
            expect(page.locator("#utterances li")).to_have_count(4 if number < 3 else 3)
            expect(page.locator("#utterances li").first).to_contain_text(words)
            page.keyboard.press("Escape")
        page.locator("section[data-name=speaker_detection] td button").first.click()
        expect(page.locator("#cell")).to_be_visible()
        expect(page.locator("#utterances li")).to_contain_text("film:1")
        expect(page.locator("#trails")).to_contain_text("LR-ASD")

"""The tables of config/lipsflow.yaml, against counts and times that the test works out for itself."""

import csv
import shutil
import subprocess

import numpy as np
import pytest

from avsrbench.config import load_config, parse_config
from avsrbench.config.files import PROJECT, read_yaml
from avsrbench.decoding.hypotheses import as_row, write_hypotheses
from avsrbench.errors import UserError
from avsrbench.records import Hypothesis
from avsrbench.reporting.cells import compute
from avsrbench.reporting.formats import FORMATS, csv_text
from avsrbench.reporting.layout import files_of, lay_out, sources_of
from avsrbench.reporting.selection import Sheets
from avsrbench.reporting.tables import fill
from avsrbench.scoring.score import score_decoded
from avsrbench.scoring.sheets import Sheet
from avsrbench.workflow.plan import Plan

TABLES = ["events_benchmark", "robustness", "ablation_architecture", "ablation_steps", "ablation_loss"]
CLIPS = 48
LIPSFLOW = {"family": "lipsflow", "train": {"data": {"corpus": "grid", "ids": "train.txt"}, "preset": "compact"}}


def clips_of(corpus):
    """Twelve speakers of sentences, or single words with no speaker."""
    grid = corpus == "grid"
    shared = {"text": "pat now" if grid else "pat", "seconds": 2.0, "excluded": None, "attributes": {}}
    quality = {"method": "retinaface dlib" if grid else "sensor"}
    return [{"id": f"u{n:02}", "speaker": f"s{n % 12}" * grid, "quality": quality, **shared} for n in range(CLIPS)]


def score(folder, rows, texts, embeddings=None, **run):
    embeddings = [None] * len(rows) if embeddings is None else embeddings.tolist()
    found = zip(rows, texts, embeddings, strict=True)
    said = [{"id": row["id"], **as_row(Hypothesis(text, speaker=voice))} for row, text, voice in found]
    run = {"device": "Chip", "parameters": 45.8e6, "seconds": 1.0, "clip_seconds": 9.0, "peak_memory": 1} | run
    write_hypotheses(folder / "said.jsonl", [run], said)
    return score_decoded(rows, [folder / "said.jsonl"], False)


class World:
    """Each run says "bad", which looks like "pat", in its first clips, and "fat" in the last one."""

    def __init__(self, folder):
        self.plan = Plan(parse_config(read_yaml(PROJECT / "config/lipsflow.yaml")))
        self.sheets, self.wrong, self.milliseconds = Sheets(folder), {}, {}
        for name, corpus in self.plan.catalog.corpora.items():
            self.sheets[corpus["manifest"]] = Sheet.of_manifest(clips_of(name))
        for number, (run, source) in enumerate(self.plan.catalog.scores.items()):
            rows, traits = clips_of(run.corpus), self.plan.catalog.models[run.model]["traits"]
            self.wrong[run.model, run.condition] = 2 + number
            first = ["bad"] * (1 + number) + ["pat"] * (CLIPS - number - 2) + ["fat"]
            texts = [row["text"].replace("pat", word) for row, word in zip(rows, first, strict=True)]
            # Without the speaker loss, everyone sounds the same.
            voices = np.eye(12)[np.arange(CLIPS) % 12] if traits.get("speaker_weight") else np.ones((CLIPS, 12))
            steps = traits.get("steps", 2) if traits["family"] == "lipsflow" else None
            self.sheets[source["file"]] = score(
                folder, rows, texts, voices if steps else None, steps=steps, speaker_threshold=0.5
            )
            if "timing" in source:
                self.milliseconds[run.model] = 100 + 20 * (steps or 0)
                sheet = self.sheets[source["timing"]] = Sheet.of_manifest(rows[:8])
                seconds = self.milliseconds[run.model] / 1000 + np.resize([-0.01, 0.01], 8)
                sheet.columns |= {"model_seconds": seconds.tolist(), "preprocessing_seconds": [0.5] * 8}
                sheet.runs = [{"device": "Chip", "threads": 2}]

    def wer(self, model, condition="clean"):
        return 100 * self.wrong[model, condition] / CLIPS / (1 if model.endswith("_dvs") else 2)

    def table(self, name):
        return fill(self.plan.layout("table", name), self.sheets)

    def cells(self, name):
        return {(one["row"], one["column"]): one for one in csv.DictReader(csv_text(self.table(name)).splitlines())}

    def check(self, name, row, expected):
        cells = self.cells(name)
        assert {column: float(cells[row, column]["value"]) for column in expected} == pytest.approx(expected)
        return {column: cell for (own, column), cell in cells.items() if own == row}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("results"))


def plan_of(models, **more):
    return Plan(parse_config({"results": "r", "corpora": {"grid": {"root": "x"}}, "models": models, **more}))


def test_events_benchmark(world):
    wer = world.wer("mstp_dvs")
    expected = {"WER": wer, "Word accuracy": 100 - wer, "VER": 100 / CLIPS / 3, "Δ": wer - world.wer("lipsflow_dvs")}
    expected |= {"Latency (ms) / model": 100, "Latency (ms) / with preprocessing": 600, "RTF": 0.05}
    row = world.check("events_benchmark", "DVS-Lip / MSTP (DVS-Lip)", expected | {"Parameters (M)": 45.8})
    accuracy, error = ([float(row[name][end]) for end in ("ci_low", "ci_high")] for name in ("Word accuracy", "WER"))
    assert accuracy == pytest.approx([100 - error[1], 100 - error[0]])
    assert (row["Input"]["value"], row["VER"]["errors"], row["VER"]["words"]) == ("sensor events", "1", "144")
    row = world.check(
        "events_benchmark", "GRID / Auto-AVSR", {"Δ": world.wer("auto_avsr_grid") - world.wer("lipsflow")}
    )
    assert row["Input"]["value"] == "frames" and "single words" in row["Word accuracy"]["note"]


def test_the_caption_says_how_things_were_measured(world):
    caption = world.table("events_benchmark").caption
    said = [
        "from a sensor (DVS-Lip)",
        "simulated from video (GRID)",
        "Lee and Yook",
        "spelled out",
        "RetinaFace and dlib",
    ]
    assert all(words in caption for words in [*said, "Chip with 2 threads"])
    assert "sensor" not in world.table("ablation_loss").caption


def test_quoted_rows_hold_nothing_but_the_papers_figures(world):
    row = world.check("events_benchmark", "Quoted (DVS-Lip) / VATLM", {"WER": 26.9, "VER": 25.3, "RTF": 0.52})
    assert {cell["origin"] for cell in row.values() if cell["value"]} == {"quoted"} and not row["Δ"]["value"]
    quoted = {name for (name, _), cell in world.cells("events_benchmark").items() if cell["origin"] == "quoted"}
    assert len(quoted) == 5 and all(name.startswith("Quoted") for name in quoted)


def test_robustness(world):
    clean, dark = world.wer("lipsflow"), world.wer("lipsflow", "low_light")
    expected = {"Clean": clean, "Low light (seeded) / WER": dark, "Low light (seeded) / Δ": dark - clean}
    row = world.check("robustness", "GRID / LipsFlow (GRID)", expected)
    assert row["Input"]["value"] == "simulated events" and row["Low light (seeded) / Δ"]["resampled"] == "speakers"
    table = world.table("robustness")
    assert [labels[0] for labels in table.rows] == ["GRID"] * 3 and "seeded degradations" in " ".join(table.notes)


def test_a_list_of_clips_is_not_called_seeded():
    plan = plan_of({"m": LIPSFLOW}, conditions={"dark": {"ids": "dark.txt", "label": "Night"}})
    layout = plan.layout("table", "robustness")
    assert ["Night", "WER"] in layout["columns"] and "Night: the clips of the config's list" in layout["notes"][-1]


def test_ablation_architecture(world):
    table = world.table("ablation_architecture")
    names = ["rgb_ar", "concat_ar", "fused_ar", "fused_diffusion", "fused_flow", "lipsflow"]
    inputs = ["frames", *["frames and simulated events"] * 4, "simulated events"]
    assert [(row[0].value, row[1].value) for row in table.cells] == list(zip(names, inputs, strict=True))
    assert [row[3].value for row in table.cells] == pytest.approx(
        [world.wer(n) - world.wer("fused_flow") for n in names]
    )


def test_ablation_steps(world):
    assert [row[0].value for row in world.table("ablation_steps").cells] == [1, 2, 4, 10, 50]
    change = world.wer("lipsflow_10_steps") - world.wer("lipsflow")
    row = world.check("ablation_steps", "GRID / LipsFlow, 10 steps", {"Speed-up": 1100 / 300, "Δ": change, "RTF": 0.15})
    # Paired: both are slow on the same clips.
    assert 1110 / 310 <= float(row["Speed-up"]["ci_low"]) < float(row["Speed-up"]["ci_high"]) <= 1090 / 290
    assert not world.check("ablation_steps", "GRID / Diffusion variant", {"Speed-up": 1})["Speed-up"]["ci_low"]


def test_there_is_no_speed_up_across_devices(world):
    spec = world.plan.layout("table", "ablation_steps")["cells"][0][-1]
    sheets, file = Sheets(world.sheets.results), sources_of(spec)[0]["file"]
    sheets |= world.sheets | {file: Sheet(world.sheets[file].columns, {}, [{"device": "Other"}])}
    assert compute(spec, sheets).note == "the two were timed on different devices"


def test_ablation_loss(world):
    names = ["ce_only", "flow_only", "with_speaker", "full_loss", "two_stages", "lipsflow"]
    assert [row[0].value for row in world.table("ablation_loss").cells] == names
    expected = {"SpkVA": 50, "Δ SpkVA": -50, "Δ WER": world.wer("flow_only") - world.wer("full_loss")}
    row = world.check("ablation_loss", "GRID / OT-CFM / Single stage", expected)
    assert (row["SpkVA"]["errors"], row["SpkVA"]["words"], row["Δ SpkVA"]["excludes_zero"]) == ("48", "96", "True")


@pytest.mark.parametrize(
    ("speakers", "embeddings", "threshold", "reason"),
    [
        ("aabb", None, 0.5, "no speaker embedding"),
        ([""] * 4, np.eye(4), 0.5, "no speaker ids"),
        ("aaaa", np.eye(4), 0.5, "one speaker"),
        ("aabb", np.eye(4), None, "no speaker threshold"),
    ],
)
def test_without_trials_speaker_accuracy_is_a_dash(tmp_path, speakers, embeddings, threshold, reason):
    rows = [row | {"speaker": name} for row, name in zip(clips_of("grid"), speakers, strict=False)]
    score(tmp_path, rows, ["pat"] * 4, embeddings, speaker_threshold=threshold).write(tmp_path / "s.json")
    source = {"file": "s.json", "corpus": "grid", "origin": "measured"}
    cell = compute({"measure": "speaker_accuracy", "sources": [source], "where": {}}, Sheets(tmp_path))
    assert cell.value is None and reason in cell.note


def test_trials_do_not_depend_on_the_order_of_the_clips(tmp_path):
    rows, voices = clips_of("grid"), np.random.default_rng(0).standard_normal((CLIPS, 3))
    forwards, backwards = (score(tmp_path, rows[::n], [""] * CLIPS, voices[::n], speaker_threshold=0) for n in (1, -1))
    assert forwards.columns["trial_errors"] == backwards.columns["trial_errors"][::-1]


def test_published_compares_only_on_the_papers_corpus(world):
    wer = world.wer("lipsflow_dvs")
    world.check(
        "published", "LipsFlow 1 / LipsFlow / WER", {"Published": 22.3, "This run": wer, "Difference": wer - 22.3}
    )
    assert not world.check("published", "LipsFlow 4 / 4 steps / Speed-up", {"Published": 17.1})["This run"]["value"]


def test_the_caption_names_the_active_speaker_and_a_note_counts_the_guesses(tmp_path):
    talkers = ["active speaker", "only face", "no active speaker", "no sound"]
    rows = [
        row | {"quality": {"method": "mesh", "talker": one}}
        for row, one in zip(clips_of("grid"), talkers, strict=False)
    ]
    layout, sheets = plan_of({"m": LIPSFLOW}).layout("table", "overview"), Sheets(tmp_path)
    sheets[files_of(layout)[0]] = score(tmp_path, rows, ["pat"] * 4)
    table = fill(layout, sheets)
    assert "face mesh, following the active speaker" in table.caption and "up to 2 clips with no" in table.notes[-1]


def test_speaker_detection(tmp_path):
    plan = Plan(
        parse_config(
            {"results": "r", "corpora": {"ava": {"root": "x", "speaker_detection": True}, "grid": {"root": "y"}}}
        )
    )
    layout, sheets = plan.layout("table", "speaker_detection"), Sheets(tmp_path)
    [file] = files_of(layout)
    tracks = {"id": [*"abc"], "speaker": ["film"] * 3, "excluded": [None, None, "its film is missing"]}
    sheets[file] = Sheet(tracks | {"scores": [[0.9, 0.8], [0.7, 0.1], []], "speaking": [[1, 0], [1, 0], [1, 1]]}, {})
    [cells] = fill(layout, sheets).cells
    assert [cell.value for cell in cells] == pytest.approx([100 * (1 + 2 / 3) / 2, 2, 4, 2]) and cells[0].excluded == 1


@pytest.mark.parametrize(
    ("models", "filled"),
    [
        ({"a": {"family": "auto_avsr", "checkpoint": "x"}}, []),
        ({"a": LIPSFLOW}, ["events_benchmark"]),
        (
            {"a": LIPSFLOW, "b": {"family": "lipsflow", "trained_as": "a", "steps": 3}},
            ["events_benchmark", "ablation_steps"],
        ),
        (
            {"a": LIPSFLOW, "b": LIPSFLOW | {"train": LIPSFLOW["train"] | {"augment": False}}},
            ["events_benchmark", "ablation_loss"],
        ),
    ],
)
def test_a_config_fills_the_tables_that_its_models_are_about_whatever_their_names(models, filled):
    assert [name for name in plan_of(models).fillable("table") if name in TABLES] == filled


def test_a_row_is_compared_with_the_model_most_like_it():
    small = LIPSFLOW | {"train": LIPSFLOW["train"] | {"preset": "small"}}
    plan = plan_of(
        {"big": LIPSFLOW, "small": small, "quick": {"family": "lipsflow", "trained_as": "small", "steps": 1}}
    )
    changes = [row[2] for row in plan.layout("table", "ablation_steps")["cells"]]
    pairs = [[source["model"] for source in sources_of(spec)] for spec in changes]
    assert pairs == [["quick", "small"], ["big", "big"], ["small", "small"]]


def test_a_row_is_compared_with_the_model_that_has_its_weights():
    other = LIPSFLOW | {"train": LIPSFLOW["train"] | {"data": {"format": "grid", "root": "elsewhere"}}}
    plan = plan_of({"first": LIPSFLOW, "other": other, "quick": {"trained_as": "other", "steps": 1}})
    layout = plan.layout("table", "ablation_steps")
    assert [source["model"] for source in sources_of(layout["cells"][0][2])] == ["quick", "other"]
    assert layout["notes"][-1].endswith("other is taken, and not first.")


def test_a_choice_among_models_that_fit_a_row_is_noted():
    def trained(**settings):
        return LIPSFLOW | {"train": LIPSFLOW["train"] | {"stages": 1, "augment": False, "decoder": "direct"} | settings}

    plain = {"speaker_weight": 0, "sentence_weight": 0}
    models = {"all_losses": trained(), "ce": trained(**plain), "ce_again": trained(**plain, seed=1)}
    layout = plan_of(models).layout("table", "ablation_loss")
    assert [source["model"] for source in sources_of(layout["cells"][0][1])] == ["ce"]
    assert layout["notes"][-1] == "Where several models fit a row or a comparison, ce is taken, and not ce_again."


@pytest.mark.parametrize(
    ("config", "full_loss"),
    [("lipsflow", ["full_loss", "two_stages", "lipsflow"]), ("config", ["lipsflow_tiny", "two_stages", "augmented"])],
)
def test_the_shipped_configs_give_each_ablation_its_own_model(config, full_loss):
    plan = Plan(load_config(PROJECT / "config" / f"{config}.yaml"))
    events_only = "lipsflow" if config == "lipsflow" else "lipsflow_tiny"
    intended = {
        "ablation_architecture": ["rgb_ar", "concat_ar", "fused_ar", "fused_diffusion", "fused_flow", events_only],
        "ablation_loss": ["ce_only", "flow_only", "with_speaker", *full_loss],
    }
    for name, models in intended.items():
        layout = plan.layout("table", name)
        assert [sources_of(row[0])[0]["model"] for row in layout["cells"]] == models
        assert "several models" not in str(layout["notes"])


def test_a_speed_up_needs_something_to_be_against(world):
    table = {"rows": [{"model": "lipsflow"}], "columns": [{"measure": "speed_up"}], "every_model": True}
    with pytest.raises(UserError, match="is `against`"):
        lay_out("own", table, world.plan.catalog)
    [[spec]] = lay_out("own", table | {"select": {"against": {"model": "mstp_grid"}}}, world.plan.catalog)["cells"]
    assert compute(spec, world.sheets).value == pytest.approx(100 / 140)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(world, tmp_path):
    for name in TABLES:
        (tmp_path / f"{name}.tex").write_text(FORMATS[".tex"](world.table(name)), encoding="utf-8")
    inputs = "".join(rf"\input{{{name}}}" for name in TABLES)
    opening = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\usepackage[margin=2cm]{geometry}"
    (tmp_path / "paper.tex").write_text(rf"{opening}\begin{{document}}{inputs}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0 and "Float too large" not in done.stdout, done.stdout[-1500:]

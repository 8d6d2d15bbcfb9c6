"""Every built-in table, against counts that the test works out for itself."""

import csv
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest
from markdown_it import MarkdownIt

from avsrbench.config import parse_config
from avsrbench.decoding.hypotheses import write_hypotheses
from avsrbench.errors import UserError
from avsrbench.manifests import write_manifest
from avsrbench.reporting.selection import Selection, Sheets
from avsrbench.reporting.tables import fill
from avsrbench.scoring.score import score_decoded
from avsrbench.scoring.sheets import Sheet
from avsrbench.workflow.__main__ import run_job
from avsrbench.workflow.plan import Plan

MODALITIES = ("vo", "ao", "av")
MODELS = {"auto_avsr": "A", "other": "=B <script>&%_|#{x}\\ 日本"}
TIMIT = [
    {"group": group, "angle": angle, "matched": matched}
    | ({"matched_with": "u0"} if matched and group == "volunteer" else {})
    for (group, matched), angle in product([("lipspeaker", True), ("volunteer", True), ("volunteer", False)], (0, 30))
]
ATTRIBUTES = {
    **{name: [{}] for name in ("lrs2", "lrs3", "grid", "roomreader")},
    "lombard_grid": [{"angle": 0}, {"angle": 90}],
    "tcd_timit": TIMIT,
}
TITLES = ["LRS2", "LRS3", "GRID", "RoomReader", "Lombard GRID", "TCD-TIMIT"]
OWN_TABLE = {
    "select": {"corpus": ["lrs2", "lrs3"], "modality": "vo"},
    "rows": [{"each": "model"}],
    "columns": [{"measure": name} for name in ("wer", "substitutions", "deletions", "insertions", "cer")],
}


class World:
    """Utterances of distinct words, each hypothesis having a known number of them replaced or cut off."""

    def __init__(self, results):
        models = {
            name: {"family": "command", "command": ["x"], "label": label, "training_hours": 1759}
            for name, label in MODELS.items()
        }
        config = {"results": str(results), "corpora": {name: {"root": "x"} for name in ATTRIBUTES}, "models": models}
        conditions = {"white": {"noise": "white", "snr": [0, 10]}, "frozen": {"video": "frozen"}}
        conditions = {name: condition | {"corpora": ["grid"]} for name, condition in conditions.items()}
        self.plan = Plan(parse_config(config | {"conditions": conditions, "tables": {"own": OWN_TABLE}}))
        self.random = np.random.default_rng(0)
        self.rows = {name: [self._utterance(name, number) for number in range(60)] for name in ATTRIBUTES}
        self.edits = {}
        for name, rows in self.rows.items():
            self.plan.paths.manifest(name).parent.mkdir(parents=True, exist_ok=True)
            write_manifest(self.plan.paths.manifest(name), name, rows)
        for run, source in self.plan.catalog.scores.items():
            if source["file"] == self.plan.paths.name(self.plan.paths.scores(*run)):
                self._score(run, results / source["file"])

    def _utterance(self, corpus, number):
        attributes = ATTRIBUTES[corpus][number % len(ATTRIBUTES[corpus])]
        return {
            "id": f"u{number}",
            "speaker": f"L{number % 3}" if attributes.get("group") == "lipspeaker" else f"s{number // 5}",
            "text": " ".join("abcdefghi"[: self.random.integers(3, 10)]),
            "attributes": attributes,
            "seconds": [2.0, 1.999, 0.4, 7.5][number % 4],
            "quality": {"method": "no face" if number == 7 else "mesh"},
            "excluded": "it is empty" if number == 11 else None,
        }

    def _score(self, run, path):
        hypotheses = []
        for row in self.scored(run.corpus):
            words = row["text"].split()
            replaced, cut = self.random.integers(0, 3 if run.modality == "ao" else 2), self.random.integers(0, 2)
            self.edits[*run, row["id"]] = int(replaced), int(cut)
            text = " ".join(["x"] * replaced + words[replaced : len(words) - cut])
            hypotheses.append({"id": row["id"], "text": text, "truncated": row["id"] == "u3"})
        runs = [{"device": "Chip", "parameters": 2.5e8, "seconds": 3.0, "clip_seconds": 60.0, "peak_memory": 4e9}]
        path.parent.mkdir(parents=True, exist_ok=True)
        write_hypotheses(path, runs, hypotheses)
        score_decoded(self.rows[run.corpus], [path], False).write(path)

    def scored(self, corpus, keep=lambda row: True, **wanted):
        rows = (row for row in self.rows[corpus] if not row["excluded"] and keep(row))
        return [row for row in rows if wanted.items() <= row["attributes"].items()]

    def wer(self, corpus, modality, condition="clean", **filters):
        rows = self.scored(corpus, **filters)
        errors = sum(sum(self.edits[corpus, "auto_avsr", modality, condition, row["id"]]) for row in rows)
        return 100 * errors / sum(len(row["text"].split()) for row in rows)

    def cells(self, name, kind="table"):
        run_job(self.plan, kind, name=name)
        with getattr(self.plan.paths, kind)(name)[0].open(encoding="utf-8") as file:
            return {(cell["row"], cell["column"]): cell for cell in csv.DictReader(file)}

    def check(self, name, expected, kind="table"):
        cells = self.cells(name, kind)
        assert {place: float(cells[place]["value"]) for place in expected} == pytest.approx(expected)
        return cells


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("results"))


def test_overview(world):
    places = product(MODALITIES, zip(ATTRIBUTES, TITLES, strict=True))
    cells = world.check("overview", {(f"A / {m.upper()}", title): world.wer(name, m) for m, (name, title) in places})
    cell = cells["A / VO", "GRID"]
    assert len(cells) == 36
    assert (cell["utterances"], cell["excluded"], cell["faceless"], cell["origin"]) == ("59", "1", "1", "measured")
    assert float(cell["ci_low"]) < 100 * int(cell["errors"]) / int(cell["words"]) < float(cell["ci_high"])


def test_datasets(world):
    hours = sum(row["seconds"] for row in world.scored("grid")) / 3600
    world.check("datasets", {("GRID", "Hours"): hours, ("GRID", "Utterances"): 59, ("GRID", "Speakers"): 12})


def test_lrs(world):
    world.check("lrs", {("A", f"{c} / {m}".upper()): world.wer(c, m) for c, m in product(("lrs2", "lrs3"), MODALITIES)})


@pytest.mark.parametrize(("name", "corpus"), [("grid",) * 2, ("lombard", "lombard_grid"), ("roomreader",) * 2])
def test_tables_of_fusion(world, name, corpus):
    gain = {("A", "Δ (AO\N{MINUS SIGN}AV)"): world.wer(corpus, "ao") - world.wer(corpus, "av")}
    [cell] = map(world.check(name, {("A", m.upper()): world.wer(corpus, m) for m in MODALITIES} | gain).get, gain)
    assert cell["excludes_zero"] == str(float(cell["ci_low"]) > 0)
    assert cell["utterances"] == "59"


def test_grid_errors(world):
    cells = world.cells("grid_errors")
    shown = [row.removeprefix("A / ") for row, column in cells if row.startswith("A / ") and column == "Reference"]
    texts = {row["id"]: row["text"] for row in world.rows["grid"]}
    assert len(shown) == 4
    for id in shown:
        edits = {column: world.edits["grid", "auto_avsr", column.lower(), "clean", id] for column in ("AO", "VO")}
        assert cells[f"A / {id}", "Reference"]["value"] == texts[id] and any(map(sum, edits.values()))
        assert all(cells[f"A / {id}", column]["value"].count("x") == edits[column][0] for column in edits)


def test_lombard_angle(world):
    places = product(MODALITIES, (0, 90))
    world.check(
        "lombard_angle", {("A", f"{m.upper()} / {a}°"): world.wer("lombard_grid", m, angle=a) for m, a in places}
    )


def test_angle(world):
    expected = {}
    for modality, group in product(MODALITIES, ("lipspeaker", "volunteer")):
        front, side = (world.wer("tcd_timit", modality, group=group, angle=angle) for angle in (0, 30))
        for label, value in {"0°": front, "30°": side, "Δ": abs(front - side)}.items():
            expected[f"A / {modality.upper()}", f"{group.capitalize()}s / {label}"] = value
    cells = world.check("angle", expected)
    few, many = (cells["A / VO", f"{group} / Δ"] for group in ("Lipspeakers", "Volunteers"))
    assert (few["resampled"], few["excludes_zero"], many["resampled"]) == ("utterances", "", "speakers")
    assert "\N{DAGGER} over utterances" in world.plan.paths.table("angle")[1].read_text()


def test_articulation(world):
    groups = {"LS": {"group": "lipspeaker"}, "V": {"group": "volunteer"}, "MV": {"group": "volunteer", "matched": True}}
    values = {label: world.wer("tcd_timit", "vo", **wanted) for label, wanted in groups.items()}
    values["Δ (LS\N{MINUS SIGN}MV)"] = values["LS"] - values["MV"]
    world.check("articulation", {("A / VO", label): value for label, value in values.items()})
    assert len(world.cells("matched_pairs")) == 20


def test_a_misspelt_field_of_a_list_is_named(world):
    layout = world.plan.layout("table", "matched_pairs") | {"list": {"speeker": "Who"}}
    with pytest.raises(UserError, match=r"unknown field 'speeker'. Did you mean 'speaker'"):
        fill(layout, Sheets(world.plan.paths.results))


def test_exactly_two_seconds_is_easy(world):
    easy = world.wer("roomreader", "av", keep=lambda row: row["seconds"] in (2.0, 7.5))
    hard = world.wer("roomreader", "av", keep=lambda row: row["seconds"] in (1.999, 0.4))
    world.check("easy_hard", {("A", "Easy (≥ 2 s) / AV"): easy, ("A", "Hard (< 2 s) / AV"): hard})


def test_scaling_pools_counts(world):
    expected = {(title, "A"): world.wer(name, "vo") for name, title in zip(ATTRIBUTES, TITLES, strict=True)}
    assert (
        world.check("scaling", expected | {("Training hours", "A"): 1759})["Training hours", "A"]["origin"] == "quoted"
    )


def test_resources(world):
    expected = {"Parameters (M)": 250, "Peak memory (GB)": 4, "RTF": 0.05}
    assert (
        world.check("resources", {("A / AO", k): v for k, v in expected.items()})["A / AO", "Device"]["value"] == "Chip"
    )


def test_coverage_and_exclusions(world):
    expected = {"Expected": 60, "Scored": 59, "Excluded": 1, "Faceless": 1, "Truncated": 1, "Empty references": 0}
    world.check("coverage", {("GRID / A / VO", column): value for column, value in expected.items()})
    assert world.cells("exclusions")["GRID / u11", "Reason"]["value"] == "it is empty"


def test_fusion_probes(world):
    change = world.wer("grid", "av", "frozen") - world.wer("grid", "av")
    expected = {"AV / Δ": change, "VO / Disturbed": world.wer("grid", "vo", "frozen"), "AO": world.wer("grid", "ao")}
    world.check("fusion_probes", {("A / Frozen", column): value for column, value in expected.items()})


def test_a_difference_pools_only_the_corpora_of_both_sides(world):
    column = {"modality": "vo", "difference": [{"condition": "frozen"}, {}]}
    given = world.plan.config.given | {"tables": {"own": {"rows": [{"each": "model"}], "columns": [column]}}}
    [[spec], _] = Plan(parse_config(given)).layout("table", "own")["cells"]
    assert [[source["corpus"] for source in side["sources"]] for side in spec["difference"]] == [["grid"], ["grid"]]


@pytest.mark.parametrize(
    ("wanted", "passing"), [("01", ["01", 1]), (30, [30, "30"]), (True, [True, "Yes"]), ({"from": 2}, [30, "30"])]
)
def test_filters_take_values_as_a_spreadsheet_gives_them(wanted, passing):
    values = ["01", "1", 1, 30, "30", "Yes", None] if wanted is not True else [True, "Yes", "no", None]
    sheet = Sheet({"id": values, "excluded": [None] * len(values)}, {"it": values})
    assert Selection({"file": sheet}, [{"file": "file", "corpus": "c"}], {"it": wanted})["id"].tolist() == passing


def test_published_never_stands_in_for_a_measurement(world):
    row, measured = "AVSRBench II / Auto-AVSR / LRS3 VO", world.wer("lrs3", "vo")
    cells = world.check(
        "published", {(row, "Published"): 19.1, (row, "This run"): measured, (row, "Difference"): measured - 19.1}
    )
    absent = cells["AVSRBench II / AV-HuBERT / LRS3 VO", "This run"]
    assert (cells[row, "Published"]["origin"], absent["value"]) == ("quoted", "")
    assert "no model named av_hubert" in absent["note"] and "language model" in cells[row, "Note"]["value"]


def test_a_table_of_the_users_own(world):
    rows = [(corpus, row) for corpus in ("lrs2", "lrs3") for row in world.scored(corpus)]
    replaced, cut = np.sum([world.edits[corpus, "auto_avsr", "vo", "clean", row["id"]] for corpus, row in rows], axis=0)
    words, characters = sum(len(row["text"].split()) for _, row in rows), sum(len(row["text"]) for _, row in rows)
    expected = {"WER": replaced + cut, "Substitutions": replaced, "Deletions": cut, "Insertions": 0}
    expected = {("A", column): 100 * count / words for column, count in expected.items()}
    world.check("own", expected | {("A", "CER"): 100 * (replaced + 2 * cut) / characters})


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_points_of_figures(world):
    two_seconds = world.wer("roomreader", "vo", keep=lambda row: row["seconds"] == 2)
    world.check("duration_wer", {("2\N{EN DASH}3", "A / VO"): two_seconds}, "figure")
    noisy = {
        ("white / 0 dB", "A / AO"): world.wer("grid", "ao", "white_0dB"),
        ("white / 0 dB", "A / VO"): world.wer("grid", "vo"),
    }
    world.check("noise", noisy, "figure")
    assert [path.read_bytes()[:4] for path in world.plan.paths.figure("noise")[1:]] == [b"%PDF", b"\x89PNG"]


def test_text_stays_text_in_csv_and_markdown(world):
    assert (f"'{MODELS['other']}", "VO") in world.cells("grid")
    page = MarkdownIt().enable("table").render(world.plan.paths.table("grid")[1].read_text(encoding="utf-8"))
    assert "=B &lt;script&gt;&amp;%_|#{x}\\ 日本</td>" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_alone_and_inside_a_paper(world, tmp_path):
    names = world.plan.fillable("table")
    for name in names:
        world.cells(name)
        shutil.copy(world.plan.paths.table(name)[2], tmp_path)
    inputs = "".join(rf"\input{{{name}}}\clearpage " for name in names)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx,longtable}}\begin{{document}}{inputs}\end{{document}}"
    )
    for name in ("paper", "angle", "published"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
        assert done.returncode == 0 and "Float too large" not in done.stdout, done.stdout[-1500:]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([{"modality": "vo", "measure": "wre"}], "unknown measure 'wre'"),
        ([{"modality": "vo"}] * 2, "have the same label"),
        ([{"corpus": "grid"}], "names no modality"),
        ([{"modality": "vo", "corpus": "gird"}], "tables.own: unknown corpus 'gird'"),
        ([{"modality": "vo", "difference": [{"difference": [{}, {}]}, {}]}], "cannot hold another"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(world, columns, message):
    given = world.plan.config.given | {"tables": {"own": {"rows": [{"each": "model"}], "columns": columns}}}
    with pytest.raises(UserError, match=message):
        Plan(parse_config(given)).layout("table", "own")

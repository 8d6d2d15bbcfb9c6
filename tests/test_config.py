import re

import pytest
import yaml

from avsrbench.config import load_config, parse_config
from avsrbench.config.files import PROJECT, built_in, schema
from avsrbench.errors import UserError
from avsrbench.reporting.layout import sources_of
from avsrbench.schema import validate
from avsrbench.workflow.plan import Plan

WHISPER = "{family: whisper, checkpoint: w}"
LIPSFLOW_TABLES = {"events_benchmark", "robustness", "ablation_architecture", "ablation_steps", "ablation_loss"}


def models_in(plan, tables):
    cells = (spec for name in tables for row in plan.layout("table", name)["cells"] for spec in row)
    return {source["model"] for spec in cells for source in sources_of(spec) if "model" in source}


@pytest.mark.parametrize("name", ["config", "grid_talker", "lipsflow", "lipsflow_talker", "paper"])
def test_the_shipped_configs_lay_out_their_tables(name):
    assert "grid" in Plan(load_config(PROJECT / f"config/{name}.yaml")).fillable("table")


def test_the_built_in_declarations_follow_the_schema():
    tables = load_config().tables
    validate({"results": "r", "tables": tables, "figures": built_in("figures")}, schema(), "")
    assert {"overview", "grid", "grid_errors", "published", "coverage"} <= tables.keys()


def test_the_demo_fills_all_but_what_needs_many_trainings_or_published_weights():
    plan, by_name = Plan(load_config()), ["ablation_architecture", "ablation_loss"]
    assert plan.fillable("table") == [
        name for name in plan.config.tables if name not in (*by_name, "speaker_detection")
    ]
    assert plan.fillable("figure") == list(plan.config.figures)
    assert models_in(plan, plan.fillable("table")) == {
        n for n, m in plan.catalog.models.items() if not m.get("by_name")
    }
    for name in by_name:
        cells = plan.layout("table", name)["cells"]
        assert len(cells) == 6 and all(sources_of(spec) for row in cells for spec in row)


def test_lipsflows_config_fills_its_five_tables_with_all_its_models():
    plan = Plan(load_config(PROJECT / "config/lipsflow.yaml"))
    assert set(plan.fillable("table")) >= LIPSFLOW_TABLES
    assert models_in(plan, LIPSFLOW_TABLES) == set(plan.config.models)


def test_the_paper_trains_nothing_and_gains_lipsflow_with_a_checkpoint():
    text = (PROJECT / "config/paper.yaml").read_text()
    without, given = (Plan(parse_config(yaml.safe_load(one))) for one in (text, re.sub(r"(?m)^#(?=  |\w)", "", text)))
    assert not without.config.training_corpora and not given.config.training_corpora
    assert not LIPSFLOW_TABLES & set(without.fillable("table")) and "events_benchmark" in given.fillable("table")
    assert ["LipsFlow"] in given.layout("table", "grid")["rows"] and given.config.events["model"] == "lipsflow"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: {}", "unknown key 'modles'. Did you mean 'models'"),
        ("corpora: {grid: {rot: x}}", "corpora.grid: unknown key 'rot'. Did you mean 'root'"),
        ("corpora: {grid: {root: x, sample: many}}", "corpora.grid.sample: 'many' is not of type"),
        ("max_faceless: 1e-2", "max_faceless: YAML reads '1e-2' as text"),
        ("corpora: {grid: {}}", "name either a `root`"),
        ("corpora: {grid: {root: x, generate: {}}}", "name either a `root`"),
        ("corpora: {ours: {root: x}}", "add `format: folder`"),
        ("corpora: {lrs2: {root: x, download: true}}", "no open download"),
        ("corpora: {../up: {format: folder, root: x}}", "is not a name of letters"),
        ("models: {m: {famly: whisper}}", "name its `family`. It has 'famly'"),
        ("models: {m: {family: wisper}}", "models.m: unknown model family 'wisper'. Did you mean 'whisper'"),
        ("models: {m: {family: whisper, checkpont: w}}", "Did you mean 'checkpoint'"),
        ("models: {m: {family: whisper, checkpoint: w, beam: 0}}", "models.m.beam: 0 is less than"),
        ("models: {m: {family: whisper, checkpoint: {vo: w}}}", "has the modalities ao, not 'vo'"),
        ("models: {m: {family: whisper, checkpoint: w, corpora: [grid]}}", "unknown corpus 'grid'"),
        ("models: {m: {family: auto_avsr, train: {data: {corpus: grid}}}}", "unknown corpus 'grid'"),
        ("conditions: {w: {noise: white, snr: [0]}, w_0dB: {video: frozen}}", "has the name w_0dB already"),
        ("tables: {t: {rows: [{where: {day: [2024-05-01]}}], columns: [{}]}}", "as a date. Put it in quotes"),
        ("conditions: {loud: {noise: white}}", "'snr' is a dependency of 'noise'"),
        ("conditions: {late: {video: frozen, seconds: 1}}", "`seconds` belongs to `video: delayed`"),
        ("tables: {t: {rows: [{eech: model}], columns: [{}]}}", "Did you mean 'each'"),
        (f"models:\n  m: {WHISPER}\n  m: {WHISPER}", "line 4 is not valid YAML: 'm' is there twice"),
        ("models:\n\tm: 1", "line 3 is not valid YAML.*a tab or a no-break space"),
        ("imports: [{model: m, modality: vo, corpus: lsr2, hypotheses: h}]", "Did you mean 'lrs2'"),
        ("imports: [{model: m, modality: vo, corpus: TCD-TIMIT, hypotheses: h}]", "Did you mean 'tcd_timit'"),
        ("results_of: 2024-13-01", "is not valid YAML: month must be"),
        ("imports: [&a {model: m, modality: vo, corpus: c, hypotheses: h}, *a]", "has vo results on c already"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(f"results: r\n{text}")
    with pytest.raises(UserError, match=message):
        load_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("corpus", ["lrs2", "lrw", "grid2", "lrs3_val", "wildvsr"])
def test_an_import_may_bring_a_corpus_of_its_own(corpus):
    entry = {"model": "m", "modality": "vo", "corpus": corpus, "hypotheses": "h"}
    assert [run.corpus for run in parse_config({"results": "r", "imports": [entry]}).imports] == [corpus]


def test_results_is_required():
    with pytest.raises(UserError, match="'results' is a required property"):
        parse_config({"corpora": {}})


def test_a_config_saved_on_windows_is_the_same(tmp_path):
    text = (PROJECT / "config/grid_talker.yaml").read_text()
    (tmp_path / "config.yaml").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert load_config(tmp_path / "config.yaml") == parse_config(yaml.safe_load(text))


def test_trainings_share_crops_only_if_they_share_their_data():
    roots = {"a": "one/data", "b": "one/data", "c": "other/data"}
    models = {n: {"family": "auto_avsr", "train": {"data": {"format": "grid", "root": r}}} for n, r in roots.items()}
    config = parse_config({"results": "r", "models": models})
    assert {n: str(config.corpus(m.training_corpus).corpus.root) for n, m in config.models.items()} == roots
    assert len(config.training_corpora) == 2


def test_an_option_may_differ_by_modality():
    model = {"family": "auto_avsr", "checkpoint": {"vo": "v.pth", "av": "av.pth"}, "beam": {"av": 3}}
    variants = parse_config({"results": "r", "models": {"m": model}}).models["m"].variants
    found = {modality: (one.sources["checkpoint"], one.settings.get("beam") == 3) for modality, one in variants.items()}
    assert found == {"vo": ("v.pth", False), "av": ("av.pth", True)}

"""From hypotheses to counts, tables and figures."""

from dataclasses import dataclass
from pathlib import Path

from avsrbench.collector import collector_paused
from avsrbench.errors import UserError
from avsrbench.manifests import read_manifest
from avsrbench.provenance import Draft, Recipe, sha256, source_hash, stamp
from avsrbench.reporting.catalog import Run
from avsrbench.reporting.layout import files_of
from avsrbench.workflow.steps.base import Step

_SCORING_CODE = (
    "trials.py",
    "decoding/hypotheses.py",
    *(f"scoring/{name}.py" for name in ("text", "counts", "visemes", "files", "score", "sheets")),
)
_TABLE_CODE = (
    *(f"scoring/{name}.py" for name in ("intervals", "detection", "sheets")),
    *(f"reporting/{name}.py" for name in ("selection", "filters", "measures", "cells", "tables", "formats")),
)


@dataclass
class Score(Step):
    corpus: str
    model: str
    modality: str
    condition: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._run = Run(self.corpus, self.model, self.modality, self.condition)
        self._import = self.config.imports.get(self._run, {})
        self._imported = {
            key: Path(self._import[key]).expanduser() for key in ("hypotheses", "references") if key in self._import
        }
        # An import with a file of references stands on its own.
        self._has_manifest = self.corpus in self.plan.transcribed() and "references" not in self._imported
        self._manifest = self.paths.manifest(self.plan.corpus_under(self._run))

    def recipe(self) -> Recipe:
        if missing := [path for path in self._imported.values() if not path.is_file()]:
            raise UserError(f"imports: {missing[0]} is not a file.")
        settings = {**self._run._asdict(), "spell_digits": self.plan.spells_digits(self.corpus)}
        return Recipe(
            "score",
            source_hash(*_SCORING_CODE),
            settings | ({"layout": self._import.get("layout", "auto")} if self._import else {}),
            [*[self._manifest] * self._has_manifest, *self._hypotheses()],
            [self.paths.scores(*self._run)],
            raw_stamp={key: (path.name, stamp(path)) for key, path in self._imported.items()},
        )

    @collector_paused()
    def run(self, draft: Draft) -> None:
        from avsrbench.scoring.files import read_transcripts
        from avsrbench.scoring.score import score_decoded, score_imported

        manifest = read_manifest(self._manifest) if self._has_manifest else None
        spell_digits = self.plan.spells_digits(self.corpus)
        if not self._import:
            score_decoded(manifest or [], self._hypotheses(), spell_digits).write(draft.path)
            return
        path = self._imported["hypotheses"]
        found = read_transcripts(path, self._imported.get("references"), self._import.get("layout", "auto"))
        score_imported(path, found, spell_digits, manifest, self._unused_ids()).write(draft.path)
        draft.sources = {str(path): sha256(path) for path in self._imported.values()}
        draft.facts = {key: str(path) for key, path in self._imported.items()}

    def _hypotheses(self) -> list[Path]:
        shards = [] if self._import else self.plan.shard_names(self.corpus)
        return [self.paths.hypotheses(*self.plan.decoded_as(self._run), shard) for shard in shards]

    def _unused_ids(self) -> list[str]:
        """An imported file may cover the whole of a corpus that the config takes a part of."""
        entry = self.config.corpora[self.corpus] if self._has_manifest else None
        return [item.id for item in entry.whole.utterances()] if entry and entry.whole != entry.corpus else []


@dataclass
class Table(Step):
    name: str

    def recipe(self) -> Recipe:
        layout = self.plan.layout("table", self.name)
        inputs = [self.paths.results / file for file in files_of(layout)]
        return Recipe("table", source_hash(*_TABLE_CODE), layout, inputs, self.paths.table(self.name))

    def run(self, draft: Draft) -> None:
        from avsrbench.reporting.formats import FORMATS
        from avsrbench.reporting.selection import Sheets
        from avsrbench.reporting.tables import fill

        table = fill(self.plan.layout("table", self.name), Sheets(self.paths.results))
        for path in draft.paths:
            path.write_text(FORMATS[path.suffix](table), encoding="utf-8")


@dataclass
class Figure(Step):
    name: str

    def recipe(self) -> Recipe:
        layout = self.plan.layout("figure", self.name)
        code = source_hash(*_TABLE_CODE, "reporting/figures.py", "reporting/samples.py")
        inputs = [self.paths.results / file for file in files_of(layout)]
        return Recipe("figure", code, layout, inputs, self.paths.figure(self.name))

    def run(self, draft: Draft) -> None:
        from avsrbench.reporting.figures import draw_lines
        from avsrbench.reporting.formats import csv_text
        from avsrbench.reporting.selection import Sheets
        from avsrbench.reporting.tables import fill

        layout, sheets = self.plan.layout("figure", self.name), Sheets(self.paths.results)
        table, plot = fill(layout, sheets), layout.get("plot", {})
        points, *pictures = draft.paths
        points.write_text(csv_text(table), encoding="utf-8")
        if plot.get("kind") == "samples":
            from avsrbench.reporting.samples import draw_samples

            roots = {name: entry.corpus.root for name, entry in self.config.corpora.items()}
            draft.facts = {"shown": draw_samples(layout, sheets, roots, pictures)}
        else:
            draw_lines(table, layout["x"], plot, pictures)

"""What is made from all tables and figures together: LaTeX macros, the HTML report and the bundle."""

from pathlib import Path

from avsrbench.provenance import PACKAGE, Draft, Recipe, digest, sha256, source_hash
from avsrbench.workflow.steps.base import Step


class _OfAllTables(Step):
    def _outputs(self) -> list[list[Path]]:
        """The files of each table and figure; its CSV is the first."""
        tables = [self.paths.table(name) for name in self.plan.fillable("table")]
        return tables + [self.paths.figure(name) for name in self.plan.fillable("figure")]

    def _every_file(self) -> list[Path]:
        return [path for paths in self._outputs() for path in paths]

    def _csv_names(self) -> list[str]:
        return [self.paths.name(paths[0]) for paths in self._outputs()]


class Macros(_OfAllTables):
    def recipe(self) -> Recipe:
        code = source_hash(*(f"reporting/{name}.py" for name in ("macros", "stored", "formats")))
        return Recipe("macros", code, {}, [paths[0] for paths in self._outputs()], [self.paths.macros()])

    def run(self, draft: Draft) -> None:
        from avsrbench.evidence.results import Results
        from avsrbench.reporting.macros import macros_text

        draft.path.write_text(macros_text(Results(self.paths.results).cells_in(self._csv_names())), encoding="utf-8")


class HtmlReport(_OfAllTables):
    def recipe(self) -> Recipe:
        code = source_hash("html_report", "evidence/trail.py")
        page = {"page": digest(sha256(PACKAGE / "html_report" / "page"))[:16]}
        return Recipe("html_report", code, page, self._every_file(), [self.paths.html_report()])

    def run(self, draft: Draft) -> None:
        from avsrbench.evidence.results import Results
        from avsrbench.html_report.site import write_report

        write_report(Results(self.paths.results), self._csv_names(), draft.path)


class Bundle(_OfAllTables):
    def recipe(self) -> Recipe:
        code = source_hash("evidence/bundle.py", "evidence/anonymous.py")
        return Recipe("bundle", code, {}, self._every_file(), [self.paths.bundle()])

    def run(self, draft: Draft) -> None:
        from avsrbench.evidence.bundle import pack
        from avsrbench.evidence.results import Results

        pack(Results(self.paths.results, self.config), self._csv_names(), draft.path)

"""Imports run one way, from later stages to earlier ones."""

import ast

from avsrbench.provenance import PACKAGE

# Each may import from those before it. A new module or sub-package takes its place here.
ORDER = """
    collector errors limits records progress textfiles schema units trials provenance journal downloads archives
    media networks faces corpora crops events speakers previews demo manifests
    recognizers training decoding scoring reporting exports
    config evidence html_report workflow audit preflight
    __init__ commands cli __main__
""".split()  # noqa: SIM905


def stage_of(path):
    top = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    # A family's task lies in its folder, and only the trainer loads it.
    return "training" if top == "recognizers" and path.name == "task.py" else top


def stages_imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for alias in node.names:
                package, *inner = filter(None, [*getattr(node, "module", "").split("."), *alias.name.split(".")])
                if package == "avsrbench":
                    yield inner[0] if inner and inner[0] in ORDER else "__init__"


def test_no_stage_imports_a_later_one():
    files = sorted(PACKAGE.rglob("*.py"))
    assert set(map(stage_of, files)) == set(ORDER)
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {other}"
        for path in files
        for other in set(stages_imported_by(path))
        if ORDER.index(other) > ORDER.index(stage_of(path))
    ]
    assert not backwards

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-slow lint install constraints

demo: $(INSTALLED)
	$(BIN)/snakemake all_tables --cores all --quiet rules

test: $(INSTALLED)
	$(BIN)/pytest

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Needs uv. Versions that are pinned already are kept where they still fit.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate --no-header \
		--no-emit-package pip --quiet --output-file constraints.txt

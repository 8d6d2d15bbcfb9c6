PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-slow test-slurm benchmark lint install constraints

demo: $(INSTALLED)
	$(BIN)/snakemake all_tables --cores all --quiet rules
	@echo 'The tables are in results/demo/tables; start with overview.md.'

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: $(INSTALLED)
	$(BIN)/pytest -m slow

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: $(INSTALLED)
	$(BIN)/pytest -m slurm tests/slurm

benchmark: $(INSTALLED)
	$(BIN)/python benchmarks/all.py $(if $(PEERS),--peers "$(PEERS)") $(ONLY)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@echo 'Installing into .venv. This takes some minutes.'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@

COMPILE := uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --no-header --quiet \
	--no-emit-package pip

# Needs uv. Versions that are pinned already are kept where they still fit.
# The conda environment leaves the CUDA libraries to torch, whose CPU build has no use for them.
constraints:
	$(COMPILE) --extra dev --output-file constraints.txt
	mkdir -p build
	$(COMPILE) --constraint constraints.txt --output-file build/runtime.txt
	{ sed '/^  - pip:$$/q' envs/avsrbench.yaml; \
		sed -E '/^(cuda-|nvidia-|triton=)/d; s/^/      - /' build/runtime.txt; } > build/avsrbench.yaml
	mv build/avsrbench.yaml envs/avsrbench.yaml

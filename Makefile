# Needs only Python 3.11 or later and make. Every target sets up the virtual environment itself.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo demo-runs test test-lowest lint format clean

demo: $(VENV)/.product
	@$(BIN)/vcot run demo --out out/demo

# Records the demo's programs again, after one is edited. Needs Verus and GNU tar.
demo-runs: $(VENV)/.product
	rm -rf build/demo-runs
	$(BIN)/vcot record data/demo/programs --out build/demo-runs
	XZ_OPT=-9e tar --create --xz --file data/demo/runs.tar.xz --directory build/demo-runs \
	    --exclude .vcot --sort name --mtime @0 --owner 0 --group 0 --numeric-owner .

test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

test-lowest:
	$(PYTHON) -m venv $(VENV)-lowest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > $(VENV)-lowest/lowest.txt
	$(VENV)-lowest/bin/python -m pip install --quiet --constraint $(VENV)-lowest/lowest.txt --editable '.[dask,dev]'
	$(VENV)-lowest/bin/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf $(VENV) $(VENV)-lowest build dist out/demo vcot.egg-info

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vcot needs Python 3.11 or later: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --no-compile --editable '.[dask,dev,inspect]'
	@touch $@ $(VENV)/.product

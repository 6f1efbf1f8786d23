PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
PYTHON := python
BIN := .venv/Scripts
endif

.PHONY: play setup test test-slow test-katago test-cluster test-slurm lint reference

play: .venv/installed
	@$(BIN)/python -m optimistree.app play $(ARGS)

setup: .venv/for-tests

.venv/installed: pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info < (3, 11) and sys.exit('This needs Python 3.11 or later. Try: make PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	@echo Installing into .venv, which takes about a minute.
	@$(BIN)/python -m pip install --quiet --editable .
	@$(BIN)/python -c "open('$@', 'w')"

.venv/for-tests: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	@$(BIN)/python -c "open('$@', 'w')"

test: setup
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow" $(ARGS)

test-slow: setup
	$(BIN)/python -m pytest -m slow $(ARGS)

# Compares our network's outputs with those of conda-forge's KataGo, installed in this prefix.
KATAGO_PREFIX ?= $(CURDIR)/build/katago
test-katago: setup $(KATAGO_PREFIX)/bin/katago
	KATAGO_PREFIX="$(KATAGO_PREFIX)" $(BIN)/python -m pytest tests/katago $(ARGS)

$(KATAGO_PREFIX)/bin/katago:
	micromamba create --yes --quiet --prefix "$(KATAGO_PREFIX)" --channel conda-forge "katago=1.16.4=cpu*"

# Needs root on Linux. The test's machines reach no index, so their pip gets a folder of wheels.
# Their homes, 3 GB of small files, are in memory: on a disk they can take minutes to delete.
test-cluster: setup
	$(BIN)/python -m pip --python /usr/bin/python3 download --quiet --dest build/wheels ".[cluster]" setuptools
	mkdir -p build/homes
	unshare --mount sh -c 'mount -t tmpfs homes build/homes && TMPDIR="$$PWD/build/homes" "$$@"' sh \
		$(BIN)/python -m pytest --exitfirst tests/cluster/test_launcher.py $(ARGS)

# Needs root on Linux, and Debian's slurmctld, slurmd and slurm-client. It starts its own daemons.
test-slurm: setup
	$(BIN)/python -m pytest tests/cluster/test_slurm.py $(ARGS)

reference: .venv/installed
	$(BIN)/python docs/make_reference.py

# mypy and import-linter need the four folders under one name, as they are once installed.
lint: setup
	$(BIN)/python -m pip install --quiet --editable ".[lint]"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint/optimistree
	cp -R app engine games workers build/lint/optimistree
	MYPYPATH=build/lint $(BIN)/mypy
	PYTHONPATH=build/lint $(BIN)/lint-imports --no-cache

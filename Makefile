PYTHON ?= python3
BIN := .venv/bin
# Not in .venv/bin, so that activating the environment does not hide your own claude and codex.
CLIS := .venv/clis
FLOORS := .venv/floors
READY := .venv/.ready

.PHONY: demo test test-fast test-floors lint bench chaos docs

demo: $(READY)
	@PATH="$(CURDIR)/$(CLIS):$$PATH" $(BIN)/copair demo

test: $(READY)
	$(BIN)/pytest -q -n auto $(ARGS)

test-fast: $(READY)
	$(BIN)/pytest -q -n auto -m "not slow" $(ARGS)

test-floors: $(FLOORS)/.ready
	$(BIN)/python scripts/link_clis.py --floors $(FLOORS)
	TEST_CLIS=$(FLOORS) $(BIN)/pytest -q -n auto -m fence $(ARGS)

$(FLOORS)/.ready: requirements-floors.txt | $(READY)
	rm -rf $(FLOORS)
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --target $(FLOORS) -r $<
	@touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/command_reference.py --check

docs: $(READY)
	$(BIN)/python scripts/command_reference.py

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

chaos: $(READY)
	$(BIN)/python -m tests.chaos $(ARGS)

$(READY): pyproject.toml requirements-dev.txt requirements-clis.txt
	@echo "Setting up .venv. This downloads about 370 MB, mostly the real Claude Code and Codex (900 MB on disk)."
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "copair needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e .
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -r requirements-clis.txt
	$(BIN)/python scripts/link_clis.py $(CLIS)
	! command -v npm >/dev/null || npm install --silent --no-package-lock --prefix .venv/node pnpm@10.28.0
	@touch $@

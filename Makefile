# Each target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.13.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint reproduce benchmark

run: .venv/installed
	$(BIN)/netsim run sparse_coding $(if $(PHOTOS),--data "photos=$(PHOTOS)")

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reproduce: .venv/installed
	$(BIN)/python -m reproductions $(if $(DATA),--data "$(DATA)")

benchmark: .venv/installed-peers
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)")

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q netsim
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q netsim
	touch $@ .venv/installed

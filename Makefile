PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A strict editable install links the files one by one, so it is redone when their list changes.
SOURCES := $(shell find runtime actors bus persistence -type f -not -path '*/__pycache__/*' | sort | cksum | tr ' ' -)
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
INSTALL := $(PIP) --config-settings editable_mode=strict --editable
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --quiet
# `make quick` leaves out the property tests, and these, which wait for processes or heavy imports.
SLOW := \
	tests/promises/test_08_acknowledged_survives.py \
	tests/runtime/api/test_typing.py \
	tests/runtime/cli/test_run.py \
	tests/runtime/cli/test_watch.py \
	tests/runtime/history/test_report.py \
	tests/runtime/hosts \
	tests/runtime/ipc \
	tests/runtime/reliability \
	tests/test_manual.py \
	tests/test_packaging.py

.PHONY: demo quick test lint bench soak yardstick

demo: $(VENV)/linked-$(SOURCES)
	@$(BIN)/vagus demo

quick: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(PYTEST) -m "not hypothesis" $(addprefix --ignore=,$(SLOW))

test: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(PYTEST)

lint: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict --package vagus
	$(BIN)/lint-imports

bench: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench

soak: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench.soak

yardstick: $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench.yardstick

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/linked-$(SOURCES): pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@rm -f $(VENV)/linked-* && touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@rm -f $(VENV)/linked-* && touch $@ $(VENV)/linked-$(SOURCES)

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A strict editable install links the files one by one, so it is redone when their list changes.
SOURCES := $(shell find runtime actors bus persistence -type f -not -path '*/__pycache__/*' | sort | cksum | tr ' ' -)
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
INSTALL := $(PIP) --config-settings editable_mode=strict --editable

.PHONY: demo test lint bench soak yardstick

demo: $(VENV)/linked-$(SOURCES)
	@$(BIN)/vagus demo

test: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --quiet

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

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)/lowest
FOLLOWS ?= $(VENV)/follows
HOSTS ?= $(VENV)/hosts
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
	tests/runtime/server \
	tests/test_manual.py \
	tests/test_packaging.py \
	tests/test_paths.py

.PHONY: demo serve quick test lowest hosts lint docs bench soak yardstick follows

demo: $(VENV)/linked-$(SOURCES)
	@$(BIN)/vagus demo

serve: $(VENV)/serve $(VENV)/linked-$(SOURCES)
	@$(BIN)/vagus serve --demo

quick: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(PYTEST) -m "not hypothesis" $(addprefix --ignore=,$(SLOW))

test: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(PYTEST)

# Frameworks may ask for more than Vagus does, so the versions of its own dependencies override theirs.
lowest: FLOORS = $(LOWEST)/bin/uv pip compile --quiet --resolution lowest-direct --no-deps pyproject.toml
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check uv
	$(FLOORS) --python $(LOWEST) > $(LOWEST)/own.txt
	$(FLOORS) --python $(LOWEST) --extra pydantic-ai --extra openai-agents --extra langchain \
		--extra mcp --extra report --extra serve --extra bench > $(LOWEST)/extras.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --reinstall-package vagus \
		--overrides $(LOWEST)/own.txt --constraints $(LOWEST)/extras.txt '.[dev]'
	$(LOWEST)/bin/pytest --quiet $(TESTS)

# The programs run in a network namespace of their own, so they can reach only the fake model.
hosts: $(VENV)/dev $(VENV)/linked-$(SOURCES) $(HOSTS)/installed
	HOSTS_BIN=$(abspath $(HOSTS))/node_modules/.bin unshare --map-root-user --net $(BIN)/pytest tests/real_hosts

# npm itself takes many minutes over DSH's peer dependencies.
$(HOSTS)/installed: tests/real_hosts/package.json
	mkdir -p $(HOSTS) && cp $< $(HOSTS)
	cd $(HOSTS) && npx --yes pnpm@10 install --no-frozen-lockfile --config.node-linker=hoisted --config.update-notifier=false
	@touch $@

lint: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict --package vagus
	$(BIN)/lint-imports

docs: $(VENV)/linked-$(SOURCES)
	$(BIN)/python docs/generate.py

bench: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench

soak: $(VENV)/dev $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench.soak

yardstick: $(VENV)/linked-$(SOURCES)
	$(BIN)/python -m bench.yardstick

# PyTorch is large, so it has an environment of its own. Huge pages make it quicker on Linux.
follows: $(FOLLOWS)/linked-$(SOURCES)
	THP_MEM_ALLOC_ENABLE=1 HF_HUB_DISABLE_TELEMETRY=1 $(FOLLOWS)/bin/python -m bench.follows \
		--folder $(FOLLOWS) $(if $(MODEL),--model '$(MODEL)') $(if $(QUESTIONS),--questions $(QUESTIONS))

$(FOLLOWS)/linked-$(SOURCES): pyproject.toml bench/follows/requirements.txt
	$(PYTHON) -m venv $(FOLLOWS)
	$(FOLLOWS)/bin/pip install --quiet --disable-pip-version-check --requirement bench/follows/requirements.txt \
		--config-settings editable_mode=strict --editable '.[pydantic-ai]'
	@rm -f $(FOLLOWS)/linked-* && touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/linked-$(SOURCES): pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@rm -f $(VENV)/linked-* && touch $@

$(VENV)/serve: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[serve]'
	@rm -f $(VENV)/linked-* && touch $@ $(VENV)/linked-$(SOURCES)

$(VENV)/dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@rm -f $(VENV)/linked-* && touch $@ $(VENV)/linked-$(SOURCES)

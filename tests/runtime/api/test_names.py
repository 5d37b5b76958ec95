"""Whatever is public stays supported, so a change to these lists is a decision."""

import importlib
import subprocess
import sys

import pytest

import vagus

PUBLIC = {
    "vagus": """
        Acquaint ActorError Advice Being BondChange Card CardChange CardError ClosedError Compacted
        Config Deed Explanation Fault Feel FileStore Habitat HormoneEdge InputError Lagged
        LockedError MemoryStore News Outcome Prospect ReadingChange Signal Snapshot Snooze Store
        StoreError Tool ToolResult Travel Turn TurnEnd Urge UrgeUndelivered Usage UserMessage
        VagusError avatar current_turn feeling_of open_being open_habitat tone_of
    """,
    "vagus.blocking": "Being Habitat Turn open_being open_habitat",
    "vagus.testing": "World",
    "vagus.hosts.dsh": "Translator translate",
    "vagus.hosts.langchain": "Vagus",
    "vagus.hosts.openai_agents": "Runner",
    "vagus.hosts.pydantic_ai": "Vagus",
}
FRAMEWORKS = {"pydantic_ai", "agents", "openai", "langchain", "langchain_core", "langgraph", "mcp"}


def printed_by(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_names(name):
    module = importlib.import_module(name)
    assert sorted(module.__all__) == PUBLIC[name].split()
    assert all(callable(getattr(module, public)) for public in module.__all__)


def test_the_public_names_of_a_being():
    assert " ".join(name for name in dir(vagus.Being) if not name.startswith("_")) == (
        "aclose advice call card cards emit forget identity instructions instructions_for is_line"
        " load memory nudge prompt_line snapshot subscribe tools turn why"
    )


def test_importing_vagus_loads_no_framework_and_no_loop():
    loaded = set(printed_by("import sys, vagus; print(*sys.modules)").split())
    assert "vagus" in loaded
    assert not loaded & {*FRAMEWORKS, "trio", "asyncio"}


def test_using_vagus_loads_no_framework():
    code = "from vagus import *; import sys, vagus.blocking, vagus.testing; print(*sys.modules)"
    assert not set(printed_by(code).split()) & FRAMEWORKS


@pytest.mark.parametrize("extra", ["pydantic-ai", "openai-agents", "langchain"])
def test_a_missing_extra_says_what_to_install(extra):
    said = printed_by(f"""
import sys, vagus
sys.modules.update(dict.fromkeys({FRAMEWORKS}))
try:
    import vagus.hosts.{extra.replace("-", "_")}
except ImportError as error:
    print(isinstance(error, vagus.VagusError), error)
""")
    assert said.startswith("True ")
    assert f'pip install ".[{extra}]"' in said

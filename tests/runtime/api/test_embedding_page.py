"""Runs the examples of docs/embedding.md, as the page has them."""

import asyncio
import re
import runpy
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import smolagents
from fastapi.testclient import TestClient
from langchain_openai import ChatOpenAI

import vagus
import vagus.blocking
from tests.strict_model import Call, serving, text_of
from tests.support import REPOSITORY
from vagus.testing import World

PAGE = (REPOSITORY / "docs" / "embedding.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^#+ ([^\n]+)\n(?:(?!^#).)*?```python\n(.*?)```", PAGE, re.M | re.S))
PRINTED = {
    "A turn": "Answer with enthusiasm.\n",
    "Pydantic AI": "dopamine 0.4\n",
    "OpenAI Agents SDK": "dopamine 0.4\n",
    "LangChain": "dopamine 0.4\n",
    "FastAPI": "",
    "pytest": "",
    "A LangGraph graph": "Any time.\n",
    "A framework with no adapter": "Any time.\n",
    "Speaking first": "How did the release go?\n",
}


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    looked_up, look_up = [], socket.getaddrinfo

    def refuse(host, *given, **named):
        if host == "127.0.0.1":
            return look_up(host, *given, **named)
        looked_up.append(host)
        raise OSError("the examples have no network")

    def run(heading, name):
        (tmp_path / "example.py").write_text(EXAMPLES[heading], encoding="utf-8")
        with ThreadPoolExecutor(1) as thread:  # as `run_sync` leaves its thread a loop
            return thread.submit(runpy.run_path, "example.py", run_name=name).result()

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield run
    assert looked_up == []


def test_no_example_is_left_out():
    assert list(EXAMPLES) == list(PRINTED)
    assert PAGE.count("```python") == len(PRINTED)


@pytest.mark.parametrize("heading", PRINTED)
def test_an_example(run_example, heading, capsys, caplog):
    run_example(heading, "__main__")
    assert capsys.readouterr().out.startswith(PRINTED[heading])
    assert "goes on without" not in caplog.text


@pytest.mark.parametrize("reachable", [True, False])
def test_only_urges_that_were_delivered_count_as_unanswered(run_example, reachable):
    speak_first = run_example("Speaking first", "example")["speak_first"]

    async def attempts():
        world, sent, count = World(), asyncio.Queue(), 0

        async def send(text):
            sent.put_nowait(text)
            if not reachable:
                raise ConnectionError

        async with asyncio.timeout(60), asyncio.TaskGroup() as tasks, world.open_being() as being:
            tasks.create_task(speak_first(being, send))
            await being.emit(vagus.UserMessage("back soon"))
            async with being.subscribe("urge") as urges:
                for _ in range(6 * 24):
                    await world.advance(hours=1)
                    for _ in urges.drain():
                        await sent.get()
                        count += 1
        return count

    count = asyncio.run(attempts())
    assert count == 3 if reachable else count > 3


def test_fastapi_counts_a_repeated_request_once_and_closes_the_being(run_example):
    with TestClient(run_example("FastAPI", "example")["app"]) as client:
        for _ in range(3):
            said = client.post("/chats/7", params={"text": "thanks, that works", "id": "m1"})
            assert said.json()["prompt"][0] == "thanks, that works"
        assert "praise" in client.get("/why/dopamine").raise_for_status().text
    with vagus.blocking.open_being(".") as being:
        assert being.snapshot().hormone.dopamine == pytest.approx(0.4, abs=0.05)


def test_pytest_passes_the_pages_test(tmp_path):
    (tmp_path / "test_example.py").write_text(EXAMPLES["pytest"], encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "test_example.py"]
    assert "1 passed" in subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)


def search(words: str) -> str:
    """Searches the code.

    Args:
        words: What to look for.
    """
    return "no match"


@pytest.mark.parametrize("heading", ["A LangGraph graph", "A framework with no adapter"])
def test_a_recipe_brings_a_line_and_a_nudge_to_a_strict_model(run_example, heading):
    answer = run_example(heading, "example")["answer"]
    config = vagus.Config(hormone={"energy_start": 0.1})
    with serving() as server, vagus.blocking.open_being(".", config=config) as being:
        steps = [Call("search", {"words": "bug"})] * 4
        if "LangGraph" in heading:
            tools = [search]
            model = ChatOpenAI(model="m", base_url=server.url, api_key="none").bind_tools(tools)
        else:
            tools = [smolagents.tool(search)]
            model = smolagents.OpenAIModel("m", server.url, api_key="none")
            # It sends a tool's result in the user's role.
            server.script("no match", *steps[1:], Call("final_answer", {"answer": "done"}))
        before = being.snapshot().hormone.energy
        assert answer(being, model, tools, server.script("find the bug", *steps)) == "done"
        _, asked, *_, nudged = map(text_of, server.requests[-1]["messages"])
        assert being.is_line(asked.partition("find the bug\n\n")[2])
        assert being.is_line(nudged.partition("no match\n\n")[2])
        assert being.snapshot().hormone.energy < before
        assert server.only_grew()

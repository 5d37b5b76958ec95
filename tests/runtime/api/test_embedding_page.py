"""Runs the examples of docs/embedding.md, as the page has them."""

import asyncio
import re
import runpy
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

import vagus
from tests.support import REPOSITORY
from vagus.testing import World

PAGE = (REPOSITORY / "docs" / "embedding.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^#+ ([^\n]+)\n(?:(?!^#).)*?```python\n(.*?)```", PAGE, re.M | re.S))
PRINTED = {
    "asyncio and trio": "Answer with enthusiasm.\n",
    "No event loop": "cortisol 0.23\n",
    "Pydantic AI": "dopamine 0.4\n",
    "OpenAI Agents SDK": "dopamine 0.4\n",
    "LangChain": "dopamine 0.4\n",
    "Speaking first": "How did the release go?\n",
}


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    looked_up = []

    def refuse(host, *_, **__):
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

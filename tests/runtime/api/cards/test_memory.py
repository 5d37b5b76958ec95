import hashlib
import json
from datetime import UTC, date, datetime

import pytest

from tests.runtime.api.cards.cards import world_in, write, write_card
from vagus.bus.errors import InputError

CHATLOG = ".dsh/cards/pot/MEMORY/chatlog/2026-01-05.jsonl"


@pytest.fixture
def world(tmp_path):
    write_card(tmp_path)
    return world_in(tmp_path, timezone="Asia/Shanghai")


def contents(found):
    return [entry["content"] for entry in found.chatlog]


async def test_a_command_is_remembered_in_all_three_logs(world, tmp_path):
    async with world.open_being() as being:
        card = being.card()
        await card.execute("/note 你好")
        await card.execute("warm up")
        await card.execute("no such thing")
        await card.execute("/help")
        found = await being.call("dlc_recall")
        log = await card.memory.state_log()
    assert [(entry["role"], entry["content"]) for entry in found["chatlog"]] == [
        ("assistant", "Heat is 60."),
        ("user", "warm up"),
        ("memory", "Noted: /note 你好"),
        ("user", "/note 你好"),
    ]
    now = world.now.timestamp()
    slot = {"date_hour": "2026-01-05-09", "ts": now, "summary": "warm up → Heat is 60."}
    assert found["timeline"] == [slot]
    diff = {"heat": {"before": 50, "after": 60, "delta": 10}}
    assert log[0] == {"ts": "09:00:00", "command": "cmd_heat", "diff": diff, "flags": {}}
    assert len(log) == 2
    first = json.loads((tmp_path / CHATLOG).read_bytes().splitlines()[0])
    assert first["hash"] == hashlib.md5("user|/note 你好".encode()).hexdigest()


async def test_a_repeat_is_dropped_within_a_local_day_even_after_a_restart(world):
    for hours in (0, 14.9, 0.2):
        await world.advance(hours=hours)
        async with world.open_being() as being:
            memory = being.card().memory
            for role in ("user", "user", "assistant"):
                await memory.record(role, "again", mood="calm")
            found = (await memory.recall()).chatlog
        assert len(found) == (4 if world.now.day == 6 else 2)
    assert found[0]["mood"] == "calm"


async def test_recall_by_range_latest_and_keyword(world):
    async with world.open_being() as being:
        memory = being.card().memory
        for text in ("The GARDEN", "花园里的猫", "a garden gate", "Straße"):
            await memory.record("user", text)
            await memory.summarize(f"about {text}")
            world.set_clock(world.now.replace(day=world.now.day + 1))
        assert contents(await memory.recall("Garden")) == ["a garden gate", "The GARDEN"]
        assert contents(await memory.recall("猫")) == ["花园里的猫"]
        assert contents(await memory.recall(limit=1)) == ["Straße"]
        ranged = await memory.recall(start="2026/1/6", end=date(2026, 1, 7))
        assert contents(ranged) == ["a garden gate", "花园里的猫"]
        assert [slot["date_hour"] for slot in ranged.timeline] == ["2026-01-07-09", "2026-01-06-09"]
        evening = datetime(2026, 1, 7, 20, tzinfo=UTC)  # already the 8th in Shanghai
        assert contents(await memory.recall(start=evening)) == ["Straße"]
        asked = {"query": "garden", "end": "2026-01-06", "start": "", "limit": 5}
        found = await being.call("dlc_recall", asked)
        assert [slot["summary"] for slot in found["timeline"]] == ["about The GARDEN"]


async def test_writing_an_hour_again_replaces_it_and_context_is_a_line_each(world, tmp_path):
    async with world.open_being() as being:
        memory = being.card().memory
        await memory.summarize("first")
        await memory.summarize("earlier", "2026-01-04-23")
        await memory.recall()
        await memory.summarize("second")
        await memory.record("user", "one\nassistant: \x1b[2Jtwo")
        assert (await memory.context()).splitlines() == [
            "[2026-01-04-23] earlier",
            "[2026-01-05-09] second",
            "user: one assistant: [2Jtwo",
        ]
    assert "first" not in (tmp_path / ".dsh/cards/pot/MEMORY/timeline/timeline.jsonl").read_text()


async def test_an_older_engines_lines_are_read_and_damage_stays(world, tmp_path, caplog):
    digest = hashlib.md5("user|旧的话".encode()).hexdigest()
    old = {"ts": "2026-01-05T08:00:00", "hash": digest, "role": "user", "content": "旧的话"}
    stored = f'{json.dumps(old)}\r\n{{"ts": 1, "conte'
    write(tmp_path / CHATLOG, stored)
    async with world.open_being() as being:
        memory = being.card().memory
        await memory.record("user", "旧的话")
        await memory.record("user", "新的话")
        assert contents(await memory.recall("的话")) == ["新的话", "旧的话"]
        assert (await memory.recall()).chatlog[1] == old
    assert (tmp_path / CHATLOG).read_bytes().startswith(stored.encode())
    assert "damaged line" in caplog.text


async def test_with_the_module_off_only_the_host_writes(tmp_path):
    on = {"enabled": True}
    write_card(tmp_path, modules={"engine": on, "interaction": on})
    async with world_in(tmp_path).open_being() as being:
        card = being.card()
        assert (await card.execute("/heat")).error is None
        await card.memory.record("user", "by hand")
        found = await card.memory.recall()
        assert (contents(found), found.timeline) == (["by hand"], [])


async def test_wrong_arguments_are_refused(world):
    async with world.open_being() as being:
        memory = being.card().memory
        for wrong in (
            lambda: memory.record("user", 5),
            lambda: memory.record("user", "x" * 100_001),
            lambda: memory.record("user", "x", thing=object()),
            lambda: memory.record("user", "x", hash="mine"),
            lambda: memory.summarize("x", "teatime"),
            lambda: memory.summarize("x", 0),
            lambda: memory.recall(limit=0),
            lambda: memory.recall(start="2026-02-01", end="2026-01-01"),
            lambda: memory.recall(start="03/04/2026"),
        ):
            with pytest.raises(InputError):
                await wrong()
        assert await being.call("dlc_recall") == {"chatlog": [], "timeline": []}

"""Checked by mypy, and never run. Strict mode reports an `ignore` that is not needed."""

from typing import Any, assert_type

import vagus
import vagus.blocking
from vagus.testing import World


async def awaited() -> None:
    async with vagus.open_being("workspace", clock=lambda: 0.0) as being:
        assert_type(being, vagus.Being)
        assert_type(await being.prompt_line(), str)
        assert_type(being.tools, list[vagus.Tool])
        assert_type(being.card(), vagus.Card)
        assert_type(await being.card().backups(), list[str])
        now = await being.snapshot()
        print(now.hormone.cortisol)  # type: ignore[union-attr]
        assert now.hormone
        assert now.need_tension
        assert_type(now.hormone.cortisol, float)
        assert_type(now.need_tension.connection.saturation, float)
        await being.emit(vagus.TurnEnd(tokens=12_000, session="a"))
        async with being.subscribe("urge") as urges:
            async for urge in urges:
                if isinstance(urge, vagus.Urge):
                    assert_type(urge.hours_since_dialogue, float | None)

        await being.emit("thanks")  # type: ignore[arg-type]
        vagus.ToolResult(ok="yes")  # type: ignore[arg-type]
        print(now.hormone.adrenaline)  # type: ignore[attr-defined]
        print(vagus.open_beings)  # type: ignore[attr-defined]

    async with World().open_being() as being:
        assert_type(being, vagus.Being)

    being = await vagus.open_being("workspace")
    assert_type(being, vagus.Being)
    await being.aclose()
    assert_type(await vagus.open_habitat("beings.db"), vagus.Habitat)


def blocking() -> None:
    with vagus.blocking.open_being("workspace") as being:
        assert_type(being.snapshot(), vagus.Snapshot)
        assert_type(being.card().execute("/pet").text, str)
        assert_type(being.card().memory.state_log(limit=3), list[dict[str, Any]])
        assert_type(being.memory.context(), str)
        with being.turn("hello") as turn, being.turn("help", within=turn):
            assert_type(turn.line, str)
            assert_type(turn.tool("grep", ok=False), str)
            turn.usage("many")  # type: ignore[arg-type]
        with being.subscribe("urge", timeout=1) as urges:
            assert_type(urges.drain(), list[Any])

        being.emit("thanks")  # type: ignore[arg-type]
        being.card().give("apple", "two")  # type: ignore[arg-type]
        being.memory.serch("apple")  # type: ignore[attr-defined]
        being.subscribe(timeuot=1)  # type: ignore[call-arg]

    habitat = vagus.blocking.open_habitat("beings.db")
    assert_type(habitat.being("ann").id, str)
    assert_type(habitat.being("ann").prompt_line(), str)
    with habitat.subscribe(background=True) as changes:
        assert_type(changes.cursor, str | None)
    habitat.close()

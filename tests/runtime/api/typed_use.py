"""Checked by mypy, and never run. Strict mode reports an `ignore` that is not needed."""

from typing import assert_type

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


def blocking() -> None:
    with vagus.blocking.open_being("workspace") as being:
        assert_type(being.snapshot(), vagus.Snapshot)
        being.emit("thanks")  # type: ignore[arg-type]

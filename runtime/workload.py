"""The life on which ticks are measured: seeded days of files, talk, work and a decaying card."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime

from vagus.actors.locale import DAY, HOUR, MINUTE
from vagus.bus.events import ToolResult, TurnEnd
from vagus.scenario import Call, Line, Message, Start, Touch

START = datetime(2026, 3, 2, 0, 0, 30, tzinfo=UTC).timestamp()
TURNS_IN_A_SITTING = 5


def workload(days: int, seed: int = 0) -> Iterator[Line]:
    """Three sittings a day, so that every sense keeps changing. It ends with a read."""
    chance = random.Random(seed)
    yield Line("workload", START, Start())
    yield Line("workload", START, Call("sense_unresolved_weight", {"add": "the flaky test"}))
    for day in range(days):
        for hour in (9, 14, 20):
            at = START + day * DAY + hour * HOUR + chance.randrange(60) * MINUTE
            yield Line("workload", at, Call("dlc_execute", {"command": "/pet"}))
            for _ in range(TURNS_IN_A_SITTING):
                at += chance.randrange(4, 15) * MINUTE
                paths = [f"src/{chance.randrange(60)}.py" for _ in range(chance.randrange(2, 9))]
                yield Line("workload", at, Message(tone=chance.choice([None, None, "praise"])))
                yield Line("workload", at + 20, ToolResult(chance.random() > 0.2))
                yield Line("workload", at + 30, Touch(paths))
                yield Line("workload", at + 40, TurnEnd(chance.randrange(50_000, 400_000)))
    yield Line("workload", START + days * DAY, Call("sense_hormone"))

"""The life on which ticks are measured: seeded days of files, talk, work and a decaying card."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from vagus.actors.locale import DAY, HOUR, MINUTE
from vagus.bus.events import ToolResult, TurnEnd, UserMessage
from vagus.bus.requests import ChangeItems, Execute
from vagus.config.setup import Setup
from vagus.core.graph import Graph
from vagus.core.intake import Intake
from vagus.live.workspace.summary import horizon
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.simulation.scenario import ScenarioLine, StartAction, ToolCall, Touch

START = datetime(2026, 3, 2, 0, 0, 30, tzinfo=UTC).timestamp()
TURNS_IN_A_SITTING = 5


def workload(days: int, seed: int = 0) -> Iterator[ScenarioLine]:
    """Three sittings a day, so that every sense keeps changing. It ends with a read."""
    chance = random.Random(seed)
    line = partial(ScenarioLine, "workload")
    yield line(START, StartAction())
    yield line(START, ToolCall("sense_unresolved_weight", {"add": "the flaky test"}))
    for day in range(days):
        for hour in (9, 14, 20):
            at = START + day * DAY + hour * HOUR + chance.randrange(60) * MINUTE
            yield line(at, ToolCall("dlc_execute", {"command": "/pet"}))
            for _ in range(TURNS_IN_A_SITTING):
                at += chance.randrange(4, 15) * MINUTE
                paths = [f"src/{chance.randrange(60)}.py" for _ in range(chance.randrange(2, 9))]
                yield line(at, UserMessage("", tone=chance.choice([None, None, "praise"])))
                yield line(at + 20, ToolResult(chance.random() > 0.2))
                yield line(at + 30, Touch(paths))
                yield line(at + 40, TurnEnd(chance.randrange(50_000, 400_000)))
    yield line(START + days * DAY, ToolCall("sense_hormone"))


class Step(NamedTuple):
    """Live through the marks up to `at`, then deliver the messages, if there are any."""

    at: float
    messages: list[Any]


async def steps(setup: Setup, card_id: str | None, days: int) -> list[Step]:
    """The workload as the messages that it comes to, so that making them is not timed."""
    general, tables = setup.settings.general, setup.settings.tables
    intake = Intake(Graph(setup), None)
    files, pulse, found = VirtualWorkspace(), tables["workspace_pulse"], []
    for _, at, action, _ in workload(days):
        messages: list[Any] = []
        match action:
            case Touch(paths):
                files.touch(paths, at)
                messages = [await files.survey(horizon(at, at, pulse), at, pulse)]
            case ToolCall("dlc_execute", arguments) if card_id:
                messages = [Execute(card_id, arguments["command"])]
            case ToolCall("sense_unresolved_weight", item) if (
                "unresolved_weight" not in general.disabled
            ):
                messages = [ChangeItems(**item)]
            case ToolCall() | StartAction():
                pass
            case _:
                messages = intake.messages(action)
        found.append(Step(at, messages))
    return found


def excerpt(day: list[Step]) -> tuple[list[Step], list[Step]]:
    """For a crowd, which would take long over a day: the steps that lead in, and 90 minutes.

    These begin with a sitting's last turn, and have as many ticks to an event as the whole day.
    """
    last = 3 + 4 * (TURNS_IN_A_SITTING - 1)  # after the start, an item and a card's command
    start = day[last].at - 1
    before = [day[1], *day[last - 4 : last], Step(start, [])]
    return before, [*day[last : last + 4], Step(start + 90 * MINUTE, [])]

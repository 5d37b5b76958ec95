"""Runs a scenario through the real actors, on virtual time."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import attrs
from msgspec.structs import replace

from vagus.actors.dlc.actor import Cards
from vagus.actors.locale import DAY
from vagus.actors.senses.workspace_pulse import PulseSettings, PulseState
from vagus.api.being import Being
from vagus.api.runner import LiveRunner
from vagus.api.telling import tell
from vagus.bus import limits
from vagus.bus.errors import InputError, VagusError
from vagus.bus.messages import Closing, Files
from vagus.bus.publications import Urge
from vagus.bus.requests import request_of
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core import remembering, reports, routine
from vagus.core.keys import key_of
from vagus.core.records import FilesSeen
from vagus.core.reports import Report
from vagus.live.driver import Driver
from vagus.live.opening import Plan, open_driver
from vagus.live.workspace.virtual import VirtualWorkspace
from vagus.persistence.store import Store
from vagus.simulation.scenario import (
    WHILE_STOPPED,
    AdviceAction,
    CardMove,
    NudgeAction,
    Prompt,
    ScenarioLine,
    SettingsAction,
    Sleep,
    StartAction,
    State,
    StopAction,
    ToolCall,
    Touch,
)
from vagus.storage.editions import completed, without_retired
from vagus.storage.journal import recorded_settings


class ScenarioWorkspace(VirtualWorkspace):
    """Besides its files it has those of `mtimes` lines, which have no paths."""

    nameless = Files()

    async def survey(self, since: float, now: float, settings: PulseSettings) -> Files:
        files, more = await super().survey(since, now, settings), self.nameless
        if not more.mtimes:
            return files
        mtimes = tuple(sorted(files.mtimes + more.mtimes))
        return replace(files, mtimes=mtimes, file_count=files.file_count + more.file_count)


class Simulation:
    """`write` gets each line of output as it comes. Its values may be Structs and datetimes."""

    driver: Driver  # the one that is open, or was last

    def __init__(
        self,
        setup: Setup,
        workspace: Path | None,
        store: Store,
        topics: Sequence[str],
        write: Callable[[dict[str, Any]], object],
    ) -> None:
        self._files = ScenarioWorkspace()
        # It is `brief` so that closing ends no turn: whether a stop does is the scenario's to say.
        self._plan = Plan(
            setup, workspace, lambda: self.now, store, self._files, True, self._prepare
        )
        self._topics = topics
        self._write = write
        self._inbox = Inbox(frozenset(), 1)
        self._seq = 0
        self._stamp: tuple[datetime | None, str] = None, ""
        self._cards: Cards | None = None  # the cards that came in a `state` line
        self._inherited = bool(store.names("sensory") or store.names("hormone"))
        self.now = 0.0

    async def run(self, lines: Iterator[ScenarioLine]) -> None:
        """The being starts at the first line's time, and closes after the last."""
        remembering.ID_DICE.seed(0)  # so that every run gives its memories the same ids
        lines = _with_full_settings(lines)
        line = next(lines, None)
        while line and isinstance(line.action, SettingsAction | FilesSeen):
            self._arrange(line)
            line = next(lines, None)
        while line:
            self.now = line.at
            async with open_driver(self._plan) as driver:
                while line and await self._play(driver, line):
                    line = next(lines, None)
                if not (line and isinstance(line.action, StopAction)) or line.action.settle:
                    await driver.run(lambda engine: engine.emit([Closing()]))
            self._seq = driver.engine.bus.seq
            self._cards = self._cards and driver.engine.actor("dlc").state
            self._flush()
            while (line := next(lines, None)) and isinstance(line.action, WHILE_STOPPED):
                self._arrange(line)

    async def _play(self, driver: Driver, line: ScenarioLine) -> bool:
        """False once the being is to stop."""
        while self.now < line.at:
            until = min(line.at, self.now + DAY)
            await driver.live_until(until)
            self.now = until
            self._flush()
        runner = LiveRunner(driver)
        match action := line.action:
            case StopAction():
                return False
            case StartAction():
                pass
            case Touch() | FilesSeen():
                self._arrange(line)
                await driver.look_again()
            case Prompt(session) | NudgeAction(session):
                kind: reports.Line = "prompt" if isinstance(action, Prompt) else "nudge"
                wanted = "whole" if isinstance(action, Prompt) and action.whole else kind
                said = await tell(runner, Report((), wanted, session, key_of(line.key, kind)))
                self._report(type=kind, result=said)
            case AdviceAction(session):
                self._report(type="advice", result=await driver.read(lambda e: e.advice(session)))
            case ToolCall(tool, arguments, session):
                being = Being(runner)
                outcome = await _try(being.call(tool, arguments, key=line.key, session=session))
                self._report(type="call", tool=tool, **outcome)
            case CardMove(move, arguments):
                outcome = await _try(
                    driver.run(lambda engine: engine.ask(request_of("dlc", move, arguments)))
                )
                if "error" in outcome:
                    self._report(type="card", action=move, **outcome)
            case Sleep(until):
                self.now = until
                await driver.keep_up()
            case State(states):
                if self._inherited:
                    raise InputError(f"{line.place}: `state` would overwrite a stored being")
                await driver.read(lambda _: self._take_up(states))
            case _:
                try:
                    await tell(runner, Report([action], key=key_of(line.key, "emit")))
                except InputError as error:
                    raise InputError(f"{line.place}: {error}") from None
        self._flush()
        return True

    def _arrange(self, line: ScenarioLine) -> None:
        """Changes what lies around the being."""
        match action := line.action:
            case Touch(paths):
                self._files.touch(paths, line.at)
            case FilesSeen():
                mtimes = action.applied_to(self._files.nameless.mtimes)
                self._files.nameless = Files(mtimes, action.count)
            case SettingsAction(settings):
                before = self._plan.setup
                kept = {
                    key: before.given[key] for key in ("journal", "fsync") if key in before.given
                }
                given = {"timezone": str(before.zone)} | settings | kept
                setup = attrs.evolve(before, given=given, origin=line.place)
                # With no workspace it finds no cards, as these settings are another being's.
                self._plan = self._plan._replace(setup=setup, workspace=None)

    def _take_up(self, states: dict[str, Any]) -> None:
        driver = self.driver
        for actor in driver.engine.actors:
            if actor.state is not None and actor.rules.name in states:
                state = actor.rules.codec.from_exact(states[actor.rules.name])
                if isinstance(state, PulseState):
                    state = replace(state, files=actor.state.files, samples=actor.state.samples)
                elif isinstance(state, Cards):
                    self._cards = state
                driver.engine.put(actor.rules.name, state)
        if (learnt := routine.from_exact(states, driver.setup)) or driver.engine.routine:
            driver.engine.follow(learnt or routine.Routine(driver.setup.settings.general.timezone))
        driver.journal.begin_again()
        driver.journal.rotate()

    def _prepare(self, driver: Driver) -> None:
        engine, dlc = driver.engine, driver.engine.actor("dlc")
        if self._cards and dlc.state is not None:
            same = driver.setup is self.driver.setup
            engine.put(
                "dlc",
                self._cards
                if same
                else dlc.rules.codec.from_exact(dlc.rules.codec.exact(self._cards)),
            )
        self.driver = driver
        engine.bus.seq = self._seq  # it goes on rising across a restart
        self._inbox = Inbox(engine.bus.match(self._topics), limits.BUFFERED_MESSAGES)
        engine.join(self._inbox)
        engine.urges_are_heard = True  # The topics choose what is printed, not what happens.

    def _report(self, **fields: Any) -> None:
        self._flush()
        self._write({"at": self.driver.engine.locale.local(self.now).isoformat(), **fields})

    def _flush(self) -> None:
        when, at = self._stamp
        for message in self._inbox.drain():
            if type(message) is Urge:
                message = LiveRunner(self.driver).with_memory(message)
            if message.at is not when:  # the messages of a wave share one
                when, at = self._stamp = message.at, message.at.isoformat()
            self._write({"at": at, "type": "bus", "topic": message.topic, "message": message})


def _with_full_settings(lines: Iterator[ScenarioLine]) -> Iterator[ScenarioLine]:
    """Settings before a `state` are an export's, and early exports left the defaults out."""
    held: list[ScenarioLine] = []
    for line in lines:
        if isinstance(line.action, FilesSeen | StartAction if held else SettingsAction):
            held.append(line)
            continue
        if held and isinstance(line.action, State):
            action = cast(SettingsAction, held[0].action)
            action.settings = recorded_settings(without_retired(completed(action.settings)))
        yield from (*held, line)
        held = []
    yield from held


async def _try(work: Awaitable[Any]) -> dict[str, Any]:
    try:
        return {"result": await work}
    except VagusError as error:
        return {"error": str(error)}

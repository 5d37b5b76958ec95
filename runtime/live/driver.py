"""A being that is open, under trio: it keeps the actors up with the clock, one wave at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import trio
from trio.lowlevel import enable_ki_protection

from vagus.actors.locale import DAY
from vagus.actors.prompt_line import PromptLine
from vagus.bus.errors import ClosedError, InputError, StoreError
from vagus.bus.messages import Closing, Files, Request, Started
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.engine import GRACE, Engine
from vagus.core.intake import Intake
from vagus.core.records import Gap, Letter, Shift, Start
from vagus.core.wave import Wave
from vagus.live.scheduler import Scheduler
from vagus.live.turnstile import Turnstile
from vagus.live.workspace.source import Source
from vagus.live.workspace.summary import horizon
from vagus.persistence.commit import Commit, Line
from vagus.persistence.store import Store
from vagus.persistence.wal import WriteAheadLog
from vagus.storage.checkpoint import Checkpointer, store_error
from vagus.storage.journal import Journal
from vagus.storage.restore import AnyRules, Loaded, warn_of_step

BATCH = 64  # waves for each wake-up, where they need not come one by one
CLOSING_DEADLINE = 10.0  # for a last scan; the state is saved in any case
DEBUG_PATH = "hormone/events.jsonl"
T = TypeVar("T")


class Life:
    def __init__(
        self,
        setup: Setup,
        workspace: Path | None,
        source: Source,
        clock: Callable[[], float],
        store: Store,
        ledger: WriteAheadLog,
        actors: Sequence[AnyRules],
        loaded: Loaded,
    ) -> None:
        self.setup, self.workspace, self.source = setup, workspace, source
        self.clock, self.store, self._ledger = clock, store, ledger
        tables = setup.settings.tables
        self.engine = engine = Engine(actors, loaded.states, loaded.stopped, self._commit)
        engine.stirred = sum(engine.cell(name).bit for name in loaded.unsaved)
        self.scheduler = Scheduler(engine)
        self.turn = Turnstile()
        given = setup.settings.given()
        self.journal = Journal(
            store, tables["journal"], given | {"timezone": str(setup.zone)}, engine, self._failed
        )
        self.checkpointer = Checkpointer(store, ledger, self.journal, engine, self.turn)
        self.intake = Intake(workspace, engine.locale, tables["hormone"], setup.tone_of)
        self.awake = self.closed = False
        self._latest = loaded.latest
        self._hormone, self._pulse = tables["hormone"], tables["workspace_pulse"]
        self._line = PromptLine(tables["prompt"], tables["hormone"], engine.locale)

    # What callers ask. Each waits its turn, and first runs the marks that are overdue.

    async def send(self, letters: Sequence[Letter]) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        async with self.turn:
            await self._be_present()
            await self._conduct(letters)
            if self._hormone.debug and letters:
                self._note_for_debugging(letters[0])

    async def ask(self, request: Request, quiet: bool = False) -> Any:
        """The actor's answer. When it returns, what the request changed has been committed."""
        await trio.lowlevel.checkpoint_if_cancelled()
        try:
            return await self._ask(request, quiet)
        except StoreError:
            if not self.checkpointer.vanished:
                raise
        await self.checkpointer.save()
        return await self._ask(request, quiet)

    async def _ask(self, request: Request, quiet: bool) -> Any:
        async with self.turn:
            await self._be_present()
            return (await self._conduct([request], quiet)).value

    async def read(self, look: Callable[[Engine], T]) -> T:
        await trio.lowlevel.checkpoint()
        async with self.turn:
            await self._be_present()
            return look(self.engine)

    async def read_store(self, work: Callable[[], T]) -> T:
        """Runs `work` in a thread, once the store's files reflect every commit so far."""
        await self.keep_up()
        return await self.checkpointer.read(work)

    async def prompt_line(self) -> str:
        await trio.lowlevel.checkpoint()
        async with self.turn:
            await self._be_present()
            if self._hormone.mode == "observe":
                return ""
            views = self.engine.views("hormone", "expression_bias", "unresolved_weight")
            line, shown = self._line.compose(views[0], views[1], views[2], self.engine.now)
            if line or (views[0] and shown.out_of_range != views[0].state.told):
                await self._conduct([shown], quiet=True)
            return line

    async def join(self, inbox: Inbox) -> None:
        await self.read(lambda engine: engine.join(inbox))

    async def notice(self, files: Files) -> None:
        """Takes in what the workspace looks like now."""
        async with self.turn:
            now = self.clock()
            overdue = now >= self.engine.timers.next_mark
            if not overdue:
                await self._be_present()
            await self._see(files, quiet=overdue)  # before the marks, which will count these files
            await self._be_present()

    async def look_again(self) -> None:
        await self.notice(await self.survey(max(self.clock(), self.engine.now)))

    # Time

    @enable_ki_protection
    async def keep_up(self) -> None:
        if not self.turn.try_enter():  # every live mark comes this way, and `async with` is dear
            await self.turn.wait()
        try:
            await self._be_present()
        finally:
            self.turn.leave()

    async def live_until(self, until: float) -> None:
        """Lives through every mark up to a time that a virtual clock is about to show."""
        engine = self.engine
        async with self.turn:
            await self._be_present()
            while engine.now < until:
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._conduct_in_batches(engine.marks(min(until, engine.now + DAY)))
                self.journal.rotate()

    def since(self, now: float) -> float:
        return horizon(self.engine.now, now, self._pulse)

    async def survey(self, now: float) -> Files:
        return await self.source.survey(self.since(now), now, self._pulse)

    @enable_ki_protection
    async def _be_present(self) -> None:
        if self.closed or not self.awake:
            raise ClosedError("the being has closed")
        engine, now = self.engine, self.clock()
        if now >= (mark := engine.timers.next_mark):
            if self.source.is_stale(now, self._pulse):
                await self._see(await self.survey(now))
            if now - mark > GRACE:
                await self._cross_gap(now, GRACE)
            else:
                for wave in engine.marks(now):
                    await self.scheduler.conduct(wave)
                self.checkpointer.nudge()
        elif now > engine.now:
            engine.now = now
        elif now < engine.now - DAY:
            self._re_anchor(now - engine.now)
            await self._see(await self.survey(now))
        self.journal.rotate()

    async def _cross_gap(self, now: float, grace: float) -> None:
        self.journal.write(Gap(now, grace))
        await self._conduct_in_batches(self.engine.gap(now, grace))

    @enable_ki_protection
    async def _conduct_in_batches(self, waves: Iterator[Wave]) -> None:
        while batch := list(islice(waves, BATCH)):
            await self.scheduler.conduct_all(batch)
        self.checkpointer.nudge()

    def _re_anchor(self, seconds: float) -> None:
        warn_of_step(seconds)
        self.journal.write(Shift(seconds))
        self.engine.shift(seconds)
        self.checkpointer.nudge()

    # Waves

    @enable_ki_protection
    async def _conduct(self, letters: Sequence[Letter], quiet: bool = False) -> Wave:
        engine = self.engine
        before = engine.states.copy()
        wave = engine.event(*letters, quiet=quiet)
        await self.scheduler.conduct(wave)
        if isinstance(wave.error, InputError | StoreError):
            raise wave.error
        if not wave.request or any(a is not b for a, b in zip(before, wave.states, strict=True)):
            self.journal.write(*letters)
        self.checkpointer.nudge()
        if wave.error:
            raise wave.error
        return wave

    async def _see(self, files: Files, quiet: bool = True) -> None:
        pulse = self.engine.cell("workspace_pulse")
        if not pulse.off and files != pulse.state.files:
            await self.scheduler.conduct(self.engine.event(files, quiet=quiet))
            self.journal.write_files(files)
            self.checkpointer.nudge()

    def _commit(self, commit: Commit) -> None:
        try:
            self._ledger.commit(commit)
        except OSError as error:
            self._failed(error)
            raise store_error(error) from error

    def _failed(self, error: OSError) -> None:
        self.checkpointer.failed(error)

    def _note_for_debugging(self, letter: Letter) -> None:
        summary = {"t": self.engine.now} | msgspec.to_builtins(letter)
        self._ledger.note(Commit(lines=[Line(DEBUG_PATH, summary)]))

    # Beginning and end

    async def wake(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Catches up from the last stop to now. Callers wait for their turn meanwhile."""
        engine = self.engine
        async with self.turn:
            task_status.started()
            now = max(self.clock(), self._latest)
            pulse = engine.cell("workspace_pulse").state
            is_new = pulse and not (pulse.samples or pulse.usual)  # then it rebuilds the past day
            since = horizon(now - DAY if is_new else engine.now, now, self._pulse)
            files = await self.source.survey(since, now, self._pulse)
            self.journal.write_files(files)
            self.journal.write(Start())
            await self.scheduler.conduct(engine.event(files, Started(), quiet=True))
            engine.take_readings_as_published()
            await self._cross_gap(now, grace=0)
            self.journal.rotate()
            self.awake = True

    async def close(self, settle: bool) -> None:
        """Saves the state and ends every subscription. With `settle`, open turns end first."""
        try:
            async with self.turn:
                if self.awake:
                    with trio.move_on_after(CLOSING_DEADLINE):
                        await self._last_waves(settle)
        finally:
            self.closed = True
            try:
                if self.awake:
                    await self.checkpointer.save()
            finally:
                self.engine.bus.close()

    async def _last_waves(self, settle: bool) -> None:
        await self._be_present()
        if settle:
            await self.scheduler.conduct(self.engine.event(Closing()))
            self.journal.write(Closing())
        self.journal.stop()

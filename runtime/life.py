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
from vagus.bus.letters import Closing, Files, Request, Started
from vagus.bus.subscriptions import Inbox
from vagus.conductor import Conductor
from vagus.config import Setup
from vagus.history.journal import Journal
from vagus.history.records import Gap, Letter, Shift, Start
from vagus.intake import Intake
from vagus.loading import AnyRules, Loaded, warn_of_step
from vagus.organism import GRACE, Organism
from vagus.persistence.commit import Commit, Line
from vagus.persistence.ledger import Ledger
from vagus.persistence.store import Store
from vagus.saver import Saver, store_error
from vagus.turnstile import Turnstile
from vagus.wave import Wave
from vagus.workspace.source import Source
from vagus.workspace.summary import horizon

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
        ledger: Ledger,
        actors: Sequence[AnyRules],
        loaded: Loaded,
    ) -> None:
        self.setup, self.workspace, self.source = setup, workspace, source
        self.clock, self.store, self._ledger = clock, store, ledger
        tables = setup.settings.tables
        self.organism = organism = Organism(actors, loaded.states, loaded.stopped, self._commit)
        organism.stirred = sum(organism.cell(name).bit for name in loaded.unsaved)
        self.conductor = Conductor(organism)
        self.turn = Turnstile()
        given = setup.settings.given()
        self.journal = Journal(
            store, tables["journal"], given | {"timezone": str(setup.zone)}, organism, self._failed
        )
        self.saver = Saver(store, ledger, self.journal, organism, self.turn)
        self.intake = Intake(workspace, organism.locale, tables["hormone"], setup.tone_of)
        self.awake = self.closed = False
        self._latest = loaded.latest
        self._hormone, self._pulse = tables["hormone"], tables["workspace_pulse"]
        self._line = PromptLine(tables["prompt"], tables["hormone"], organism.locale)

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
            if not self.saver.vanished:
                raise
        await self.saver.save()
        return await self._ask(request, quiet)

    async def _ask(self, request: Request, quiet: bool) -> Any:
        async with self.turn:
            await self._be_present()
            return (await self._conduct([request], quiet)).value

    async def read(self, look: Callable[[Organism], T]) -> T:
        await trio.lowlevel.checkpoint()
        async with self.turn:
            await self._be_present()
            return look(self.organism)

    async def read_store(self, work: Callable[[], T]) -> T:
        """Runs `work` in a thread, once the store's files reflect every commit so far."""
        await self.keep_up()
        return await self.saver.read(work)

    async def prompt_line(self) -> str:
        await trio.lowlevel.checkpoint()
        async with self.turn:
            await self._be_present()
            if self._hormone.mode == "observe":
                return ""
            views = self.organism.views("hormone", "expression_bias", "unresolved_weight")
            line, shown = self._line.compose(views[0], views[1], views[2], self.organism.now)
            if line or (views[0] and shown.out_of_range != views[0].state.told):
                await self._conduct([shown], quiet=True)
            return line

    async def join(self, inbox: Inbox) -> None:
        await self.read(lambda organism: organism.join(inbox))

    async def notice(self, files: Files) -> None:
        """Takes in what the workspace looks like now."""
        async with self.turn:
            now = self.clock()
            overdue = now >= self.organism.timers.next_mark
            if not overdue:
                await self._be_present()
            await self._see(files, quiet=overdue)  # before the marks, which will count these files
            await self._be_present()

    async def look_again(self) -> None:
        await self.notice(await self.survey(max(self.clock(), self.organism.now)))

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
        organism = self.organism
        async with self.turn:
            await self._be_present()
            while organism.now < until:
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._conduct_in_batches(organism.marks(min(until, organism.now + DAY)))
                self.journal.turn_page()

    def since(self, now: float) -> float:
        return horizon(self.organism.now, now, self._pulse)

    async def survey(self, now: float) -> Files:
        return await self.source.survey(self.since(now), now, self._pulse)

    @enable_ki_protection
    async def _be_present(self) -> None:
        if self.closed or not self.awake:
            raise ClosedError("the being has closed")
        organism, now = self.organism, self.clock()
        if now >= (mark := organism.timers.next_mark):
            if self.source.is_stale(now, self._pulse):
                await self._see(await self.survey(now))
            if now - mark > GRACE:
                await self._cross_gap(now, GRACE)
            else:
                for wave in organism.marks(now):
                    await self.conductor.conduct(wave)
                self.saver.nudge()
        elif now > organism.now:
            organism.now = now
        elif now < organism.now - DAY:
            self._re_anchor(now - organism.now)
            await self._see(await self.survey(now))
        self.journal.turn_page()

    async def _cross_gap(self, now: float, grace: float) -> None:
        self.journal.write(Gap(now, grace))
        await self._conduct_in_batches(self.organism.gap(now, grace))

    @enable_ki_protection
    async def _conduct_in_batches(self, waves: Iterator[Wave]) -> None:
        while batch := list(islice(waves, BATCH)):
            await self.conductor.conduct_all(batch)
        self.saver.nudge()

    def _re_anchor(self, seconds: float) -> None:
        warn_of_step(seconds)
        self.journal.write(Shift(seconds))
        self.organism.shift(seconds)
        self.saver.nudge()

    # Waves

    @enable_ki_protection
    async def _conduct(self, letters: Sequence[Letter], quiet: bool = False) -> Wave:
        organism = self.organism
        before = organism.states.copy()
        wave = organism.event(*letters, quiet=quiet)
        await self.conductor.conduct(wave)
        if isinstance(wave.error, InputError | StoreError):
            raise wave.error
        if not wave.request or any(a is not b for a, b in zip(before, wave.states, strict=True)):
            self.journal.write(*letters)
        self.saver.nudge()
        if wave.error:
            raise wave.error
        return wave

    async def _see(self, files: Files, quiet: bool = True) -> None:
        pulse = self.organism.cell("workspace_pulse")
        if not pulse.off and files != pulse.state.files:
            await self.conductor.conduct(self.organism.event(files, quiet=quiet))
            self.journal.write_files(files)
            self.saver.nudge()

    def _commit(self, commit: Commit) -> None:
        try:
            self._ledger.commit(commit)
        except OSError as error:
            self._failed(error)
            raise store_error(error) from error

    def _failed(self, error: OSError) -> None:
        self.saver.failed(error)

    def _note_for_debugging(self, letter: Letter) -> None:
        summary = {"t": self.organism.now} | msgspec.to_builtins(letter)
        self._ledger.note(Commit(lines=[Line(DEBUG_PATH, summary)]))

    # Beginning and end

    async def wake(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Catches up from the last stop to now. Callers wait for their turn meanwhile."""
        organism = self.organism
        async with self.turn:
            task_status.started()
            now = max(self.clock(), self._latest)
            pulse = organism.cell("workspace_pulse").state
            is_new = pulse and not (pulse.samples or pulse.usual)  # then it rebuilds the past day
            since = horizon(now - DAY if is_new else organism.now, now, self._pulse)
            files = await self.source.survey(since, now, self._pulse)
            self.journal.write_files(files)
            self.journal.write(Start())
            await self.conductor.conduct(organism.event(files, Started(), quiet=True))
            organism.take_readings_as_published()
            await self._cross_gap(now, grace=0)
            self.journal.turn_page()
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
                    await self.saver.save()
            finally:
                self.organism.bus.close()

    async def _last_waves(self, settle: bool) -> None:
        await self._be_present()
        if settle:
            await self.conductor.conduct(self.organism.event(Closing()))
            self.journal.write(Closing())
        self.journal.stop()

"""The tasks that a being on real time runs besides its actors."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from weakref import WeakValueDictionary

import trio

from vagus.bus.errors import ClosedError, VagusError
from vagus.bus.publications import Fault
from vagus.bus.requests import LoadCards
from vagus.config.setup import Setup
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.core.timers import mark_after
from vagus.live.card_watch import until_changed
from vagus.live.checkpointer import in_thread
from vagus.live.driver import Driver
from vagus.live.timer import LONGEST_SLEEP, Timer
from vagus.live.workspace.real import RealWorkspace
from vagus.persistence.text import well_formed
from vagus.storage.card_folder import CardFolder
from vagus.storage.journal import Journal

log = logging.getLogger("vagus")
_first_to_fail = WeakValueDictionary[str, Driver]()


def report(driver: Driver, source: str, error: object) -> None:
    log.warning("%s: %s", source, error)
    driver.engine.publish(Fault(source=source, error=well_formed(str(error))))


async def repeat(driver: Driver, source: str, step: Callable[[], Awaitable[None]]) -> None:
    """Runs a step over and over. Its failure is reported, and never reaches the host."""
    while True:
        try:
            await step()
        except ClosedError:
            return
        except Exception as error:
            report(driver, source, error if isinstance(error, VagusError) else repr(error))
            await trio.sleep(LONGEST_SLEEP)


async def keep_time(driver: Driver, timer: Timer) -> None:
    """Leaves the marks to the timer, but for one that must wait, which would hold up the others."""
    await timer.keep_time_for(driver)
    await driver.keep_up()


class WorkspaceMonitor:
    """Passes on what the watcher hears, and scans the whole workspace just before each sample."""

    def __init__(self, driver: Driver, workspace: RealWorkspace) -> None:
        self._driver = driver
        self._workspace = workspace
        self._settings = driver.setup.settings.tables["workspace_pulse"]
        self._scanned_for = 0.0
        self._failure: str | None = None

    async def look(self) -> None:
        driver, workspace = self._driver, self._workspace
        await workspace.keep_watching(retry=False)
        if (failure := workspace.watcher.failure) != self._failure:
            self._failure = failure
            if failure:
                await self._follow_news()  # so that the pulse's notes say it too
                self._report(f"{failure}; the pulse goes on by scanning")
        mark = mark_after(driver.clock(), self._settings.period)
        lead = min(1 + 2 * workspace.scan_seconds, self._settings.period / 2)
        wait = mark - driver.clock() - (0 if mark == self._scanned_for else lead)
        wait = min(wait, LONGEST_SLEEP, workspace.next_glance - trio.current_time())
        with trio.move_on_after(max(0.001, wait)):
            await workspace.news.wait()
        if trio.current_time() >= workspace.next_glance:
            await workspace.glance()
        if mark != self._scanned_for and mark - driver.clock() <= lead:
            self._scanned_for = mark
            await driver.look_again()
            await workspace.keep_watching(retry=True)
        elif workspace.news.is_set():
            await self._follow_news()

    def _report(self, failure: str) -> None:
        """The cause is the process's, so each being publishes it, but only the first logs it."""
        first = _first_to_fail.get(failure)
        if first is None or first.closed:
            _first_to_fail[failure] = self._driver
            report(self._driver, "watcher", failure)
        else:
            self._driver.engine.publish(Fault(source="watcher", error=well_formed(failure)))

    async def _follow_news(self) -> None:
        driver, started = self._driver, trio.current_time()
        now = max(driver.clock(), driver.engine.now)
        await driver.notice(
            await self._workspace.follow_news(driver.since(now), now, self._settings)
        )
        # However busy the workspace is, most of the time stays the host's.
        await trio.sleep(min(5.0, 2 * (trio.current_time() - started)))


async def reload_cards(driver: Driver, setup: Setup, folder: CardFolder) -> None:
    """`setup` is the host's own, with no card's temperament or form in it."""
    await until_changed(folder)
    cards, problems = await in_thread(driver.store, lambda: folder.changes(driver.engine.now))
    for problem in problems:
        report(driver, "dlc", problem)
    if cards is not None:
        try:
            own = setup.with_default_card(folder.definitions)
            await driver.run(partial(_load_cards, LoadCards(cards), own, driver.journal))
        except VagusError:
            folder.forget()
            raise
        await driver.checkpointer.save()  # a card that comes back is read from its files


def _load_cards(request: LoadCards, setup: Setup, journal: Journal, engine: Engine) -> Call[None]:
    yield from engine.ask(request)
    if setup.given != engine.graph.setup.given:
        engine.reconfigure(Graph(setup))
        journal.begin_again()  # A replay learns of settings only from a keyframe.
        journal.rotate()

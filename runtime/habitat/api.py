"""A habitat, as its host sees it."""

import logging
import math
import threading
import time
from collections.abc import AsyncIterator, Callable, Hashable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Self, TypeVar

from vagus.api.being import Being
from vagus.api.lifetime import Closable, Opening
from vagus.api.subscription import Subscription, interest_of
from vagus.bus import limits
from vagus.bus.errors import ClosedError, InputError, StoreError
from vagus.bus.subscriptions import DEFAULT_BUFFER, Bus, Inbox
from vagus.config.clock import Clock, reader_of
from vagus.config.setup import Config, Setup, StrPath, setup_of
from vagus.habitat import changes
from vagus.habitat.feed import Follower
from vagus.habitat.runner import HabitatRunner
from vagus.habitat.search import ids_containing
from vagus.habitat.urges import HabitatUrge
from vagus.habitat.worker import Worker
from vagus.live.hosting import Hosted
from vagus.live.waiters import in_new_thread, result, until_ready
from vagus.persistence.sizes import shown

SWEEPS, CHECKS = object(), object()  # each kind shares a line in the queue
MOST_WAITING = limits.BUFFERED_MESSAGES - changes.PAGE - 1  # leaves room for a page and a `Lagged`
T = TypeVar("T")
log = logging.getLogger("vagus")


class HabitatBeing(Being):
    """A being in a habitat. It holds nothing but its `id`, so make one whenever you need it."""

    _runner: HabitatRunner

    def __init__(self, runner: HabitatRunner) -> None:
        super().__init__(runner)
        self.id = runner.id

    def __repr__(self) -> str:
        return f"<Being {self.id!r}>"


class Habitat(Closable):
    """Many beings in one database, from `open_habitat`. Any number of tasks may use it at once.

    A method raises `StoreError` within ten seconds if the database does not answer.
    """

    def __init__(self, worker: Worker, hosted: Hosted[Worker]) -> None:
        self._worker, self._hosted = worker, hosted

    def being(self, id: str) -> HabitatBeing:
        """The being with this id, which is born with its first write. It reads nothing yet."""
        return HabitatBeing(HabitatRunner(self._worker, checked_id(id)))

    async def take_urges(
        self, limit: int = 100, *, wait: float = 0, being: str | None = None
    ) -> list[HabitatUrge]:
        """Wakes those that are due, and returns up to `limit` urges, each to one caller only.

        It returns none only if no being is due, nor comes due with one within `wait` seconds.
        With `being`, it wakes only that one.
        """
        _check_limit(limit)
        if type(wait) not in (int, float) or not wait >= 0:
            raise InputError("wait must be a number of seconds, 0 or more")
        worker, deadline = self._worker, time.monotonic() + min(wait, 1e12)
        line = SWEEPS if being is None else checked_id(being)
        while True:
            await self._in_turn(line, lambda: worker.sweeper.gather_urges(limit, being))
            left = deadline - time.monotonic()
            if (found := worker.sweeper.hand_over(limit, being)) or left <= 0:
                return found
            await result(worker.feed.until_due(left, being))

    def urges(self) -> "UrgeStream":
        """Each urge as it comes due, for `async for`. It outlasts an outage of the database."""
        return UrgeStream(self)

    @asynccontextmanager
    async def subscribe(
        self,
        *topics: str,
        after: str | None = None,
        being: str | None = None,
        buffer: int = DEFAULT_BUFFER,
        current: bool = False,
        timeout: float | None = None,
        background: bool = False,
    ) -> AsyncIterator["Changes"]:
        """The changes of every being, or of one, from every worker and in each being's order.

        Each has `being_id` and a `cursor`, from which `after` resumes. Changes are kept for a
        day, and a subscriber that is further behind gets a `Lagged`. A change that this worker
        makes has come when the call returns, or with `background` a moment later. Use that for
        hundreds of subscribers, who then cost the calls nothing.

        Beyond `buffer` messages, changes wait in the database. `current` needs a `being`, and
        gives that being's own subscription, which has its readings too.
        """
        interest = interest_of(topics, buffer, current, timeout, background)
        being = None if being is None else checked_id(being)
        feed, position = self._worker.feed, None if after is None else _position_of(after)
        if not current:
            inbox = Inbox(Bus(changes.TOPICS).match(interest.topics), limits.BUFFERED_MESSAGES)
            follower = Follower(inbox, being, background, buffer=min(buffer, MOST_WAITING))
        elif being is None:
            raise InputError("current needs a being, whose readings it begins with")
        else:
            follower = await HabitatRunner(self._worker, being).follower(interest)
        try:
            await self._in_turn(follower, lambda: feed.join(follower, position))
            yield Changes(follower, interest.timeout)
        finally:
            feed.leave(follower)

    async def configure(self, id: str, /, **settings: Any) -> None:
        """Sets this being's own settings, over the habitat's. None takes one away again."""
        await self._in_turn(checked_id(id), lambda: self._worker.configure(id, settings))

    async def set_card(self, id: str, data: bytes | None) -> None:
        """Gives the being a Character Card of its own, which it plays in place of the habitat's.

        `data` is the bytes of the card's file, of which no picture is kept. None takes it away.
        """
        await self._in_turn(checked_id(id), lambda: self._worker.set_card(id, data))

    async def settings(self, id: str) -> dict[str, Any] | None:
        """The being's own settings, or None if it was never written."""
        return await self._in_turn(checked_id(id), lambda: self._worker.settings(id))

    async def ids(
        self, prefix: str = "", after: str | None = None, limit: int = 1_000, containing: str = ""
    ) -> list[str]:
        """The ids of the stored beings, sorted. For the next page, pass the last as `after`.

        `containing` keeps those that have this text anywhere, in any case.
        """
        _check_limit(limit)
        if not isinstance(containing, str):
            raise InputError(f"containing must be text, not {shown(containing)}")
        for name, text in (("prefix", prefix), ("after", after)):
            if text != "" and (name, text) != ("after", None):
                checked_id(text, name)
        read = partial(self._worker.ids, prefix)
        return await self._in_turn(object(), lambda: ids_containing(read, containing, after, limit))

    async def export(self, id: str) -> bytes:
        """A zip of the being's state folder, with its memory, its journal and its own settings."""
        return await self._in_turn(checked_id(id), lambda: self._worker.export(id))

    async def import_(self, id: str, source: bytes | StrPath) -> None:
        """Stores an export or a closed state folder as this being, in place of any there is."""
        await self._in_turn(checked_id(id), lambda: self._worker.import_(id, source))

    async def erase(self, id: str) -> None:
        """Deletes all that is stored of the being."""
        await self._in_turn(checked_id(id), lambda: self._worker.erase(id))

    async def check(self) -> None:
        """Raises `StoreError`, with the cause, if the habitat could not store a call now."""
        await self._in_turn(CHECKS, self._worker.check)

    async def aclose(self) -> None:
        """Waits for the calls under way, even if cancelled, and lets go of the database."""
        await self._hosted.aclose()

    async def _in_turn(self, line: Hashable, work: Callable[[], T]) -> T:
        return await result(self._worker.queue.submit(line, work))


class Changes(Subscription):
    """A subscription to a habitat."""

    def __init__(self, follower: Follower, timeout: float) -> None:
        super().__init__(follower.inbox, until_ready, timeout)
        self._follower = follower

    @property
    def cursor(self) -> str | None:
        """Where to resume from, even if nothing has come yet. None while messages are waiting."""
        position = self._follower.position
        return None if self._follower.inbox.waiting else str(position)


class UrgeStream:
    """It takes one urge at a time, so leaving the loop loses none. It ends with the habitat."""

    def __init__(self, habitat: Habitat) -> None:
        self._habitat = habitat

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> HabitatUrge:
        habitat, warned = self._habitat, False
        while True:
            try:
                return (await habitat.take_urges(1, wait=math.inf))[0]
            except ClosedError:
                raise StopAsyncIteration from None
            except StoreError as error:
                if not warned:
                    log.warning("no urges can be taken for now: %s", error)
                warned = True
                await result(habitat._worker.feed.until_due(1))

    async def aclose(self) -> None:
        """It holds nothing; this is for `contextlib.aclosing`."""


def open_habitat(
    url: StrPath, *, config: Config | StrPath | None = None, clock: Clock | None = None
) -> Opening[Habitat]:
    """Opens the habitat in a SQLite file or at a `postgresql://` URL, under asyncio or trio.

    It creates its tables if need be. `config` is a `Config` or the path of a TOML file, and
    `clock` returns epoch seconds or a datetime. Use it with `async with`, or await it and call
    `aclose` later.
    """
    return opened(url, config, clock)


def opened(
    url: StrPath,
    config: Config | Setup | StrPath | None,
    clock: Clock | None,
    *,
    visiting: bool = False,
) -> Opening[Habitat]:
    """A command is `visiting`: its settings are not recorded as the habitat's."""

    def make_worker() -> Worker:
        record = config is not None and not visiting
        return Worker(url, setup_of(config).with_environment(), reader_of(clock), record)

    async def connect() -> Habitat:
        hosted = _HostedWorker(make_worker)
        return Habitat(await hosted.open(), hosted)

    return Opening(connect)


class _HostedWorker(Hosted[Worker]):
    """Opening and closing block. One thread does both, as none may start while a program exits."""

    def __init__(self, make: Callable[[], Worker]) -> None:
        super().__init__()
        self._make, self._stopped = make, threading.Event()

    def start(self) -> Future[None]:
        return in_new_thread(self._live, "vagus.habitat")

    def stop(self) -> None:
        self._stopped.set()

    def _live(self) -> None:
        self.thread = threading.current_thread()
        try:
            self.opened.set_result(worker := self._make())
        except BaseException as error:
            self.opened.set_exception(error)
        else:
            self._stopped.wait()
            worker.close()


def checked_id(given: object, name: str = "a being's id") -> str:
    if not isinstance(given, str) or not 0 < len(given) <= limits.ID_CHARS:
        raise InputError(f"{name} must be text of 1 to {limits.ID_CHARS} characters")
    if not given.isprintable():
        raise InputError(f"{name} must be printable, and {shown(given)} is not")
    return given


def _check_limit(limit: object) -> None:
    if type(limit) is not int or not 0 < limit <= limits.PAGE_ITEMS:
        raise InputError(f"limit must be a whole number from 1 to {limits.PAGE_ITEMS:,}")


def _position_of(cursor: object) -> int:
    if not isinstance(cursor, str) or not (cursor.isascii() and cursor.isdigit()) or cursor[18:]:
        raise InputError(f"after must be the cursor of a change, not {shown(cursor)}")
    return int(cursor)

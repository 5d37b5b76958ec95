"""Brings a worker the habitat's news: changes for its subscribers, and that a being is due.

One thread listens, from the first subscriber or waiter on. Each subscriber has its own position
in the log of changes, so one that reads slowly is only left behind, and loses nothing.
"""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cache, partial
from typing import Any

from vagus.bus.errors import StoreError
from vagus.bus.publications import Publication
from vagus.bus.subscriptions import DEFAULT_BUFFER, Inbox
from vagus.core.engine import Engine
from vagus.habitat import changes, rows
from vagus.habitat.database import Database
from vagus.habitat.mirror import Mirror

REFRESH = 30.0  # the database is asked this often even with no news, as a notice can get lost
NUMBERING_WAIT = 0.5  # Calls wait behind it, so not for long, should another worker have frozen.
AT_ONCE, PAUSE = 20, 0.001  # background subscribers that are served, before calls get a turn
log = logging.getLogger("vagus")


class Follower:
    """One subscription. With a `mirror` it is to one being, and drops what it has no room for.

    One in the `background` is served by the feed's thread alone, so it costs a call nothing.
    """

    def __init__(
        self,
        inbox: Inbox,
        being: str | None,
        background: bool,
        mirror: Mirror | None = None,
        buffer: int = DEFAULT_BUFFER,
    ) -> None:
        self.inbox, self.being, self.mirror, self.background = inbox, being, mirror, background
        self.position, self._buffer = 0, buffer

    def put(self, message: Publication) -> None:
        (self.mirror or self.inbox).put([message])

    @property
    def has_room(self) -> bool:
        return bool(self.mirror) or self.inbox.waiting < self._buffer


class Feed:
    def __init__(
        self,
        database: Database,
        clock: Callable[[], float],
        look: Callable[[str], tuple[Engine, int]],
        due_times: Callable[[set[str | None]], dict[str | None, float]],
    ) -> None:
        """`look` gives a being's engine as of now, and the revision of its row."""
        self._database, self._clock, self._look = database, clock, look
        self._due_times = due_times
        self._lock = threading.RLock()  # held while subscribers are served
        self._followers: set[Follower] = set()
        self._foreground: set[Follower] = set()
        self._head = 0  # the latest position that is known here
        # Each with the time at which it gives up, and the one being that it waits for, if any.
        self._waiters: dict[Future[None], tuple[float, str | None]] = {}
        self._due: dict[str | None, float] = {}
        self._due_known_at = -math.inf
        self._thread = threading.Thread(target=self._run, name="vagus.feed", daemon=True)
        self._starting = threading.Lock()
        self._closed = False

    def join(self, follower: Follower, after: int | None) -> None:
        """It blocks. With no `after`, the follower starts at the present."""
        with self._lock:
            head = self._number()
            follower.position = head if after is None else after
            self._serve([follower])
            self._reflect([follower])
            if not follower.inbox.closed:  # its caller may have been cancelled meanwhile
                self._followers.add(follower)
                if not follower.background:
                    self._foreground.add(follower)
        self._start()

    def leave(self, follower: Follower) -> None:
        follower.inbox.close()
        self._followers.discard(follower)
        self._foreground.discard(follower)

    def until_due(self, seconds: float, being: str | None = None) -> Future[None]:
        """Done once that or any being may be due, or after `seconds`, or on closing."""
        self._waiters[waiter := Future[None]()] = time.monotonic() + seconds, being
        self._due_known_at = -math.inf
        self._start()
        return waiter

    def written(self, beings: Collection[str], published: bool) -> None:
        """After a commit of this worker, so that its subscribers have the news when it returns."""
        if followers := self._foreground.copy():
            own = [f for f in followers if f.mirror and f.being in beings]
            if own or published:
                with suppress(StoreError), self._lock:
                    if published:
                        self._poll([f for f in followers if f.position >= self._head])
                    self._reflect(own)

    def close(self) -> None:
        with self._starting:
            self._closed = True
        if self._thread.is_alive():
            self._thread.join()
        for follower in self._followers.copy():
            self.leave(follower)
        self._wake_waiters(math.inf)

    def _start(self) -> None:
        with self._starting:
            if self._closed:
                self._wake_waiters(math.inf)
            elif self._thread.ident is None:
                self._thread.start()

    def _run(self) -> None:
        listener, polled_at, behind, failing = self._database.listener(), -math.inf, False, False
        while not self._closed:
            if not behind and listener.wait():
                polled_at = self._due_known_at = -math.inf
            try:
                self._watch_due()
                if self._followers and time.monotonic() - polled_at > REFRESH:
                    self._number()
                    polled_at = time.monotonic()
                behind, failing = self._keep_up(), False
            except Exception as error:  # nobody waits for this thread, so it must go on
                if not failing:
                    log.warning("the habitat's changes cannot be followed for now: %s", error)
                behind, failing, polled_at = False, True, -math.inf
                self._wake_waiters(time.monotonic())
        listener.close()

    def _keep_up(self) -> bool:
        """Serves a page to each follower that is behind. Returns whether there was any."""
        followers = self._followers.copy()
        behind = [f for f in followers if f.position != self._head and f.has_room]
        self._serve(behind)
        with self._lock:
            self._reflect(self._followers.copy())
        return bool(behind)

    def _poll(self, followers: list[Follower]) -> None:
        self._number()
        self._serve([follower for follower in followers if follower.has_room])

    def _number(self) -> int:
        with self._lock:
            unnumbered, self._head = self._database.read(changes.head)
            if unnumbered:
                self._head = self._database.write(changes.number, NUMBERING_WAIT)
            return self._head

    def _serve(self, followers: Iterable[Follower]) -> None:
        alike: dict[int, list[Follower]] = defaultdict(list)
        for follower in followers:
            alike[follower.position].append(follower)
        for position, group in alike.items():
            with self._lock:
                read = partial(changes.page_after, position=position, now=self._clock())
                page = self._database.read(read)
                self._head = page.head
                messages = [cache(change.message) for change in page.changes]  # read if wanted
                unserved = [follower for follower in group if follower.position == position]
                _deliver(page, messages, [f for f in unserved if not f.background])
            rest = [follower for follower in unserved if follower.background]
            for start in range(0, len(rest), AT_ONCE):
                if start:
                    time.sleep(PAUSE)
                _deliver(page, messages, rest[start : start + AT_ONCE])

    def _reflect(self, followers: Iterable[Follower]) -> None:
        mirrors = [(f.being, m) for f in followers if f.being and (m := f.mirror)]
        mirrors = [(being, mirror) for being, mirror in mirrors if mirror.wants_readings]
        if not mirrors:
            return
        beings = {being for being, _ in mirrors}
        revisions = self._database.read(lambda tx: rows.column_of(tx, "revision", beings))
        for being, mirror in mirrors:
            if mirror.revision == revisions.get(being, 0):
                mirror.advance(self._clock())
                continue
            try:
                mirror.take_up(*self._look(being))
            except StoreError:
                if mirror.revision is None:  # else one being's trouble would stop all the others
                    raise

    def _watch_due(self) -> None:
        if self._waiters:
            now = self._clock()
            if abs(now - self._due_known_at) > REFRESH:
                self._due_known_at = now
                beings = {being for _, being in self._waiters.copy().values()}
                self._due = dict.fromkeys(beings, -math.inf)  # a failure is for a waiter to meet
                self._due = self._due_times(beings)
            self._wake_waiters(time.monotonic(), {b for b, due in self._due.items() if due <= now})

    def _wake_waiters(self, until: float, due: Collection[str | None] = ()) -> None:
        for waiter, (deadline, being) in self._waiters.copy().items():
            if deadline <= until or being in due or waiter.cancelled():
                self._waiters.pop(waiter, None)
                with suppress(InvalidStateError):  # cancelled, or woken by another thread
                    waiter.set_result(None)


def _deliver(
    page: changes.ChangePage, messages: Sequence[Callable[[], Any]], followers: list[Follower]
) -> None:
    by_being: dict[str | None, list[Follower]] = defaultdict(list)
    for follower in followers:
        by_being[follower.being].append(follower)
        if page.lagged:
            follower.put(page.lagged)
    for change, message in zip(page.changes, messages, strict=True):
        for follower in (*by_being.get(None, ()), *by_being.get(change.being, ())):
            if change.topic in follower.inbox.topics:
                follower.put(message())
    for follower in followers:  # last, as `Changes.cursor` takes all before it as delivered
        follower.position = page.end

"""Twelve cells and their timers, with no tasks, clock or files.

It decides which waves there are and publishes what comes of them. Who runs the cells is up to the
caller: a living being gives each its own task, and `run` calls them one after another.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from vagus.actors.locale import DAY, Locale
from vagus.actors.rules import Deferred, Reading, Rules
from vagus.bus.errors import ActorError
from vagus.bus.messages import Lapse, Request
from vagus.bus.publications import Publication, ReadingChange
from vagus.bus.subscriptions import Bus, Inbox
from vagus.core.actor import Cell
from vagus.core.graph import ROUTES
from vagus.core.timers import Timers, mark_after
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit

GRACE = 90.0  # a mark that is noticed later than this was missed
EVENT_TOPICS = ("hormone/edge", "urge", "dlc/change", "runtime/fault")


def _keep_nothing(commit: Commit) -> None:
    pass


def _stamped(rules: Rules[Any, Any, Any], at: datetime, view: Any) -> Any:
    return rules.stamp(rules.reading(view), view, at)


class Engine:
    def __init__(
        self,
        actors: Sequence[Rules[Any, Any, Any]],
        states: Mapping[str, Any],
        now: float,
        commit: Callable[[Commit], None] = _keep_nothing,
    ) -> None:
        """`actors` are in the wiring's order. One that has no state is disabled."""
        self.cells = [Cell(rules, states.get(rules.name), commit) for rules in actors]
        self.states = [cell.state for cell in self.cells]
        self.locale: Locale = actors[0].locale
        self.now = now
        self.ticks = 0
        self.stirred = 0  # who has run since this was last cleared
        self._topics = [rules.topic for rules in actors]
        self.bus = Bus([*filter(None, self._topics), *EVENT_TOPICS])
        self._listened = 0
        self.timers = self._timers(now)

    def cell(self, name: str) -> Cell:
        return self.cells[ROUTES.index[name]]

    def put(self, name: str, state: Any) -> None:
        cell = self.cell(name)
        cell.state = self.states[cell.index] = state
        self.stirred |= cell.bit

    # Which waves there are

    def marks(self, until: float) -> Iterator[Wave]:
        """A wave for each mark up to `until`, which the being lives through."""
        timers = self.timers
        while (mark := timers.next_mark) <= until:
            due = timers.fire()
            self.ticks += due.bit_count()
            yield Wave(self.cells, self.states, mark, due, due & self._listened)
        self.now = max(self.now, until)

    def gap(self, until: float, grace: float = GRACE) -> Iterator[Wave]:
        """The waves that make up for a time off or asleep. At most a day of marks is replayed."""
        end = max(self.now, until - grace)
        start, timed = max(self.now, until - DAY), self._timed()
        missed = sum(cell.bit for cell, period in timed if mark_after(self.now, period) <= end)
        replaying = [(cell, period) for cell, period in timed if cell.rules.replays_marks]
        for cell, period in replaying:
            if cell.index in ROUTES.hearers[Lapse] and mark_after(self.now, period) <= start:
                yield self._missed(mark_after(self.now, period), letter=Lapse())
        timers = Timers([(cell.bit, period) for cell, period in replaying], start)
        while (mark := timers.next_mark) <= end:
            yield self._missed(mark, timers.fire())
        self.timers = self._timers(end)
        for wave in self.marks(until):
            missed &= ~wave.due
            yield wave
        due = missed & ~sum(cell.bit for cell, _ in replaying)
        yield self._missed(until, due, missed & self._listened)

    def _missed(self, now: float, due: int = 0, telling: int = 0, letter: object = None) -> Wave:
        wave = Wave(self.cells, self.states, now, due, telling)
        wave.missed = True
        if letter:
            wave.post(letter)
        return wave

    def event(self, *letters: object, quiet: bool = False) -> Wave:
        """A wave for letters or a request, now. If `quiet`, no reading goes out."""
        wave = Wave(self.cells, self.states, self.now)
        wave.listened = 0 if quiet else self._listened
        for letter in letters:
            if isinstance(letter, Request):
                wave.request = letter
                wave.called |= self.working(letter.actor).bit
            else:
                wave.post(letter)
        return wave

    def shift(self, seconds: float) -> None:
        """Moves the present and every stored time."""
        for cell in self.cells:
            if cell.state is not None:
                self.put(cell.rules.name, cell.rules.shift(cell.state, seconds))
        self.now = round(self.now + seconds, 3)
        self.timers = self._timers(self.now)

    def _timed(self) -> list[tuple[Cell, int]]:
        periods = ((cell, cell.rules.period) for cell in self.cells if cell.state is not None)
        return [(cell, period) for cell, period in periods if period]

    def _timers(self, now: float) -> Timers:
        return Timers([(cell.bit, period) for cell, period in self._timed()], now)

    # What comes of them

    def run(self, wave: Wave) -> Wave:
        for cell in self.cells:
            if wave.called & cell.bit:
                cell.run(wave)
        self.finish(wave)
        return wave

    def finish(self, wave: Wave) -> None:
        self.stirred |= wave.called
        if not wave.news:
            return
        bus, at = self.bus, wave.at or self.locale.local(wave.now)
        for index in sorted(wave.news):
            for news in wave.news[index]:
                if isinstance(news, Reading):
                    topic = self._topics[index] or ""
                    bus.deliver(ReadingChange(topic=topic, at=at, seq=bus.seq + 1, reading=news))
                elif not isinstance(news, Deferred):
                    bus.publish(news, at)
                elif bus.audiences[news.topic]:
                    for publication in self._made(news, wave, self.cells[index]):
                        bus.publish(publication, at)

    def _made(self, news: Deferred, wave: Wave, cell: Cell) -> Sequence[Publication]:
        try:
            return news.make()
        except Exception as error:
            cell.fail(wave, error)
            return ()

    def publish(self, message: Publication) -> None:
        self.bus.publish(message, self.locale.local(self.now))

    def join(self, inbox: Inbox) -> None:
        before = self._listened
        self.bus.join(inbox)
        self._count_listeners()
        self.take_readings_as_published(~before)  # nobody kept track of these

    def take_readings_as_published(self, actors: int = ROUTES.everyone) -> None:
        """From here on, only a change from the present readings is news."""
        wave = self.look()
        for cell in self.cells:
            if cell.bit & self._listened & actors and not cell.off:
                cell.published = self._guarded(wave, cell, cell.rules.reading)
        self.finish(wave)

    def leave(self, inbox: Inbox) -> None:
        self.bus.leave(inbox)
        self._count_listeners()

    def _count_listeners(self) -> None:
        topics = enumerate(self._topics)
        self._listened = sum(1 << i for i, topic in topics if topic and self.bus.audiences[topic])

    # Looking

    def look(self) -> Wave:
        """A wave of views at the present instant, which stores nothing."""
        return Wave(self.cells, self.states, self.now)

    def read(self, name: str, show: Callable[[Any], Any]) -> Any:
        """What `show` makes of an actor's present view."""
        wave = self.look()
        shown = self._guarded(wave, self.working(name), show)
        self._raise_fault(wave)
        return shown

    def views(self, *names: str) -> list[Any]:
        wave = self.look()
        views = [wave.view(ROUTES.index[name]) for name in names]
        self._raise_fault(wave)
        return views

    def readings(self) -> dict[str, Any]:
        """Every sense's and the hormones' reading. One that is off reads None."""
        wave, at = self.look(), self.locale.local(self.now)
        readings: dict[str, Any] = {}
        for cell, topic in zip(self.cells, self._topics, strict=True):
            if topic:
                stamped = partial(_stamped, cell.rules, at)
                readings[cell.rules.name] = None if cell.off else self._guarded(wave, cell, stamped)
        self._raise_fault(wave)
        return readings

    def working(self, name: str) -> Cell:
        cell = self.cell(name)
        if cell.off:
            why = "disabled" if cell.state is None else "switched off after repeated faults"
            raise ActorError(f"{name} is {why}")
        return cell

    def _guarded(self, wave: Wave, cell: Cell, show: Callable[[Any], Any]) -> Any:
        view = wave.view(cell.index)
        if cell.index in wave.news:  # its view failed
            return None
        try:
            return show(view)
        except Exception as error:
            cell.fail(wave, error)
            return None

    def _raise_fault(self, wave: Wave) -> None:
        if wave.error:
            self.finish(wave)
            raise wave.error

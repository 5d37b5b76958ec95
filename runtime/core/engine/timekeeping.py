"""How time passes for a being: mark by mark, across a gap, asleep, or with its clock set back."""

from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import islice
from operator import attrgetter

from vagus.actors.locale import DAY
from vagus.bus.errors import ActorError
from vagus.bus.events import UrgeUndelivered
from vagus.bus.limits import STANDSTILL_SECONDS
from vagus.core.engine.calls import Calls
from vagus.core.engine.effects import Call
from vagus.core.gap import JUST_BEFORE, missed_waves
from vagus.core.records import Gap, Shift
from vagus.core.sleep import kept_waves, wake_mark
from vagus.core.timers import mark_after
from vagus.core.wave import Wave, wave_at

GRACE = 90.0  # a mark that is noticed later than this was missed
BATCH = 64  # waves for each wake-up of the actors, where they need not come one by one
STOPS = 100  # in one sleep, for news on the way; any more is made up for at its end


class Timekeeping(Calls):
    def advance(self, now: float) -> Call[None]:
        """Comes up to what a clock shows. One that is behind by up to an hour is waited for."""
        if now >= (mark := self.timers.next_mark):
            if now - mark > GRACE:
                yield from self.cross(now, GRACE)
            else:
                yield from self.live_marks(now)
        elif now > self.now:
            self.now = now
        elif now < self.now - STANDSTILL_SECONDS:
            self.shift(now - self.now)
        if self._urge_unheard:
            yield from self._take_urge_back()
        if self.recorder:
            self.recorder.rotate()

    def live_marks(self, until: float) -> Call[None]:
        """Lives through the marks up to a time, one by one."""
        while self.timers.next_mark <= until:
            yield (wave := self._next_mark())
            self.finish(wave)
            if wave.follow_ups:
                yield from self._follow_up(wave)
        if until > self.now:
            self.now = until

    def live_until(self, until: float) -> Call[None]:
        """The same in batches, which spares the actors' tasks wake-ups on virtual time."""
        while self.now < until:
            end = min(until, self.now + DAY)
            if not self.bus.audiences["urge"]:  # so that each is taken back before the next
                gate = [self.actor("silence_gate")]
                end = min(end, wake_mark(gate, self.actors, self.states, self.now))
            yield from self._in_batches(self._marks(end))
            if self._urge_unheard:
                yield from self._take_urge_back()
            if self.recorder:
                self.recorder.rotate()

    def _take_urge_back(self) -> Call[None]:
        """An urge that no subscriber heard is not unanswered. The journal tells a replay so."""
        self._urge_unheard = False
        if self.recorder:  # A copy that is only read has no subscriber either.
            with suppress(ActorError):  # which is published as a fault
                yield from self.deliver([UrgeUndelivered(backoff=False)])

    def cross(self, until: float, grace: float = 0) -> Call[None]:
        """Makes up for a time off or asleep. The marks of the last `grace` seconds are lived."""
        self._record(Gap(until, grace))
        yield from self._in_batches(self._gap(until, grace))
        yield from self._tell_missed(published=True)

    def wake(self, now: float, grace: float = GRACE) -> Call[None]:
        """Like `advance`, for a being that sleeps. Only the last `grace` seconds raise urges."""
        if self.next_due <= now:
            yield from self.sleep(now, grace)
        yield from self.advance(now)

    def sleep(self, until: float, grace: float = 0) -> Call[None]:
        """Arrives at the states that living every mark would give, but for the urges.

        The marks of the last `grace` seconds are lived, and may raise urges.
        """
        self._record(Gap(until, grace, asleep=True))
        if not grace or self.next_due <= until - grace:
            yield from self._sleep(until - grace)
        yield from self._in_batches(self._late_marks(until))
        yield from self._tell_missed(published=True)

    def _sleep(self, until: float) -> Call[None]:
        wakers = [actor for actor in self.actors if actor.ticks and actor.rules.makes_up]
        for _ in range(STOPS):
            if (mark := wake_mark(wakers, self.actors, self.states, self.now)) > until:
                break
            yield from self._in_batches(self._slept(mark - JUST_BEFORE))
            yield from self._in_batches(self._late_marks(mark, missed=True))
        yield from self._in_batches(self._slept(until))

    def wakes_at(self, look_ahead: float = 0.0) -> float:
        """Until then it has nothing to say, unless an event comes. It may be infinity."""
        wakers = (actor for actor in self.actors if actor.ticks)
        return wake_mark(wakers, self.actors, self.states, self.now, look_ahead)

    def shift(self, seconds: float) -> None:
        """Moves the present and every stored time, after the clock was set far back."""
        self._record(Shift(seconds))
        for actor in self.actors:
            if actor.state is not None:
                self.put(actor.rules.name, actor.rules.shift(actor.state, seconds))
        self.now = round(self.now + seconds, 3)
        self.timers = self._timers(self.now)

    def _marks(self, until: float) -> Iterator[Wave]:
        timers = self.timers
        while timers.next_mark <= until:
            yield self._next_mark()
        self.now = max(self.now, until)

    def _late_marks(self, until: float, missed: bool = False) -> Iterator[Wave]:
        for wave in self._marks(until):
            wave.plain, wave.missed, wave.unattended = False, missed, not missed
            yield wave

    def _next_mark(self) -> Wave:
        mark, due = self.timers.next_mark, self.timers.fire()
        self.ticks += due.bit_count()
        stepping, telling = due & self._ticking, due & self._listened
        views = [None] * len(self.states)
        return Wave(self.actors, self.states, mark, views, due, stepping, telling, due, True)

    def _slept(self, until: float) -> Iterator[Wave]:
        actors, states, until = self.actors, self.states, max(self.now, until)
        kept = kept_waves(actors, states, self.now, until)
        leaps = missed_waves(actors, states, self.now, until, until, asleep=True)
        yield from merge(kept, leaps, key=attrgetter("now"))
        self.now, self.timers = until, self._timers(until)

    def _gap(self, until: float, grace: float) -> Iterator[Wave]:
        end = max(self.now, until - grace)
        missed = due = 0
        for actor in self.actors:
            if actor.period and mark_after(self.now, actor.period) <= end:
                missed |= actor.bit
                due |= 0 if actor.rules.replays_marks else actor.bit
        since, cards = self.now, self.actor("dlc")
        for _ in range(0 if cards.off else STOPS):  # a card's feelings come when they would have
            mark = max(since, cards.rules.next_follow_up(cards.state))
            if mark > end:
                break
            yield from missed_waves(self.actors, self.states, since, mark, until)
            stop = wave_at(self.actors, self.states, mark, cards.bit)
            stop.missed, since = True, mark
            yield stop
        yield from missed_waves(self.actors, self.states, since, end, until)
        self.timers = self._timers(end)
        for wave in self._late_marks(until):
            missed &= ~wave.due
            yield wave
        last = wave_at(self.actors, self.states, until, due & missed, missed & self._listened)
        last.missed = True
        yield last

    def _in_batches(self, waves: Iterator[Wave]) -> Call[None]:
        while batch := self._next_batch(waves):
            yield batch
            for wave in batch:
                self.finish(wave)
            if batch[-1].follow_ups:
                yield from self._follow_up(batch[-1])

    def _next_batch(self, waves: Iterator[Wave]) -> list[Wave]:
        """It ends with a wave that may need a follow-up, which must come before the next."""
        cards, end, batch = self.actor("dlc"), None, []
        for wave in islice(waves, BATCH):
            batch.append(wave)
            if wave.due & cards.bit and not cards.off:
                end = end or cards.rules.next_follow_up(cards.state)
                if wave.now >= end:
                    break
        return batch

"""A being's whole state and all its policy, with no event loop, clock or store.

Whatever changes the state is a `Call`: a generator that yields effects and returns its result. The
caller carries each effect out before it asks for the next:

- a `Wave`, or a list of them, is run through the actors, by their own tasks or by `run_inline`;
- a `Commit` is stored. If that fails, the caller throws the error in, and the call is undone;
- a `Note` is stored if it can be.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from heapq import merge
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, Protocol, TypeVar

import msgspec
from msgspec.structs import replace

from vagus.actors.locale import DAY
from vagus.actors.memory import mood_of, with_feeling
from vagus.actors.nudge import Advice
from vagus.actors.rules import AnyRules, Deferred, Instant, Reading, SenseReader
from vagus.bus.errors import ActorError, InputError
from vagus.bus.limits import STANDSTILL_SECONDS
from vagus.bus.messages import ClauseShown, Closing, Files, Started
from vagus.bus.publications import Publication, ReadingChange
from vagus.bus.requests import Request, TellMissed
from vagus.bus.subscriptions import Bus, Inbox
from vagus.core import keys
from vagus.core.actor import Actor, Faults
from vagus.core.gap import JUST_BEFORE, missed_waves
from vagus.core.graph import Graph
from vagus.core.records import Asked, Gap, Message, Record, Shift, Start
from vagus.core.routine import Routine, routine_after, routine_at
from vagus.core.sense_paths import sense_reader
from vagus.core.sleep import kept_waves, wake_mark
from vagus.core.timers import Timers, mark_after
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit, Line
from vagus.persistence.documents import FORMAT_VERSION, refuse_newer
from vagus.persistence.search.weight import Mood

GRACE = 90.0  # a mark that is noticed later than this was missed
BATCH = 64  # waves for each wake-up of the actors, where they need not come one by one
STOPS = 100  # in one sleep, for news on the way; any more is made up for at its end
DEBUG_PATH = "hormone/events.jsonl"
T = TypeVar("T")


class Note(NamedTuple):
    commit: Commit


Effect = Wave | list[Wave] | Commit | Note
Call = Generator[Effect, None, T]


class Recorder(Protocol):
    """Is told all that comes in, which is enough to live the same life again."""

    def write(self, *records: Record) -> None: ...

    def write_files(self, files: Files) -> None: ...

    def rotate(self) -> None:
        """The engine is between two calls, so its states could begin a new file."""

    def stop(self) -> None: ...


class Dump(msgspec.Struct, omit_defaults=True):
    version: int
    now: Instant
    states: dict[str, memoryview]  # views, so that decoding copies none of them
    faults: dict[str, Faults] = {}
    seq: int = 0
    known: keys.Keys = {}
    routine: Routine | None = None


class Engine:
    def __init__(
        self, graph: Graph, states: Mapping[str, Any], now: float, routine: Routine | None = None
    ) -> None:
        """An actor that has no state is disabled."""
        self.routine = routine = routine_at(routine, graph.setup)
        graph = graph.variant(routine.zone, routine.day_starts) if routine else graph.home
        self.graph, self.locale = graph, graph.locale
        topology = self.topology = graph.topology
        self.actors = [Actor(rules, states.get(rules.name), topology) for rules in graph.rules]
        self.states = [actor.state for actor in self.actors]
        self.now = now
        self.ticks = 0
        self.dirty = 0  # who has run since this was last cleared
        self.keys: keys.Keys = {}
        self.keys_bit = topology.everyone + 1  # stands for them in `dirty`
        self.memory_bit = self.keys_bit << 1  # and this for an entry in the memory
        self.routine_bit = self.memory_bit << 1
        self.bus = Bus(graph.topics)
        self.recorder: Recorder | None = None
        self.timers = self._timers(now)
        self._listened = 0
        self._key: int | None = None  # that of the call under way
        self._absent: dict[
            str, memoryview
        ] = {}  # the states of actors that this graph does not run

    @property
    def next_due(self) -> float:
        """When the next timer fires."""
        return self.timers.next_mark

    def actor(self, name: str) -> Actor:
        return self.actors[self.topology.index[name]]

    def working(self, name: str) -> Actor:
        """Raises `ActorError` if it is off."""
        actor = self.actor(name)
        if actor.off:
            why = "disabled" if actor.state is None else "switched off after repeated faults"
            raise ActorError(f"{name} is {why}")
        return actor

    # The whole state

    def put(self, name: str, state: Any) -> None:
        actor = self.actor(name)
        actor.state = self.states[actor.index] = state
        self.dirty |= actor.bit

    def follow(self, routine: Routine | None) -> None:
        """Takes up a routine, and the graph for its zone and hours. No state changes."""
        self.routine = routine
        self.dirty |= self.routine_bit
        graph = self.graph.variant(routine.zone, routine.day_starts) if routine else self.graph.home
        self.graph, self.locale = graph, graph.locale
        for actor, rules in zip(self.actors, graph.rules, strict=True):
            actor.rules = rules

    def forget(self, speaker: str, idle: Iterable[AnyRules] = ()) -> bool:
        """Takes a speaker's bond and id out of every state. Returns whether an actor's held them.

        `idle` has the rules for the states that are kept for actors which do not run now. No record
        is written, as it would name the speaker: see `storage.forgetting`.
        """
        for rules in idle:
            if packed := self._absent.get(rules.name):
                left = rules.forget(rules.unpack(packed, self.now), speaker)
                self._absent[rules.name] = memoryview(rules.pack(left))
        self.keys = keys.without(self.keys, speaker)
        self.dirty |= self.keys_bit
        before = self.states.copy()
        for actor in self.actors:
            if actor.state is not None:
                self.put(actor.rules.name, actor.rules.forget(actor.state, speaker))
        return any(old is not new for old, new in zip(before, self.states, strict=True))

    def dump(self) -> bytes:
        """All that `restore` needs to go on from here. A card is named, not included."""
        living = [actor for actor in self.actors if actor.state is not None]
        states = self._absent | {a.rules.name: memoryview(a.rules.pack(a.state)) for a in living}
        faults = {a.rules.name: a.faults for a in living if a.faults.in_a_row}
        seq, known = self.bus.seq, self.keys
        return _encode(Dump(FORMAT_VERSION, self.now, states, faults, seq, known, self.routine))

    @classmethod
    def restore(cls, graph: Graph, data: bytes) -> "Engine":
        """Raises `ValueError` if the bytes are damaged, and `StoreError` for a newer format."""
        dump = _decode(data)
        refuse_newer(dump.version, "the being's state")
        now, packed = dump.now, dump.states
        states = {
            rules.name: rules.unpack(own, now)
            if (own := packed.pop(rules.name, None)) is not None
            else rules.start(now)
            for rules in graph.home.enabled
        }
        engine = cls(graph, states, now, dump.routine)
        engine.bus.seq, engine.keys, engine._absent = dump.seq, dump.known, packed
        for name in dump.faults.keys() & states.keys():
            engine.actor(name).resume(dump.faults[name])
        return engine

    def copy(self) -> "Engine":
        """States never change, so another thread may use the copy while this one goes on."""
        states = {actor.rules.name: actor.state for actor in self.actors if not actor.off}
        return Engine(self.graph, states, self.now, self.routine)

    # Time

    def advance(self, now: float) -> Call[None]:
        """Comes up to what a clock shows. One that is behind by up to an hour is waited for."""
        if now >= (mark := self.timers.next_mark):
            if now - mark > GRACE:
                yield from self.cross(now, GRACE)
            else:
                for wave in self._marks(now):
                    yield wave
                    self.finish(wave)
                    if wave.follow_ups:
                        yield from self._follow_up(wave)
        elif now > self.now:
            self.now = now
        elif now < self.now - STANDSTILL_SECONDS:
            self.shift(now - self.now)
        if self.recorder:
            self.recorder.rotate()

    def live_until(self, until: float) -> Call[None]:
        """Lives through every mark up to a time, as a being on virtual time does."""
        while self.now < until:
            yield from self._in_batches(self._marks(min(until, self.now + DAY)))
            if self.recorder:
                self.recorder.rotate()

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
        yield from self._in_batches(self._marks(until, unattended=True))
        yield from self._tell_missed(published=True)

    def _sleep(self, until: float) -> Call[None]:
        wakers = [actor for actor in self.actors if actor.ticks and actor.rules.makes_up]
        for _ in range(STOPS):
            if (mark := wake_mark(wakers, self.actors, self.states, self.now)) > until:
                break
            yield from self._in_batches(self._slept(mark - JUST_BEFORE))
            yield from self._in_batches(self._marks(mark, missed=True))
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

    def _marks(
        self, until: float, missed: bool = False, unattended: bool = False
    ) -> Iterator[Wave]:
        timers = self.timers
        while (mark := timers.next_mark) <= until:
            due = timers.fire()
            self.ticks += due.bit_count()
            wave = Wave(self.actors, self.states, mark, due, due & self._listened)
            if missed:
                wave.missed = True
            elif unattended:
                wave.unattended = True
            yield wave
        self.now = max(self.now, until)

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
            stop = Wave(self.actors, self.states, mark, cards.bit)
            stop.missed, since = True, mark
            yield stop
        yield from missed_waves(self.actors, self.states, since, end, until)
        self.timers = self._timers(end)
        for wave in self._marks(until, unattended=True):
            missed &= ~wave.due
            yield wave
        last = Wave(self.actors, self.states, until, due & missed, missed & self._listened)
        last.missed = True
        yield last

    def _in_batches(self, waves: Iterator[Wave]) -> Call[None]:
        while batch := list(self._next_batch(waves)):
            yield batch
            for wave in batch:
                self.finish(wave)
            if batch[-1].follow_ups:
                yield from self._follow_up(batch[-1])

    def _next_batch(self, waves: Iterator[Wave]) -> Iterator[Wave]:
        """It ends with a wave that may need a follow-up, which must come before the next."""
        cards, end = self.actor("dlc"), None
        for wave in islice(waves, BATCH):
            yield wave
            if wave.due & cards.bit and not cards.off:
                end = end or cards.rules.next_follow_up(cards.state)
                if wave.now >= end:
                    return

    def _follow_up(self, cause: Wave, quiet: bool = False) -> Call[None]:
        """Takes news upstream, such as a card's feelings. No sender hears it, so there it ends."""
        wave = Wave(self.actors, self.states, cause.now)
        wave.listened = 0 if quiet else self._listened
        read = sense_reader(self.actors, self.states, cause.now)
        for message in chain.from_iterable(one.make(read) for one in cause.follow_ups):
            wave.post(message, self.topology.hearers_of(message))
        yield wave
        self.finish(wave)

    def _tell_missed(self, published: bool) -> Call[None]:
        """Once there is a subscriber, no threshold that was crossed waits for one any more."""
        cards = self.actor("dlc")
        heard = self.bus.audiences["dlc/change"] and not cards.off
        if heard and any(one.absence.unheard for one in cards.state.instances.values()):
            yield from self.ask(TellMissed(published), quiet=True)

    def _timers(self, now: float) -> Timers:
        return Timers([(actor.bit, actor.period) for actor in self.actors if actor.period], now)

    # What a host does

    def start(self, files: Files | None = None) -> Call[None]:
        """The being is opened, at the time at which it stopped. `cross` comes next."""
        if files and self.recorder:
            self.recorder.write_files(files)
        self._record(Start())
        yield (wave := self._wave([files, Started()] if files else [Started()], quiet=True))
        self.finish(wave)
        if wave.follow_ups:
            yield from self._follow_up(wave, quiet=True)
        self.take_readings_as_published()

    def see(self, files: Files, quiet: bool = True) -> Call[None]:
        """Takes in what the workspace looks like."""
        pulse = self.actor("workspace_pulse")
        if not pulse.off and files != pulse.state.files:
            yield (wave := self._wave([files], quiet))
            self.finish(wave)
            if self.recorder:
                self.recorder.write_files(files)

    def emit(self, messages: Sequence[Message], *more: Sequence[Message]) -> Call[None]:
        """Delivers the messages that `Intake` made of each event: all of them, or none."""
        yield from self.deliver(messages, *more)
        if self.graph.tables["hormone"].debug:
            rows = [{"t": self.now} | msgspec.to_builtins(m[0]) for m in (messages, *more) if m]
            for row in rows:
                row.pop("speaker", None)  # `forget` does not reach this log
            yield Note(Commit(lines=[Line(DEBUG_PATH, row) for row in rows]))

    def deliver(self, *events: Sequence[Message], quiet: bool = False) -> Call[None]:
        """A wave for each. If `quiet`, no reading goes out. Raises `ActorError` if one failed."""
        waves = [self._wave(messages, quiet) for messages in events]
        yield from self._transact(*waves)
        self._record(*chain(*events))
        for wave in waves:
            if wave.error:
                raise wave.error

    def once(self, key: int | None, call: Call[Any]) -> Call[Any]:
        """The call's result. If `key` was used lately, its first result instead, as JSON values."""
        if key is None:
            return (yield from call)
        if first := keys.find(self.keys, key, self.now):
            return msgspec.json.decode(first.result)
        self._key, before = key, self.states.copy()
        try:
            result = yield from call
        except ActorError:
            if before != self.states:  # the other actors took the event in
                self._remember(key, None)
            raise
        finally:
            self._key = None
        self._remember(key, result)
        return result

    def _remember(self, key: int, result: object) -> None:
        self.keys = keys.with_key(self.keys, key, keys.done(result, self.now))
        self.dirty |= self.keys_bit

    def ask(self, request: Request, quiet: bool = False) -> Call[Any]:
        """The actor's answer. By then, what the request changed has been committed."""
        wave = self._wave((), quiet)
        wave.request = request
        wave.called |= self.working(request.actor).bit
        before = yield from self._transact(wave)
        if self.recorder and any(a is not b for a, b in zip(before, self.states, strict=True)):
            self._record(Asked.of(request))
        if wave.error:
            raise wave.error
        if wave.follow_ups:
            yield from self._follow_up(wave)
        return wave.value

    def remember(self, commit: Commit) -> Call[None]:
        """Adds to the being's own memory, which is in no actor's state."""
        yield with_feeling(commit, self.mood())
        self.dirty |= self.memory_bit

    def prompt_line(self, session: str | None = None) -> Call[str]:
        """The line for this turn. The actors remember what it told."""
        if self.graph.tables["hormone"].mode == "observe":
            return ""
        hormones, tone, unresolved = self.views("hormone", "expression_bias", "unresolved_weight")
        line, shown, spoke = self.graph.prompt_line.compose(
            hormones, tone, unresolved, self._clauses(), self.now, session
        )
        if shown:
            yield from self.deliver([shown, *map(ClauseShown, spoke)], quiet=True)
        return line

    def nudge(self, session: str | None = None) -> Call[str]:
        """The line to follow a tool's result. The hormone actor remembers what it told."""
        if self.graph.tables["hormone"].mode == "observe" or self.actor("hormone").off:
            return ""
        line, nudged = self.graph.nudger.compose(self.views("hormone")[0], session, self.now)
        if line:
            yield from self.deliver([nudged], quiet=True)
        return line

    def advice(self, session: str | None = None) -> Advice:
        if self.actor("hormone").off:
            return Advice()
        return self.graph.nudger.advise(self.views("hormone")[0], session, self.now)

    def stop(self, settle: bool) -> Call[None]:
        """The being closes. With `settle`, the turns that its host left open end first."""
        if settle:
            yield (wave := self._wave([Closing()]))
            self.finish(wave)
            self._record(Closing())
        if self.recorder:
            self.recorder.stop()

    def _clauses(self) -> dict[str, str]:
        """What each added sense has to say. One that fails says nothing, and stops no turn."""
        wave = self.look()
        speakers = (actor for actor in self.actors if actor.route.added and not actor.off)
        clauses = {a.rules.name: self._guarded(wave, a, a.rules.clause) for a in speakers}
        self.finish(wave)
        return {name: str(clause) for name, clause in clauses.items() if clause}

    def _wave(self, messages: Sequence[object], quiet: bool = False) -> Wave:
        wave = Wave(self.actors, self.states, self.now)
        wave.listened = 0 if quiet else self._listened
        for message in messages:
            wave.post(message, self.topology.hearers_of(message))
        wave.event = messages[0] if messages else None
        return wave

    def _adjust_routine(self, wave: Wave) -> None:
        """Before the wave of a `Travel` or of a human's message."""
        routine = routine_after(self.routine, wave.event, self.now, self.graph)
        if routine is self.routine:
            return
        before = self.locale
        self.follow(routine)
        if (self.locale.zone, self.locale.lag) != (before.zone, before.lag):
            for actor in (actor for actor in self.actors if not actor.off):
                self.put(actor.rules.name, actor.rules.relocate(actor.state, self.now, before))
            wave.telling |= wave.listened
            wave.called |= wave.listened

    def _transact(self, *waves: Wave) -> Call[list[Any]]:
        """Runs waves, which are all undone if one is refused or the last cannot be stored.

        Returns the states before them.
        """
        before, published = self.states.copy(), [actor.published for actor in self.actors]
        routine = self.routine
        try:
            for wave in waves:
                self._adjust_routine(wave)
                yield wave
                if isinstance(wave.error, InputError):
                    raise wave.error
            if commit := wave.commit:
                if self._key is not None:  # or a retry after a crash would do it again
                    item = keys.item_of(self._key, keys.done(wave.value, self.now))
                    commit = replace(commit, items=[*commit.items, item])
                yield with_feeling(commit, self.mood()) if commit.lines else commit
        except BaseException:
            if self.routine is not routine:
                self.follow(routine)
            self.states[:] = before
            for actor, state, reading in zip(self.actors, before, published, strict=True):
                actor.state, actor.published = state, reading
            raise
        for wave in waves:
            self.finish(wave)
        return before

    def _record(self, *records: Record) -> None:
        if self.recorder:
            self.recorder.write(*records)

    # Running a call with no tasks

    def run_inline(self, call: Call[T], store: Callable[[Commit], object] | None = None) -> T:
        """Carries a call out here and now. What it commits goes to `store`, which cannot fail."""
        try:
            while True:
                effect = next(call)
                if isinstance(effect, Wave):
                    self.run_wave(effect)
                elif isinstance(effect, list):
                    for wave in effect:
                        self.run_wave(wave)
                elif store:
                    store(effect.commit if isinstance(effect, Note) else effect)
        except StopIteration as stop:
            result: T = stop.value
            return result

    def run_wave(self, wave: Wave) -> None:
        for actor in self.actors:
            if wave.called & actor.bit:
                actor.run(wave)

    # Publishing

    def finish(self, wave: Wave) -> None:
        """Publishes what came of a wave, in the order of the actors."""
        self.dirty |= wave.called
        if not wave.news:
            return
        bus, at = self.bus, wave.at or self.locale.local(wave.now)
        for index in sorted(wave.news):
            for news in wave.news[index]:
                if isinstance(news, Reading):
                    topic = self.graph.reading_topics[index]
                    bus.deliver(ReadingChange(topic=topic, at=at, seq=bus.seq + 1, reading=news))
                elif not isinstance(news, Deferred):
                    bus.publish(news, at)
                elif bus.audiences[news.topic]:
                    for publication in self._made(news, wave, self.actors[index]):
                        bus.publish(publication, at)

    def _made(self, news: Deferred, wave: Wave, actor: Actor) -> Sequence[Publication]:
        try:
            return news.make()
        except Exception as error:
            actor.fail(wave, error)
            return ()

    def publish(self, message: Publication) -> None:
        self.bus.publish(message, self.locale.local(self.now))

    def join(self, inbox: Inbox) -> None:
        before = self._listened
        self.bus.join(inbox)
        self._count_listeners()
        self.take_readings_as_published(~before)  # nobody kept track of these
        self.run_inline(self._tell_missed(published=False))

    def leave(self, inbox: Inbox) -> None:
        self.bus.leave(inbox)
        self._count_listeners()

    def take_readings_as_published(self, actors: int = -1) -> None:
        """From here on, only a change from the present readings is news."""
        wave = self.look()
        for actor in self.actors:
            if actor.bit & self._listened & actors and not actor.off:
                actor.published = self._guarded(wave, actor, actor.rules.reading)
        self.finish(wave)

    def _count_listeners(self) -> None:
        topics = enumerate(self.graph.reading_topics)
        self._listened = sum(1 << i for i, topic in topics if topic and self.bus.audiences[topic])

    # Looking

    def look(self) -> Wave:
        """A wave of views at the present instant, which stores nothing."""
        return Wave(self.actors, self.states, self.now)

    def read(self, name: str, show: Callable[[Any], Any]) -> Any:
        """What `show` makes of an actor's present view."""
        wave = self.look()
        shown = self._guarded(wave, self.working(name), show)
        self._raise_fault(wave)
        return shown

    def mood(self) -> Mood:
        """With affect off it is neutral, and no moment stands out."""
        actor, much_later = self.actor("affect_core"), self.now + 30 * DAY
        if actor.off:
            return Mood(actor.rules.neutral.valence, actor.rules.neutral.arousal)
        settled = Wave(self.actors, self.states, much_later).view(actor.index)
        return mood_of(self.look().view(actor.index), settled, actor.rules.settings)

    def sense_reader(self) -> SenseReader:
        return sense_reader(self.actors, self.states, self.now)

    def views(self, *names: str) -> list[Any]:
        wave = self.look()
        views = [wave.view(self.topology.index[name]) for name in names]
        self._raise_fault(wave)
        return views

    def readings(self) -> dict[str, Any]:
        """Every sense's and the hormones' reading. One that is off reads None."""
        wave, at = self.look(), self.locale.local(self.now)
        readings: dict[str, Any] = {}
        for actor in self.actors:
            if (rules := actor.rules).topic:
                stamped = partial(_stamped, rules, at)
                readings[rules.name] = None if actor.off else self._guarded(wave, actor, stamped)
        self._raise_fault(wave)
        return readings

    def _guarded(self, wave: Wave, actor: Actor, show: Callable[[Any], Any]) -> Any:
        view = wave.view(actor.index)
        if actor.index in wave.news:  # its view failed
            return None
        try:
            return show(view)
        except Exception as error:
            actor.fail(wave, error)
            return None

    def _raise_fault(self, wave: Wave) -> None:
        if wave.error:
            self.finish(wave)
            raise wave.error


def _stamped(rules: AnyRules, at: datetime, view: Any) -> Any:
    return rules.stamp(rules.reading(view), view, at)


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Dump).decode

"""What a host does to a being: it starts it, tells it of events, asks, subscribes and stops it."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from vagus.actors.memory import with_feeling
from vagus.bus.errors import ActorError, InputError
from vagus.bus.events import Travel
from vagus.bus.messages import Closing, Files, HumanMessage, Started
from vagus.bus.requests import Request, TellMissed
from vagus.bus.subscriptions import Inbox
from vagus.core import keys
from vagus.core.engine.effects import Call, Note, T
from vagus.core.engine.looking import Looking
from vagus.core.records import Asked, Message, Start
from vagus.core.routine import routine_after
from vagus.core.sense_paths import sense_reader
from vagus.core.wave import Wave, wave_at
from vagus.persistence.commit import Commit, Line

DEBUG_PATH = "hormone/events.jsonl"
ROUTINE_EVENTS = (HumanMessage, Travel)


class Calls(Looking):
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
        delivering = self.deliver(messages, *more)
        debugs = self.graph.tables["hormone"].debug
        return self._logged(delivering, (messages, *more)) if debugs else delivering

    def _logged(self, delivering: Call[None], events: Sequence[Sequence[Message]]) -> Call[None]:
        yield from delivering
        rows = [{"t": self.now} | msgspec.to_builtins(event[0]) for event in events if event]
        for row in rows:
            row.pop("speaker", None)  # `forget` does not reach this log
        yield Note(Commit(lines=[Line(DEBUG_PATH, row) for row in rows]))

    def deliver(self, *events: Sequence[Message], quiet: bool = False) -> Call[None]:
        """A wave for each. If `quiet`, no reading goes out. Raises `ActorError` if one failed."""
        waves = [self._wave(messages, quiet) for messages in events]
        yield from self._transact(*waves)
        if self.recorder:
            self.recorder.write(*chain(*events))
        for wave in waves:
            if wave.error:
                raise wave.error

    def once(self, key: int | None, call: Call[Any]) -> Call[Any]:
        """The call's result. If `key` was used lately, its first result instead, as JSON values."""
        return call if key is None else self._once(key, call)

    def transaction(self, call: Call[T]) -> Call[T]:
        """Makes one call of others."""
        return call

    def _once(self, key: int, call: Call[Any]) -> Call[Any]:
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
        wave.called = wave.stepping = self.working(request.actor).bit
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

    def stop(self, settle: bool) -> Call[None]:
        """The being closes. With `settle`, the turns that its host left open end first."""
        if settle:
            yield (wave := self._wave([Closing()]))
            self.finish(wave)
            self._record(Closing())
        if self.recorder:
            self.recorder.stop()

    def join(self, inbox: Inbox) -> None:
        before = self._listened
        self.bus.join(inbox)
        self._count_listeners()
        self.take_readings_as_published(~before)  # nobody kept track of these
        self.run_inline(self._tell_missed(published=False))

    def leave(self, inbox: Inbox) -> None:
        self.bus.leave(inbox)
        self._count_listeners()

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
        """Runs those who are called, in order. Each may call others that stand below it."""
        actors, first_of, waiting = self.actors, self.topology.first_of, wave.called
        while waiting:
            index, below = first_of[waiting]
            actors[index].run(wave)
            waiting = wave.called & below

    def _wave(self, messages: Sequence[object], quiet: bool = False) -> Wave:
        wave = wave_at(self.actors, self.states, self.now)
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
        before, routine = self.states.copy(), self.routine
        published = [actor.published for actor in self.actors] if self._listened else []
        try:
            for wave in waves:
                if type(wave.event) in ROUTINE_EVENTS:
                    self._adjust_routine(wave)
                yield wave
                if wave.error and isinstance(wave.error, InputError):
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
            for actor, state in zip(self.actors, before, strict=True):
                actor.state = state
            for actor, reading in zip(self.actors, published, strict=False):
                actor.published = reading
            raise
        for wave in waves:
            self.finish(wave)
        return before

    def _follow_up(self, cause: Wave, quiet: bool = False) -> Call[None]:
        """Takes news upstream, such as a card's feelings. No sender hears it, so there it ends."""
        wave = wave_at(self.actors, self.states, cause.now)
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

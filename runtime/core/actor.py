"""What surrounds an actor's rules: it feeds them, holds their state, and contains their faults."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from vagus.actors.locale import HOUR
from vagus.actors.rules import AnyRules, Deferred, FollowUp, Reading, Rules
from vagus.bus.errors import ActorError, InputError
from vagus.bus.messages import ClauseShown
from vagus.bus.publications import Fault, Publication
from vagus.bus.requests import Request
from vagus.core.graph import EVENT_TOPICS, Topology
from vagus.core.sense_paths import sense_reader
from vagus.core.wave import LazyViews, Wave, wave_at

FAULTS_ALLOWED = 5  # then it is switched off, unless a clean hour lay between two of them
log = logging.getLogger("vagus")


class Faults(NamedTuple):
    in_a_row: int = 0
    last_at: float = 0.0
    parted: bool = False  # whether it has told the others that it is switched off


NO_FAULTS = Faults()


class Actor:
    __slots__ = (
        "_topology", "added", "bit", "faults", "index", "off", "period", "published", "route",
        "rules", "sees", "state", "ticks",
    )  # fmt: skip

    def __init__(self, rules: AnyRules, state: Any, topology: Topology) -> None:
        self.rules = rules
        self.state = state
        self.index = index = topology.index[rules.name]
        self.bit = 1 << index
        self.route, self.sees = topology.routes[index], topology.sees[index]
        self.added = self.route.added
        self.off = state is None
        self.period = 0 if state is None else rules.period or 0
        self.published: Reading | None = None
        self.faults = NO_FAULTS
        self._topology = topology
        kind = type(rules)
        self.ticks = kind.tick is not Rules.tick or kind.catch_up is not Rules.catch_up

    def resume(self, faults: Faults) -> None:
        self.faults, self.off = faults, faults.in_a_row >= FAULTS_ALLOWED

    def run(self, wave: Wave) -> None:
        """Does this actor's part of a wave, whole or not at all. It never raises."""
        if self.off:
            self._part(wave)
            return
        rules, index = self.rules, self.index
        before = state = self.state
        try:
            if wave.stepping & self.bit:
                if wave.plain:
                    seen = self._seen_by_step(wave) if self.sees else ()
                    state, outputs = rules.tick(state, wave.now, seen)
                else:
                    state, outputs = self._step(wave)
                if self.added:
                    self._check(state, outputs := tuple(outputs or ()))
                if state is not before:
                    self.state = wave.states[index] = state
                    if wave.listened:
                        wave.telling |= self._topology.reach[index] & wave.listened
                        wave.called |= wave.telling
                if outputs:
                    self._send(wave, outputs)
            if wave.telling & self.bit:
                view = wave.views[index]
                # Otherwise another actor has had it worked out already.
                if view is None or state is not before or view is rules.neutral:
                    seen = self._seen(wave) if self.sees else ()
                    view = wave.views[index] = rules.view(state, wave.now, seen)
                reading = rules.reading(view)
                if reading != self.published:
                    self.published = reading
                    if wave.at is None:
                        wave.at = rules.locale.local(wave.now)
                    wave.readings[index] = rules.stamp(reading, view, wave.at)
        except InputError as refusal:
            wave.error = refusal
        except Exception as error:
            self.fail(wave, error)

    def _step(self, wave: Wave) -> tuple[Any, Sequence[object]]:
        """Takes its tick, however late that is, then its messages and its request."""
        rules, now, state = self.rules, wave.now, self.state
        ticks, messages = self.ticks and wave.due & self.bit, wave.messages.get(self.index, ())
        seen = self._seen_by_step(wave) if self.sees and (ticks or messages) else ()
        outputs: Sequence[object] = ()
        if ticks:
            if wave.since is not None:
                state = self._leap(wave, wave.since)
            elif wave.missed or (wave.unattended and rules.tells_later):
                state, outputs = rules.catch_up(state, now, seen)
            else:
                state, outputs = rules.tick(state, now, seen)
        for message in messages:
            if type(message) is ClauseShown:
                state = rules.told(state, now, seen)
            else:
                state, more = rules.receive(state, message, now, seen)
                outputs = (*outputs, *more) if outputs else more
        if wave.request and wave.request.actor == rules.name:
            return self._answer(wave, wave.request)
        return state, outputs

    def _part(self, wave: Wave) -> None:
        if self.state is not None and not self.faults.parted:
            self.faults = self.faults._replace(parted=True)
            self._send(wave, self.rules.parting)

    def run_all(self, waves: list[Wave]) -> None:
        """Does its part of many waves at once. Each has its own states, for those downstream."""
        index, bit = self.index, self.bit
        for wave in waves:
            wave.states[index] = self.state
            if wave.called & bit:
                self.run(wave)

    def look(self, wave: Wave) -> Any:
        # In a batch, it may have been switched off by a later wave than this.
        index = self.index
        if not self.off or wave.now < self.faults.last_at:
            try:
                seen = self._seen(wave) if self.sees else ()
                view = wave.views[index] = self.rules.view(wave.states[index], wave.now, seen)
                return view
            except Exception as error:
                # A neutral view of None is not kept, so each who sees it asks again.
                if not wave.failed_views & self.bit:
                    wave.failed_views |= self.bit
                    self.fail(wave, error)
        view = wave.views[index] = self.rules.neutral
        return view

    def foresee(self, step: Callable[[Any, float, Any], Any], wave: Wave, on_fault: Any) -> Any:
        """What a step would give. A fault counts only once the step is really taken."""
        try:
            return step(self.state, wave.now, self._seen_by_step(wave))
        except Exception:
            return on_fault

    def _seen(self, wave: Wave) -> list[Any]:
        views = wave.views
        seen = []
        for index in self.sees:  # In Python 3.11 a comprehension would cost a call.
            seen.append(views[index] or wave.actors[index].look(wave))
        return seen

    def _seen_by_step(self, wave: Wave) -> Any:
        return LazyViews(wave, self.sees) if self.rules.sees_lazily else self._seen(wave)

    def _leap(self, wave: Wave, since: float) -> Any:
        def seen_at(now: float) -> list[Any]:
            return self._seen(wave_at(wave.actors, wave.states, now))

        return self.rules.leap(self.state, since, wave.now, seen_at)

    def _check(self, state: object, outputs: Sequence[object]) -> None:
        """A mistake in a host's sense is its fault here, and not somebody else's later."""
        if not isinstance(state, self.rules.state_type):
            raise TypeError(f"a step gave {type(state).__name__} for its state")
        for output in outputs:
            if not isinstance(output, Publication) or output.topic not in EVENT_TOPICS:
                raise TypeError(f"a sense cannot send {type(output).__name__}")

    def _answer(self, wave: Wave, request: Request) -> tuple[Any, Sequence[object]]:
        reads = self.route.reads_paths
        seen = sense_reader(wave.actors, wave.states, wave.now) if reads else self._seen(wave)
        if wave.error:  # a view upstream failed, so the caller will never get this answer
            return self.state, ()
        answer = self.rules.answer(self.state, request, wave.now, seen)
        wave.value, wave.commit = answer.value, answer.commit
        return answer.state, answer.outputs

    def _send(self, wave: Wave, outputs: Sequence[object]) -> None:
        for output in outputs:
            if isinstance(output, (Deferred, Publication)):
                wave.news.setdefault(self.index, []).append(output)
            elif isinstance(output, FollowUp):
                wave.follow_ups += (output,)
            else:
                wave.post(output, self._topology.hearers_of(output))

    def fail(self, wave: Wave, error: Exception) -> ActorError:
        """Notes a fault. The state is still the last good one."""
        name, cause = self.rules.name, f"{type(error).__name__}: {error}"
        in_a_row = self.faults.in_a_row + 1 if wave.now - self.faults.last_at <= HOUR else 1
        self.resume(Faults(in_a_row, wave.now))
        outcome = "keeps failing and is switched off" if self.off else "failed"
        log.warning("%s %s: %s", name, outcome, cause)
        log.debug("the fault of %s", name, exc_info=error)
        fault = Fault(source=name, error=cause, switched_off=self.off)
        wave.news.setdefault(self.index, []).append(fault)
        wave.error = failure = ActorError(f"{name} {outcome}: {cause}")
        failure.__cause__ = error
        return failure

"""What surrounds an actor's rules: it feeds them, holds their state, and contains their faults."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from vagus.actors.locale import HOUR
from vagus.actors.rules import AnyRules, Deferred, FollowUp, Output, Reading
from vagus.actors.sampling import AnySampling
from vagus.bus.errors import ActorError, InputError
from vagus.bus.messages import ClauseShown
from vagus.bus.publications import Fault, Publication
from vagus.bus.requests import Request
from vagus.core.graph import EVENT_TOPICS, Graph
from vagus.core.sense_paths import sense_reader
from vagus.core.wave import Views, Wave

FAULTS_ALLOWED = 5  # then it is switched off, unless a clean hour lay between two of them
log = logging.getLogger("vagus")


class Faults(NamedTuple):
    in_a_row: int = 0
    last_at: float = 0.0
    parted: bool = False  # whether it has told the others that it is switched off


NO_FAULTS = Faults()


class SeenByHost(list[Any]):
    """The views that a host's sense sees. It may take them by name, or in the order of `sees`."""

    def __init__(self, views: Views, names: Sequence[str]) -> None:
        self._by_name = {name: views[name] for name in names}
        super().__init__(views[name] for name in names)

    def __getitem__(self, key: Any) -> Any:
        return self._by_name[key] if isinstance(key, str) else super().__getitem__(key)


class Detached(NamedTuple):
    """Works an actor's view out as `Actor` does, but raises a fault instead of noting it."""

    rules: AnyRules
    place: int
    from_host: bool

    def view(self, views: Views) -> Any:
        if (state := views.states[self.place]) is None:
            return self.rules.neutral
        seen = SeenByHost(views, self.rules.sees) if self.from_host else views
        return views.known.setdefault(self.rules.name, self.rules.view(state, views.now, seen))


class Actor:
    """One with no state is disabled, and so is off from the start."""

    __slots__ = (
        "_topology", "bit", "faults", "from_host", "index", "name", "off", "period", "published",
        "route", "rules", "state", "ticks",
    )  # fmt: skip

    def __init__(self, rules: AnyRules, state: Any, graph: Graph) -> None:
        self._topology = topology = graph.topology
        self.rules, self.state = rules.for_one_being(), state
        self.name, self.index, self.bit, self.route, self.from_host = topology.places[rules.name]
        self.off = state is None
        self.period = 0 if state is None else rules.period or 0
        # Its bit, if a mark can change its state. If not, its timer only brings a fresh reading.
        self.ticks = self.bit & graph.ticking
        self.published: Reading | None = None
        self.faults = NO_FAULTS

    # Its part of a wave

    def run(self, wave: Wave) -> None:
        """Takes a step if it has one to take, and reports its reading. It never raises."""
        if self.off:
            self._part(wave)
            return
        try:
            if wave.due & self.ticks or self.index in wave.messages:
                self._step(wave)
            elif wave.request and wave.request.actor == self.name:
                self._answer(wave, wave.request)
            if wave.reporting & self.bit:
                self._report(wave.views)
        except InputError as refusal:
            wave.results.error = refusal
        except Exception as error:
            self.fail(wave.views, error)

    def run_all(self, waves: list[Wave]) -> None:
        """Does its part of a batch. Each wave has states of its own, for those downstream."""
        index, bit = self.index, self.bit
        for wave in waves:
            wave.views.states[index] = self.state
            if wave.called & bit:
                self.run(wave)

    def _step(self, wave: Wave) -> None:
        """Takes its tick and then its messages. If one of them raises, none has any effect."""
        rules, state, views = self.rules, self.state, wave.views
        now, seen = views.now, SeenByHost(views, rules.sees) if self.from_host else views
        outputs: Sequence[Output] = ()
        if wave.due & self.ticks:
            if wave.timing == "on time" or wave.timing not in self.route.catches_up_on:
                state, outputs = rules.tick(state, now, seen)
            elif wave.since is None:
                state, outputs = rules.catch_up(state, now, seen)
            else:
                state = cast(AnySampling, rules).leap(state, wave.since, now, views.at)
        if self.index in wave.messages:
            for message in wave.messages[self.index]:
                if type(message) is ClauseShown:
                    state = rules.told(state, now, seen)
                else:
                    state, more = rules.receive(state, message, now, seen)
                    outputs = (*outputs, *more) if outputs else more
        if self.from_host:
            self._check(state, outputs := tuple(outputs or ()))
        if state is not self.state:
            self._adopt(state, wave)
        if outputs:
            self._send(outputs, wave)

    def _answer(self, wave: Wave, request: Request) -> None:
        seen = sense_reader(wave.views) if self.route.reads_paths else wave.views
        answer = self.rules.answer(self.state, request, wave.now, seen)
        if wave.results.error:  # A view upstream failed, so the caller never gets this answer.
            return
        wave.results.answer = answer
        if answer.state is not self.state:
            self._adopt(answer.state, wave)
        self._send(answer.outputs, wave)

    def _check(self, state: object, outputs: Sequence[object]) -> None:
        """A mistake in a host's sense is its fault here, and not somebody else's later."""
        if not isinstance(state, self.rules.state_type):
            raise TypeError(f"a step gave {type(state).__name__} for its state")
        for output in outputs:
            if not isinstance(output, Publication) or output.topic not in EVENT_TOPICS:
                raise TypeError(f"a sense cannot send {type(output).__name__}")

    def _adopt(self, state: Any, wave: Wave) -> None:
        self.state = wave.views.states[self.index] = state
        if self.name in wave.views.known:
            del wave.views.known[self.name]
        if wave.subscribed:
            wave.ask_for_readings(self._topology.reach[self.index] & wave.subscribed)

    def _send(self, outputs: Sequence[Output], wave: Wave) -> None:
        for output in outputs:
            if isinstance(output, (Publication, Deferred)):
                wave.results.publications.setdefault(self.index, []).append(output)
                if isinstance(output, Publication) or output.is_news:
                    wave.results.news |= self.bit
            elif isinstance(output, FollowUp):
                wave.results.follow_ups += (output,)
            else:
                wave.post(output, self._topology.hearers_of(output))

    def _report(self, views: Views) -> None:
        rules, results = self.rules, views.results
        view = views.known[self.name] if self.name in views.known else self.view(views)
        if not results.failed & self.bit and (reading := rules.reading(view)) != self.published:
            self.published = reading
            if (at := results.at) is None:
                at = results.at = rules.locale.local(views.now)
            results.readings[self.index] = rules.stamp(reading, view, at)

    def _part(self, wave: Wave) -> None:
        if self.state is not None and not self.faults.parted:
            self.faults = self.faults._replace(parted=True)
            self._send(self.route.parting, wave)

    # Looking, which changes no state

    def view(self, views: Views) -> Any:
        """Its exact values. While it is off, or if this fails, others see its neutral view."""
        # In a batch, it may have been switched off by a later wave than this.
        if not self.off or views.now < self.faults.last_at:
            seen = SeenByHost(views, self.rules.sees) if self.from_host else views
            try:
                view = self.rules.view(views.states[self.index], views.now, seen)
                views.known[self.name] = view
                return view
            except Exception as error:
                self.fail(views, error)
        return views.known.setdefault(self.name, self.rules.neutral)

    def show(self, views: Views, show: Callable[[Any], Any]) -> Any:
        """What `show` makes of its view, or None after a fault."""
        view = views[self.name]
        if views.results.failed & self.bit:
            return None
        try:
            return show(view)
        except Exception as error:
            self.fail(views, error)
            return None

    def foresee(self, step: Callable[[Any, float, Any], Any], views: Views, on_fault: Any) -> Any:
        """What a step would give. A fault counts only once the step is really taken."""
        seen = SeenByHost(views, self.rules.sees) if self.from_host else views
        try:
            return step(self.state, views.now, seen)
        except Exception:
            return on_fault

    # Faults

    def fail(self, views: Views, error: Exception) -> None:
        """Notes a fault. The state is still the last good one."""
        name, cause, results = self.name, f"{type(error).__name__}: {error}", views.results
        in_a_row = self.faults.in_a_row + 1 if views.now - self.faults.last_at <= HOUR else 1
        self.resume(Faults(in_a_row, views.now))
        outcome = "keeps failing and is switched off" if self.off else "failed"
        log.warning("%s %s: %s", name, outcome, cause)
        log.debug("the fault of %s", name, exc_info=error)
        fault = Fault(source=name, error=cause, switched_off=self.off)
        results.publications.setdefault(self.index, []).append(fault)
        results.failed |= self.bit
        results.error = ActorError(f"{name} {outcome}: {cause}")
        results.error.__cause__ = error

    def resume(self, faults: Faults) -> None:
        self.faults, self.off = faults, faults.in_a_row >= FAULTS_ALLOWED

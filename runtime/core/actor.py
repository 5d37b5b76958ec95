"""What surrounds an actor's rules: it feeds them, holds their state, and contains their faults."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from vagus.actors.locale import HOUR
from vagus.actors.rules import Deferred, Reading, Rules
from vagus.bus.errors import ActorError, InputError, StoreError
from vagus.bus.messages import Request
from vagus.bus.publications import Fault, Publication
from vagus.core.graph import ROUTES
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit

FAULTS_ALLOWED = 5  # then it is switched off, unless a clean hour lay between two of them
log = logging.getLogger("vagus")


class Cell:
    __slots__ = (
        "_commit", "_fault_at", "_faults", "_parting", "_ticks",
        "bit", "index", "off", "published", "rules", "sees", "state",
    )  # fmt: skip

    def __init__(
        self, rules: Rules[Any, Any, Any], state: Any, commit: Callable[[Commit], None]
    ) -> None:
        self.rules = rules
        self.state = state
        self.index = ROUTES.index[rules.name]
        self.bit = 1 << self.index
        self.off = state is None
        self.published: Reading | None = None
        self._commit = commit
        self.sees = ROUTES.sees[self.index]
        self._ticks = type(rules).tick is not Rules.tick
        self._parting: Sequence[object] = ()
        self._faults = 0
        self._fault_at = 0.0

    def run(self, wave: Wave) -> None:
        """Does this actor's part of a wave, whole or not at all. It never raises."""
        if self.off:
            self._send(wave, self._parting)
            self._parting = ()
            return
        rules, bit, now, state = self.rules, self.bit, wave.now, self.state
        try:
            outputs: Sequence[object] = ()
            if self._ticks and wave.due & bit:
                step = rules.catch_up if wave.missed else rules.tick
                state, outputs = step(state, now, self._seen(wave) if self.sees else ())
            if wave.letters and (letters := wave.letters.get(self.index)):
                for letter in letters:
                    state, more = rules.receive(state, letter, now, self._seen(wave))
                    outputs = (*outputs, *more)
            if (request := wave.request) and request.actor == rules.name:
                state, outputs = self._answer(wave, request)
            if stepped := state is not self.state:
                self.state = wave.states[self.index] = state
                if wave.listened:
                    wave.telling |= ROUTES.reach[self.index] & wave.listened
                    wave.called |= wave.telling
            if outputs:
                self._send(wave, outputs)
            if wave.telling & bit:
                self._tell(wave, stepped)
        except (InputError, StoreError) as refusal:
            wave.error = refusal
        except Exception as error:
            self.fail(wave, error)

    def run_all(self, waves: list[Wave]) -> None:
        """Does its part of many waves at once. Each has its own states, for those downstream."""
        index, bit = self.index, self.bit
        for wave in waves:
            wave.states[index] = self.state
            if wave.called & bit:
                self.run(wave)

    def look(self, wave: Wave) -> Any:
        # In a batch, it may have been switched off by a later wave than this.
        if not self.off or wave.now < self._fault_at:
            try:
                seen = self._seen(wave) if self.sees else ()
                return self.rules.view(wave.states[self.index], wave.now, seen)
            except Exception as error:
                self.fail(wave, error)
        return self.rules.neutral

    def _seen(self, wave: Wave) -> list[Any]:
        views = wave.views
        seen = []
        for index in self.sees:  # a comprehension would cost a call
            seen.append(views[index] or wave.view(index))
        return seen

    def _answer(self, wave: Wave, request: Request) -> tuple[Any, Sequence[object]]:
        seen = self._seen(wave)
        if wave.error:  # a view upstream failed, so the caller will never get this answer
            return self.state, ()
        answer = self.rules.answer(self.state, request, wave.now, seen)
        if answer.commit:
            self._commit(answer.commit)
        wave.value = answer.value
        return answer.state, answer.outputs

    def _send(self, wave: Wave, outputs: Sequence[object]) -> None:
        for output in outputs:
            if isinstance(output, Publication | Deferred):
                wave.news.setdefault(self.index, []).append(output)
            else:
                wave.post(output)

    def _tell(self, wave: Wave, stepped: bool) -> None:
        rules, index = self.rules, self.index
        view = wave.views[index]
        if (
            view is None or stepped or view is rules.neutral
        ):  # else another actor has had it worked out already
            seen = self._seen(wave) if self.sees else ()
            view = wave.views[index] = rules.view(self.state, wave.now, seen)
        reading = rules.reading(view)
        if reading != self.published:
            self.published = reading
            at = wave.at = wave.at or rules.locale.local(wave.now)
            wave.news.setdefault(index, []).append(rules.stamp(reading, view, at))

    def fail(self, wave: Wave, error: Exception) -> ActorError:
        """Notes a fault. The state is still the last good one."""
        name, cause = self.rules.name, f"{type(error).__name__}: {error}"
        self._faults = self._faults + 1 if wave.now - self._fault_at <= HOUR else 1
        self._fault_at = wave.now
        if self._faults >= FAULTS_ALLOWED:
            self.off, self._parting = True, self.rules.parting
        outcome = "keeps failing and is switched off" if self.off else "failed"
        log.warning("%s %s: %s", name, outcome, cause)
        log.debug("the fault of %s", name, exc_info=error)
        fault = Fault(source=name, error=cause, switched_off=self.off)
        wave.news.setdefault(self.index, []).append(fault)
        wave.error = failure = ActorError(f"{name} {outcome}: {cause}")
        failure.__cause__ = error
        return failure

"""Views and readings of the present instant. Looking changes no state."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from vagus.actors.locale import DAY
from vagus.actors.memory import mood_of
from vagus.actors.rules import AnyRules, SenseReader
from vagus.core.actor import Actor
from vagus.core.engine.publishing import Publishing
from vagus.core.sense_paths import sense_reader
from vagus.core.wave import Wave, wave_at
from vagus.persistence.search.weight import Mood


class Looking(Publishing):
    def look(self) -> Wave:
        """A wave of views at the present instant, which stores nothing."""
        return wave_at(self.actors, self.states, self.now)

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
        settled = wave_at(self.actors, self.states, much_later).view(actor.index)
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

    def take_readings_as_published(self, actors: int = -1) -> None:
        """From here on, only a change from the present readings is news."""
        wave = self.look()
        for actor in self.actors:
            if actor.bit & self._listened & actors and not actor.off:
                actor.published = self._guarded(wave, actor, actor.rules.reading)
        self.finish(wave)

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

"""What stands between an actor and the rules of a sense that its host added."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from vagus.actors.rules import AnyRules, Step
from vagus.actors.sampling import AnySampling
from vagus.bus.publications import Publication
from vagus.core.graph import EVENT_TOPICS
from vagus.core.wave import Views


class SeenByHost(list[Any]):
    """The views that a host's sense sees. It may take them by name, or in the order of `sees`."""

    def __init__(self, views: Views, names: Sequence[str]) -> None:
        self._by_name = {name: views[name] for name in names}
        super().__init__(views[name] for name in names)

    def __getitem__(self, key: Any) -> Any:
        return self._by_name[key] if isinstance(key, str) else super().__getitem__(key)


class Checked:
    """The rules' methods that take `seen`.

    A mistake in a step is that sense's fault here, and not somebody else's later.
    """

    def __init__(self, rules: AnyRules) -> None:
        self._rules = rules

    def view(self, state: Any, now: float, views: Views) -> Any:
        return self._rules.view(state, now, self._seen(views))

    def wakes_at(self, state: Any, now: float, views: Views) -> float | None:
        return self._rules.wakes_at(state, now, self._seen(views))

    def tick(self, state: Any, now: float, views: Views) -> Step[Any]:
        return self._checked(*self._rules.tick(state, now, self._seen(views)))

    def catch_up(self, state: Any, now: float, views: Views) -> Step[Any]:
        return self._checked(*self._rules.catch_up(state, now, self._seen(views)))

    def receive(self, state: Any, letter: Any, now: float, views: Views) -> Step[Any]:
        return self._checked(*self._rules.receive(state, letter, now, self._seen(views)))

    def told(self, state: Any, now: float, views: Views) -> Any:
        return self._checked(self._rules.told(state, now, self._seen(views)), ())[0]

    def leap(self, state: Any, since: float, now: float, seen_at: Callable[[float], Any]) -> Any:
        return self._checked(cast(AnySampling, self._rules).leap(state, since, now, seen_at), ())[0]

    def _seen(self, views: Views) -> SeenByHost:
        return SeenByHost(views, self._rules.sees)

    def _checked(self, state: object, outputs: Any) -> Step[Any]:
        if not isinstance(state, self._rules.state_type):
            raise TypeError(f"a step gave {type(state).__name__} for its state")
        outputs = tuple(outputs or ())
        for output in outputs:
            if not isinstance(output, Publication) or output.topic not in EVENT_TOPICS:
                raise TypeError(f"a sense cannot send {type(output).__name__}")
        return state, outputs

"""Rules that take a sample on every mark, and so need each mark that the being missed."""

from collections.abc import Callable
from typing import Any

from vagus.actors.rules import R, Rules, S, V


class Sampling(Rules[S, V, R]):
    """After a gap it gets `catch_up` for each mark, unless one `leap` can stand for them all."""

    repeats: int | None = None  # seconds between the marks on which it sends with nothing new

    def can_leap(self, state: S) -> bool:
        """Whether `leap` can stand for the marks that follow this state."""
        return True

    def leap(self, state: S, since: float, now: float, seen_at: Callable[[float], Any]) -> S:
        """The state after `catch_up` on each mark after `since`, in closed form."""
        raise NotImplementedError


AnySampling = Sampling[Any, Any, Any]

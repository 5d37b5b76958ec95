"""One instant of a being's life: a mark, an event or a read, as it passes through the actors."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct

from vagus.actors.rules import FollowUp, Reading
from vagus.bus.errors import VagusError
from vagus.bus.requests import Request
from vagus.persistence.commit import Commit


class Viewer(Protocol):
    def look(self, wave: "Wave") -> Any:
        """Works its view out, and leaves it in `wave.views`."""


class Wave(Struct, eq=False):
    """Sets of actors are bit masks."""

    actors: Sequence[Viewer]
    states: list[Any]
    now: float
    views: list[Any]
    due: int = 0  # whose timers fire
    stepping: int = 0  # who has a tick, a message or a request to take
    telling: int = 0  # who compares its reading with the last one published
    called: int = 0  # who is due, or does either
    plain: bool = False  # whether it is a mark on time, with no message so far
    listened: int = 0  # whose readings an event may publish
    missed: bool = False  # whether its marks passed while the being was off or asleep
    unattended: bool = False  # whether its marks are lived late, or by a being woken for them
    since: float | None = None  # if set, it stands for all the marks after this time
    messages: dict[int, list[object]] = {}
    event: object = None  # the first message of the host's event, if that began it
    request: Request | None = None
    failed_views: int = 0  # whose view has raised, which counts as one fault
    readings: dict[int, Reading] = {}  # those that have changed
    news: dict[int, list[Any]] = {}  # what else each actor publishes
    follow_ups: tuple[FollowUp, ...] = ()
    at: datetime | None = None  # `now` in the being's zone, once it was needed
    value: Any = None  # the answer to the request
    commit: Commit | None = None  # what must be stored before anyone learns of the answer
    error: VagusError | None = None

    def post(self, message: object, hearers: Iterable[int]) -> None:
        self.plain = False
        for index in hearers:
            self.messages.setdefault(index, []).append(message)
            self.stepping |= 1 << index
        self.called |= self.stepping

    def view(self, index: int) -> Any:
        """An actor's view at this instant. It is worked out once, when it is first wanted."""
        view = self.views[index]
        return self.actors[index].look(self) if view is None else view


def wave_at(
    actors: Sequence[Viewer], states: list[Any], now: float, due: int = 0, telling: int = 0
) -> Wave:
    return Wave(actors, states, now, [None] * len(actors), due, due, telling, due | telling)


class LazyViews(Struct, gc=False):
    """Some actors' views, as a sequence that works out only those that are asked for."""

    wave: Wave
    indexes: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.indexes)

    def __getitem__(self, place: int) -> Any:
        return self.wave.view(self.indexes[place])

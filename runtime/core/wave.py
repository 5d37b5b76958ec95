"""One instant of a being's life: a mark, an event or a read, as it passes through the actors."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Protocol

from vagus.actors.rules import FollowUp
from vagus.bus.errors import VagusError
from vagus.bus.requests import Request
from vagus.persistence.commit import Commit


class Viewer(Protocol):
    def look(self, wave: "Wave") -> Any: ...


class Wave:
    """Sets of actors are bit masks. What most waves leave alone has its value on the class."""

    missed = False  # whether its marks passed while the being was off or asleep
    unattended = False  # whether its marks are lived late, or by a being woken for them
    follow_ups: tuple[FollowUp, ...] = ()
    since: float | None = None  # if set, it stands for all the marks after this time
    listened = 0  # whose readings an event may publish
    messages: dict[int, list[object]] | None = None
    event: object = None  # the first message of the host's event, if that began it
    request: Request | None = None
    value: Any = None  # the answer to the request
    commit: Commit | None = None  # what must be stored before anyone learns of the answer
    error: VagusError | None = None

    def __init__(
        self,
        actors: Sequence[Viewer],
        states: list[Any],
        now: float,
        due: int = 0,
        telling: int = 0,
    ) -> None:
        self.actors = actors
        self.states = states
        self.now = now
        self.due = due  # whose timers fire
        self.telling = telling  # who compares its reading with the last one published
        self.called = due | telling  # who has anything to do
        self.views: list[Any] = [None] * len(actors)
        self.news: dict[int, list[Any]] = {}  # what each actor publishes
        self.at: datetime | None = None

    def post(self, message: object, hearers: Iterable[int]) -> None:
        if self.messages is None:
            self.messages = {}
        for index in hearers:
            self.messages.setdefault(index, []).append(message)
            self.called |= 1 << index

    def view(self, index: int) -> Any:
        """An actor's view at this instant. It is worked out once, when it is first wanted."""
        view = self.views[index]
        if view is None:
            view = self.views[index] = self.actors[index].look(self)
        return view

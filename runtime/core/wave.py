"""One instant of a being's life: a mark, an event or a read, as it passes through the actors."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from vagus.bus.errors import VagusError
from vagus.bus.messages import Request
from vagus.core.graph import ROUTES

if TYPE_CHECKING:
    from vagus.core.actor import Cell


class Wave:
    """Sets of actors are bit masks. What most waves leave alone has its value on the class."""

    missed = False  # whether its marks passed while the being was off or asleep
    listened = 0  # whose readings an event may publish
    letters: dict[int, list[object]] | None = None
    request: Request | None = None
    value: Any = None  # the answer to the request
    error: VagusError | None = None

    def __init__(
        self, cells: list[Cell], states: list[Any], now: float, due: int = 0, telling: int = 0
    ) -> None:
        self.cells = cells
        self.states = states
        self.now = now
        self.due = due  # whose timers fire
        self.telling = telling  # who compares its reading with the last one published
        self.called = due | telling  # who has anything to do
        self.views: list[Any] = [None] * len(cells)
        self.news: dict[int, list[Any]] = {}  # what each actor publishes
        self.at: datetime | None = None

    def post(self, letter: object) -> None:
        if self.letters is None:
            self.letters = {}
        for index in ROUTES.hearers.get(type(letter), ()):
            self.letters.setdefault(index, []).append(letter)
            self.called |= 1 << index

    def view(self, index: int) -> Any:
        """An actor's view at this instant. It is worked out once, when it is first wanted."""
        view = self.views[index]
        if view is None:
            view = self.views[index] = self.cells[index].look(self)
        return view

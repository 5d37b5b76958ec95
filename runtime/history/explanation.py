"""What `being.why` returns."""

from datetime import datetime

from vagus.actors.locale import Language
from vagus.bus.results import Result
from vagus.history.causes import Cause, Row, rows_of


class Rule(Result, frozen=True):
    """How one label was chosen. If no condition `held`, the label is what remains otherwise."""

    label: str
    result: str
    inputs: dict[str, float | str | bool]
    held: tuple[str, ...]
    passed_over: tuple[str, ...]  # the condition that ruled out each earlier rule


class Basis(Result, frozen=True):
    """A value that another rests on. `why(name)` explains it, under this `title` and `text`."""

    name: str
    title: str
    text: str


class Explanation(Result, frozen=True):
    """A number has `causes`, largest first, which add up to it. A label has `rules`.

    `notes` say what the journal could not tell. `title` and `text` are the name and the value as a
    person reads them, and `summary` is the answer in plain words.
    """

    name: str
    at: datetime
    value: float | str
    causes: tuple[Cause, ...] = ()
    rules: tuple[Rule, ...] = ()
    notes: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    summary: str = ""
    rests_on: tuple[Basis, ...] = ()

    def rows(self, language: Language) -> list[Row]:
        """The causes as they are shown: one row for each name."""
        return rows_of(self.causes, self.at, language)

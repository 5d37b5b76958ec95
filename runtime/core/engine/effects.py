"""What a call of the engine asks of its caller.

Whatever changes the state is a `Call`: a generator that yields effects and returns its result. The
caller carries each effect out before it asks for the next:

- a `Wave`, or a list of them, is run through the actors, by their own tasks or by `run_inline`;
- a `Commit` is stored. If that fails, the caller throws the error in, and the call is undone;
- a `Note` is stored if it can be.
"""

from collections.abc import Generator
from typing import NamedTuple, Protocol, TypeVar

from vagus.bus.messages import Files
from vagus.core.records import Record
from vagus.core.wave import Wave
from vagus.persistence.commit import Commit

T = TypeVar("T")


class Note(NamedTuple):
    commit: Commit


Effect = Wave | list[Wave] | Commit | Note
Call = Generator[Effect, None, T]


class Recorder(Protocol):
    """Is told all that comes in, which is enough to live the same life again."""

    def write(self, *records: Record) -> None: ...

    def write_files(self, files: Files) -> None: ...

    def rotate(self) -> None:
        """The engine is between two calls, so its states could begin a new file."""

    def stop(self) -> None: ...

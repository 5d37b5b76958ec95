"""How an actor's state is kept: as files in a state folder, in the journal, and in a habitat's row.

The default suits any state that msgspec can write. An actor subclasses it where its files have a
form of their own, such as that of the older plugins.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import msgspec

from vagus.persistence.commit import Document
from vagus.persistence.documents import FORMAT_VERSION

S = TypeVar("S", bound=msgspec.Struct)


class Owner(Protocol[S]):
    """What a codec needs of an actor's rules."""

    name: ClassVar[str]
    state_type: type[S]

    def start(self, now: float) -> S: ...

    def envelope(self, view: Any, now: float) -> Document: ...


class Codec(Generic[S]):
    atomic: ClassVar[bool] = False  # whether its files only make sense with each other

    def __init__(self, rules: Owner[S]) -> None:
        self.rules = rules

    # As bytes, for a habitat

    def pack(self, state: S) -> bytes:
        """All of the state."""
        return _pack(state)

    def unpack(self, packed: bytes | memoryview, now: float) -> S:
        """The state that `pack` was given. Raises `ValueError` if the bytes are damaged."""
        return msgspec.msgpack.decode(packed, type=self.rules.state_type)

    # As JSON values, for the journal

    def exact(self, state: S) -> Any:
        """All of the state that later values depend on."""
        return msgspec.to_builtins(state)

    def from_exact(self, exact: Any) -> S:
        """The state that `exact` was given."""
        return msgspec.convert(exact, self.rules.state_type)

    # As files

    @property
    def paths(self) -> tuple[str, ...]:
        """Its files in a state folder, the main one first."""
        return (f"sensory/{self.rules.name}.json",)

    def changed(self, state: S, saved: S) -> S:
        """The part of `state` that must be written, where the files hold `saved`."""
        return state

    def required(self, state: S, now: float) -> dict[str, Document]:
        """The files that must exist, as a commit changes only those that do."""
        return {}

    def dump(self, state: S, view: Any, now: float) -> dict[str, Document]:
        """Its files' contents, by path."""
        return {self.paths[0]: self.head(state, now) | self.rules.envelope(view, now)}

    def head(self, state: S, now: float) -> Document:
        """The start of its file, which comes first so that it outlives a cut further down."""
        return {"version": FORMAT_VERSION, "saved_at": now, "exact": self.exact(state)}

    def load(self, documents: Mapping[str, Document], now: float) -> S:
        """The state in those of `paths` that exist. Raises `ValueError` if they are damaged."""
        document = documents.get(self.paths[0])
        if document is None:
            return self.rules.start(now)
        if "exact" in document:
            return self.from_exact(document["exact"])
        return self.adopt(document, now)

    def adopt(self, document: Document, now: float) -> S:
        """The state in a file that one of the older plugins wrote."""
        return self.rules.start(now)


_pack = msgspec.msgpack.Encoder().encode

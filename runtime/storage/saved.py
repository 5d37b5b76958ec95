"""The state files as they are. Unlike a start, this takes no lock and mends nothing."""

from contextlib import suppress
from typing import Any, NamedTuple

from vagus.actors.rules import instant_of
from vagus.config.setup import Setup
from vagus.persistence import documents
from vagus.persistence.commit import Document
from vagus.persistence.store import Store
from vagus.storage.restore import make_actors


class Saved(NamedTuple):
    state: Any
    at: float


def read_document(store: Store, path: str) -> Document | None:
    document = documents.parse(store.read(path) or b"")
    documents.refuse_newer((document or {}).get("version"), path)
    return document


def read_saved(store: Store, setup: Setup) -> dict[str, Saved]:
    """The states of the senses and hormones, but for those whose file is missing or damaged."""
    saved = {}
    for rules in make_actors(setup):
        found = {path: read for path in rules.paths if (read := read_document(store, path))}
        with suppress(*documents.WRONG_SHAPE):
            main = found[rules.paths[0]]
            at = instant_of(main.get("saved_at") or main.get("last_read") or main["updatedAt"])
            saved[rules.name] = Saved(rules.load(found, at), at)
    return saved

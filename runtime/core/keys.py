"""Idempotency keys: the results of the latest keyed calls, so that a repeat changes nothing."""

from collections.abc import Mapping
from hashlib import blake2b
from math import ceil
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from vagus.actors.locale import DAY
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.persistence.commit import Document, Item
from vagus.persistence.documents import FORMAT_VERSION

PATH = "keys.json"
KEPT = 200


class Done(NamedTuple):
    at: int
    result: bytes  # as JSON, so that no caller can change it


Keys = Mapping[int, Done]  # by digest, oldest first


class StoredKey(Struct):
    id: str
    at: int
    result: Any


def key_of(key: object, scope: str) -> int | None:
    """A digest, which is small and keeps the host's ids out of the state."""
    if key is None:
        return None
    if not isinstance(key, str) or not 0 < len(key) <= limits.NAME_CHARS:
        raise InputError(f"key must be text of 1 to {limits.NAME_CHARS:,} characters")
    text = f"{scope}\0{key}".encode(errors="surrogatepass")
    return int.from_bytes(blake2b(text, digest_size=8).digest())


def find(keys: Keys, key: int, now: float) -> Done | None:
    done = keys.get(key)
    return done if done and abs(now - done.at) <= DAY else None


def done(result: object, now: float) -> Done:
    return Done(ceil(now), msgspec.json.encode(result))


def with_key(keys: Keys, key: int, latest: Done) -> Keys:
    others = [row for row in keys.items() if row[0] != key and abs(latest.at - row[1].at) <= DAY]
    return dict([*others[1 - KEPT :], (key, latest)])


def without(keys: Keys, speaker: str) -> Keys:
    """Only calls that change nothing return a speaker, so a repeat may just as well run again."""
    named = b'"speaker":' + msgspec.json.encode(speaker)
    return {key: done for key, done in keys.items() if named not in done.result}


def item_of(key: int, done: Done) -> Item:
    return Item(PATH, {"id": f"{key:x}", "at": done.at, "result": msgspec.json.decode(done.result)})


def document_of(keys: Keys) -> Document:
    return {"version": FORMAT_VERSION, "items": [item_of(*row).value for row in keys.items()]}


def keys_in(documents: Mapping[str, Document]) -> Keys:
    """Raises one of `WRONG_SHAPE` if the file is damaged."""
    rows = msgspec.convert(documents.get(PATH, {"items": []})["items"], list[StoredKey])
    return {int(row.id[:16], 16): done(row.result, row.at) for row in rows[-KEPT:]}

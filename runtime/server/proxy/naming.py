"""Whose chat a request belongs to, as its path, its headers and its body's `vagus` say."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import check_speaker
from vagus.bus.spelling import nearest

PREFIX = b"x-vagus-"
MACRO = re.compile(r"\{\{[^{}]*\}\}")
WAYS = (
    "name a being in the base URL, as in /v1/beings/mira, in the header X-Vagus-Being, or in the"
    ' body, as in "vagus": {"being": "mira"}'
)


class Names(NamedTuple):
    """Each is empty if it was not given."""

    being: str = ""
    speaker: str = ""
    session: str = ""
    key: str = ""  # the id of the user's message
    task: str = ""  # the program's own business, which is no chat
    action: str = ""  # what the user did, in SillyTavern's words


def names_of(path_id: str | None, headers: Iterable[tuple[bytes, bytes]], field: object) -> Names:
    """Raises `InputError` for whatever might put strangers together. A task needs no being."""
    if not isinstance(field, dict | None):
        raise InputError(f"vagus must be an object; {WAYS}")
    given: list[tuple[str, object]] = [("being", path_id), *(field or {}).items()]
    given += [_decoded(name, value) for name, value in headers if name.startswith(PREFIX)]
    if tasks := [
        text for name, value in given if name == "task" and (text := _checked(name, value))
    ]:
        return Names(task=tasks[0])
    found: dict[str, str] = {}
    for name, value in given:
        if (text := _checked(name, value)) and found.setdefault(name, text) != text:
            raise InputError(f"the request names two different {name}s; leave one out")
    names = Names(**found)
    if not names.being:
        raise InputError(f"the request names no being; {WAYS}")
    if names.speaker:
        check_speaker(names.speaker, "the request")
    return names


def _decoded(header: bytes, value: bytes) -> tuple[str, str]:
    name = header.removeprefix(PREFIX).decode("latin-1")
    try:
        return name, unquote_to_bytes(value).decode()
    except UnicodeError:
        raise InputError(
            f"X-Vagus-{name.title():.60} must be percent-encoded UTF-8; or put it in the body's"
            " vagus, which takes any text"
        ) from None


def _checked(name: str, value: object) -> str:
    if name not in Names._fields:
        if hint := nearest(name, Names._fields, ""):  # A misspelt speaker would be nobody.
            raise InputError(f"a request has no {name!r:.60} to name{hint}")
        return ""
    if type(value) not in (str, int, type(None)):
        raise InputError(f"vagus.{name} must be text; put a macro in quotation marks")
    text = "" if value is None else str(value).strip()
    if len(text) > limits.NAME_CHARS:
        raise InputError(f"the {name} must be at most {limits.NAME_CHARS:,} characters")
    if macro := MACRO.search(text):
        raise InputError(f"the chat program did not fill in {macro[0]:.60} in the {name}; {WAYS}")
    return text

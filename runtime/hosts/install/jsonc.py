"""Changes values in JSON text, and leaves its layout and comments as they are."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_SPACE = re.compile(r"\s*")
_read_value = json.JSONDecoder().raw_decode
Steps = tuple[str | int, ...]  # the keys and indexes that lead to a value
_GONE = object()


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int
    comma: int | None


def without_comments(text: str) -> str:
    """Blanks take their place, so that all else keeps its line and offset."""
    return _TEXT_OR_COMMENT.sub(lambda m: re.sub(r"[^\n]", " ", m[0]) if m[1] else m[0], text)


def edited(text: str, before: Any, after: Any) -> str:
    """`text` holds the object `before`. The result holds `after`."""
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    for steps, value in _differences(before, after, ()):
        text = _changed(text, steps, value, indent)
    return text


def _differences(old: Any, new: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    """Each one's steps hold once those before it are made."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, _GONE), new.get(key, _GONE), (*steps, key))
    elif isinstance(old, list) and isinstance(new, list):
        left = list(old)
        for index in range(len(new) + 1):
            while len(left) > len(new) and left[index : index + 1] != new[index : index + 1]:
                del left[index]
                yield (*steps, index), _GONE
            if index < len(new):
                was = left[index] if index < len(left) else _GONE
                yield from _differences(was, new[index], (*steps, index))
    else:
        yield steps, new


def _changed(text: str, steps: Steps, value: Any, indent: str) -> str:
    bare = without_comments(text)
    opening = _skip(bare, 0)
    for step in steps[:-1]:
        opening = _members(bare, opening)[step].value_start
    members, closing = _members(bare, opening), _read_value(bare, opening)[1] - 1
    if not (member := members.get(steps[-1])):
        key = f"{_json(steps[-1])}: " if isinstance(steps[-1], str) else ""
        end = len(text[:closing].rstrip())
        margin, space = "\n" + indent * len(steps), text[end:closing]
        if "\n" in space or end == opening + 1:
            added = margin + key + _json(value, indent).replace("\n", margin)
            space = space if "\n" in space else margin.removesuffix(indent)
        else:
            added = f" {key}{_json(value)}"
        last = max((member.end for member in members.values()), default=end)
        return text[:last] + "," * bool(members) + text[last:end] + added + space + text[closing:]
    if value is not _GONE:
        kept = "".join(
            f"{comment}\n" for comment in _comments(text[member.value_start : member.end])
        )
        return text[: member.value_start] + kept + _json(value) + text[member.end :]
    commas = [other.comma for other in members.values() if other.comma]
    return _without(text, member, member.comma or max(commas, default=None))


def _without(text: str, member: _Member, comma: int | None) -> str:
    head, tail = text[: member.start], text[member.end :]
    if comma and comma < member.start:
        head = head[:comma] + head[comma + 1 :]
    elif comma:
        tail = text[member.end : comma] + text[comma + 1 :]
    space = head[len(head.rstrip()) :]
    margin = space if "\n" in space else "\n"
    comments = "".join(margin + comment for comment in _comments(text[member.start : member.end]))
    head = head.rstrip() + comments
    if head.endswith(("{", "[")) and not comma and without_comments(head)[-1] != " ":
        return head + tail.lstrip() if tail.lstrip()[0] in "}]" else head + space + tail
    # What follows on the same line must not become part of a comment.
    is_shared = tail.partition("\n")[0].strip() and (comments or "\n" in space)
    return head + (margin if is_shared else "") + tail


def _comments(text: str) -> list[str]:
    return [comment for comment in _TEXT_OR_COMMENT.findall(text) if comment]


def _members(bare: str, opening: int) -> dict[str | int, _Member]:
    members: dict[str | int, _Member] = {}
    start = _skip(bare, opening + 1)
    while bare[start] not in "]}":
        key, value_start = len(members), start
        if bare[opening] == "{":
            key, key_end = _read_value(bare, start)
            value_start = _skip(bare, _skip(bare, key_end) + 1)
        following = _skip(bare, end := _read_value(bare, value_start)[1])
        comma = following if bare[following] == "," else None
        members[key] = _Member(start, value_start, end, comma)
        start = _skip(bare, following + 1) if comma else following
    return members


def _skip(bare: str, offset: int) -> int:
    space = _SPACE.match(bare, offset)
    return space.end() if space else offset


def _json(value: object, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)

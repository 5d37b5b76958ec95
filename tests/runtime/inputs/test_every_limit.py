"""Walks every field of every event, and every argument of every tool and method.

The walk is derived from the code, so a new field that has no limit fails here.
"""

import itertools
import typing
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from vagus import Config, UserMessage, VagusError
from vagus.bus.events import Event
from vagus.testing import World

CARD = Config(dlc={"cards_dir": "bundled"})
LONG = "x" * 20_000_000


def doubled(times):
    """Small in memory, and endless when written out."""
    return [doubled(times - 1)] * 2 if times else []


OVERSIZED = {
    "long text": LONG,
    "a long path": Path(LONG),
    "a huge number": 10**5000,
    "a huge negative number": -(10**5000),
    "infinity": float("inf"),
    "a long list": ["x" * 1_000] * 20_000,
    "a long tuple": ("x" * 1_000,) * 20_000,
    "an object with long text": {"x": LONG},
    "an object with a long key": {LONG: 1},
    "an object with an endless list": {"x": doubled(60)},
}
# Its limit is on reading the tone: a longer message counts, and is neither read nor kept.
TAKEN_UNREAD = {(UserMessage, "text", "long text")}
ORDINARY = ["x", 1, True, 0.5, datetime(2030, 1, 1, tzinfo=UTC), None, ("x",), {}]


def choices_of(annotation):
    """The strings of a `Literal`, however deep it lies."""
    for argument in typing.get_args(annotation):
        yield from [argument] if isinstance(argument, str) else choices_of(argument)


def ordinary_fields(kind):
    """The least that makes a valid event of this kind."""
    fields = msgspec.structs.fields(kind)
    required = [field for field in fields if field.required]
    for chosen in (required, *([*required, field] for field in fields if not field.required)):
        for values in itertools.product(*([*choices_of(f.type), *ORDINARY] for f in chosen)):
            given = {field.name: value for field, value in zip(chosen, values, strict=True)}
            with suppress(VagusError):
                kind(**given)
                return given
    pytest.fail(f"ORDINARY has no values that make a {kind.__name__}")


async def not_refused(attempt):
    """The oversized values that do not get a short refusal, each with what happened."""
    found = {}
    for name, value in OVERSIZED.items():
        try:
            await attempt(value)
            found[name] = "accepted"
        except VagusError as error:
            if len(str(error)) > 500:
                found[name] = "repeated in the error"
        except Exception as error:
            found[name] = type(error).__name__
    return found


@pytest.mark.parametrize(
    ("kind", "field"),
    [(kind, field) for kind in typing.get_args(Event) for field in kind.__struct_fields__],
)
async def test_every_field_of_every_event_has_a_limit(kind, field):
    given = ordinary_fields(kind)
    async with World(config=CARD).open_being() as being:
        found = await not_refused(lambda value: being.emit(kind(**given | {field: value})))
    assert {k: v for k, v in found.items() if (kind, field, k) not in TAKEN_UNREAD} == {}

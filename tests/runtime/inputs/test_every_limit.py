"""Walks every field of every event, and every argument of every tool and method.

The walk is derived from the code, so a new field that has no limit fails here.
"""

import inspect
import itertools
import typing
from contextlib import AbstractAsyncContextManager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import msgspec
import pytest

from tests.support import REPOSITORY
from vagus import Config, ToolResult, UserMessage, VagusError
from vagus.api.being import Being
from vagus.api.card import Card
from vagus.api.memory import CardMemory
from vagus.bus import limits
from vagus.bus.events import Event
from vagus.core.digests import tool_ended
from vagus.persistence.file_store import FileStore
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
    "an object with a huge number": {"x": 10**5000},
    "an object with many large numbers": {"x": [10**299] * 500_000},
    "an object with an endless list": {"x": doubled(60)},
}
# Its limit is on reading the tone: a longer message counts, and is neither read nor kept.
TAKEN_UNREAD = {(UserMessage, "text", "long text")}
# Only a digest of these is kept, and past their limit not even that.
DIGESTED = {(ToolResult, "arguments"), (ToolResult, "result")}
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
    if (kind, field) in DIGESTED:
        for name in [name for name, outcome in found.items() if outcome == "accepted"]:
            ended = tool_ended(kind(**given | {field: OVERSIZED[name]}))
            if name == "infinity" or ended == tool_ended(kind(**given)):
                del found[name]
    assert {k: v for k, v in found.items() if (kind, field, k) not in TAKEN_UNREAD} == {}


async def ordinary_arguments(call, required, optional, name, values):
    """Arguments with `name` among them that `call` takes, so that a refusal is about its value."""
    least = list(dict.fromkeys([*required, name]))
    for names in (least, *([*least, other] for other in optional if other not in least)):
        for chosen in itertools.product(values, repeat=len(names)):
            with suppress(VagusError):
                await call(given := dict(zip(names, chosen, strict=True)))
                return given
    pytest.fail(f"no ordinary value is taken for {name}")


async def unlimited(call, required, optional, values):
    """From each argument that lacks a limit to what `not_refused` found."""
    found = {}
    for name in (*required, *optional):
        given = await ordinary_arguments(call, required, optional, name, values)
        found[name] = await not_refused(lambda value, g=given, n=name: call(g | {n: value}))
    return {name: faults for name, faults in found.items() if faults}


async def test_every_argument_of_every_tool_has_a_limit():
    found, values = {}, [*ORDINARY, "ember", "2030-01-01"]
    async with World(config=CARD).open_being() as being:
        for tool in being.tools:
            schemas, required = tool.parameters["properties"], tool.parameters.get("required", [])
            optional = [name for name in schemas if name not in required]
            found[tool.name] = await unlimited(
                partial(being.call, tool.name), required, optional, values
            )
            # A model reads the limits of text and numbers in the schema.
            for name, schema in schemas.items():
                bounded = schema.keys() & {"maxLength", "maximum", "enum"}
                assert bounded or schema["type"] in ("object", "boolean"), (tool.name, name)
    assert "dlc_execute" in found
    assert {tool: faults for tool, faults in found.items() if faults} == {}


async def call_method(method, given):
    """`given` has one value for each parameter, also for `*topics` and `**extras`."""
    parameters = inspect.signature(method).parameters
    spread = [name for name in given if parameters[name].kind is inspect.Parameter.VAR_POSITIONAL]
    named = {name: value for name, value in given.items() if name not in spread}
    result = method(*(given[name] for name in spread), **named)
    if isinstance(result, AbstractAsyncContextManager):
        async with result:
            pass
    elif inspect.isawaitable(result):
        await result


# These are asked about whatever a user wrote, so they answer for text of any length.
NEVER_TOO_LONG = ("is_line", "lore")
# A turn's text is that of a `UserMessage`. Its history is only asked `is_line`, and is not stored.
TAKEN = {
    "turn": {
        "text": {"long text": "accepted"},
        "history": {"a long list": "accepted", "a long tuple": "accepted"},
        "chat": {"a long list": "accepted", "a long tuple": "accepted"},  # only its end is read
    }
}


async def test_a_huge_message_is_no_line_and_only_its_end_calls_up_lore(tmp_path):
    book = {"entries": [{"keys": ["lamp"], "content": "It burns."}]}
    card = {"spec": "chara_card_v2", "data": {"name": "Mira", "character_book": book}}
    (tmp_path / "mira.json").write_bytes(msgspec.json.encode(card))
    config = Config(dlc={"cards_dir": str(tmp_path)})
    async with World(config=config, workspace=tmp_path).open_being() as being:
        assert not any(map(being.is_line, ["x" * 5_000_000, 10**400, ["[hormone] "]]))
        text = "lamp".ljust(limits.TEXT_CHARS)
        assert being.card().lore(" " * 5_000_000 + text) == ["It burns."]
        assert being.card().lore(text + " ") == []


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (owner, name)
        for owner in (Being, Card, CardMemory)
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and len(inspect.signature(method).parameters) > 1
        if name not in NEVER_TOO_LONG
    ],
)
async def test_every_argument_of_every_method_has_a_limit(owner, name):
    async with World(config=CARD).open_being() as being:
        card = being.card()
        await card.give("chestnut", 6)
        await card.backup()
        method = getattr({Being: being, Card: card, CardMemory: card.memory}[owner], name)
        values = [*ORDINARY, "chestnut", "dopamine", "sense_summary", "*", UserMessage("x")]
        values.append(await card.export_state())
        parameters = inspect.signature(method).parameters.values()
        plain = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        required = [p.name for p in plain if p.default is p.empty]
        optional = [p.name for p in parameters if p.name not in required]
        found = await unlimited(partial(call_method, method), required, optional, values)
    assert found == TAKEN.get(name, {})


async def test_the_longest_text_in_every_place_fits_in_one_call():
    longest = "字" * limits.TEXT_CHARS
    params = dict.fromkeys(["intensity", "count", "input", "item", "item_id"], longest)
    async with World(config=CARD).open_being() as being:
        result = await being.call("dlc_execute", {"command": longest, "params": params})
        assert result["error"]  # the card's own answer: it has no such command
        with pytest.raises(VagusError, match=f"{limits.ARGUMENT_BYTES:,} bytes"):
            await being.call("dlc_execute", {"command": "/pet", "params": {"x": "x" * 50_000_000}})


@pytest.mark.parametrize("field", ["text", "source", "cwd"])
async def test_a_message_may_hold_a_lone_surrogate_as_the_manual_says(field, tmp_path):
    async def after(ending):
        given = {"text": "thanks, great work! ", "source": "cron" if field == "source" else "user"}
        world = World(store=FileStore(tmp_path / str(ord(ending))))
        async with world.open_being() as being:
            await being.emit(UserMessage(**given | {field: given.get(field, "src") + ending}))
            return await being.snapshot()

    assert await after("\ud800") == await after("\ufffd")
    page = " ".join((REPOSITORY / "docs/reliability.md").read_text("utf-8").split())
    assert f"`{field}`" in page.partition("except in a `UserMessage`")[2].partition(":")[0]

"""The tools' arguments. Each class is both the check and the JSON Schema that a model is given."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from vagus.actors.wiring import Route, routes_with
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.spelling import nearest
from vagus.persistence.sizes import check_not_vast
from vagus.persistence.text import check_storable

T = TypeVar("T", bound=Struct)

Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Text = Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
Speaker = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]


class NoArguments(Struct):
    pass


class UnresolvedArguments(Struct):
    add: Annotated[Name | None, Meta(description="The title of something left unfinished.")] = None
    note: Annotated[Text | None, Meta(description="Details, to go with `add`.")] = None
    resolve: Annotated[Name | None, Meta(description="An open item's id or exact title.")] = None
    due: Annotated[
        Name | None, Meta(description="With `add`: when to ask about it, as 2026-03-02 18:00.")
    ] = None
    speaker: Annotated[
        Name | None, Meta(description="With `add`: whose it is. Mostly left out.")
    ] = None


class CardArguments(Struct, kw_only=True):
    card_id: Annotated[Name | None, Meta(description="Leave out for the default card.")] = None


# Strict providers refuse an object with free-form keys, so the schema lists those that cards read.
PARAMS: dict[str, Any] = {
    "type": "object",
    "properties": {
        "intensity": {"type": "number", "description": "How strongly; 1 is usual."},
        "count": {"type": "number", "description": "The same as `intensity`."},
        "input": {"type": "string", "description": "The user's own words."},
        "item": {"type": "string", "description": "For `/use`, the item."},
        "item_id": {"type": "string", "description": "The same as `item`."},
    },
    "additionalProperties": False,
}


class ExecuteArguments(CardArguments):
    command: Annotated[Text, Meta(description="`/name`, a command's id, or the user's own words.")]
    params: Annotated[
        dict[str, Any] | None, Meta(description="Mostly not needed.", extra_json_schema=PARAMS)
    ] = None


class RecallArguments(CardArguments):
    query: Annotated[Name | None, Meta(description="A keyword, in any letter case.")] = None
    start: Annotated[Name | None, Meta(description="The first day, as YYYY-MM-DD.")] = None
    end: Annotated[Name | None, Meta(description="The last day, as YYYY-MM-DD.")] = None
    limit: Annotated[int, Meta(ge=1, le=limits.RECALLED)] | None = None


class RecordArguments(Struct):
    content: Annotated[Text, Meta(description="What to remember, in a sentence or two.")]
    speaker: Annotated[Name | None, Meta(description="Whose it is, as an id. Mostly left out.")] = (
        None
    )
    salience: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="How much it matters. Leave out to go by your mood."),
    ] = None
    role: Annotated[Name | None, Meta(description="Who said it. Leave out for a note.")] = None


class SearchArguments(Struct):
    query: Annotated[Name | None, Meta(description="A question or sentence.")] = None
    speaker: Annotated[Name | None, Meta(description="An id. Mostly left out.")] = None
    start: Annotated[Name | None, Meta(description="The first day, as YYYY-MM-DD.")] = None
    end: Annotated[Name | None, Meta(description="The last day, as YYYY-MM-DD.")] = None
    limit: Annotated[int, Meta(ge=1, le=limits.RECALLED)] | None = None


class ForgetArguments(Struct):
    id: Annotated[Name, Meta(description="An entry's id, from memory_search.")]


_TAKEN: dict[str, type[Struct]] = {
    "sense_summary": NoArguments,
    "sense_unresolved_weight": UnresolvedArguments,
    "dlc_execute": ExecuteArguments,
    "dlc_get_state": CardArguments,
    "dlc_reset": CardArguments,
    "dlc_recall": RecallArguments,
    "memory_record": RecordArguments,
    "memory_search": SearchArguments,
    "memory_forget": ForgetArguments,
}


def arguments_of(tool: str, routes: Sequence[Route] = ()) -> type[Struct]:
    senses = (r.rules for r in routes if r.added and tool == f"sense_{r.rules.name}")
    return _TAKEN.get(tool) or next((s.arguments_type for s in senses), None) or NoArguments


def own_tools(routes: Sequence[Route] = ()) -> list[str]:
    """The name of each tool, switched on or not. A setup's `routes` add the host's own senses."""
    actors = (route.rules.name for route in routes or routes_with(()))
    return list(dict.fromkeys([*(f"sense_{name}" for name in actors if name != "dlc"), *_TAKEN]))


def check_call(routes: Sequence[Route], tool: str, arguments: object) -> None:
    """Refuses a call that no being with these routes would take, so that none need be opened."""
    tools = own_tools(routes)
    if tool not in tools:
        hint = nearest(tool, tools, f"; the tools are {', '.join(tools)}")
        raise InputError(f"there is no tool {tool!r:.60}{hint}")
    checked(arguments, arguments_of(tool, routes), tool)


def checked(arguments: object, kind: type[T], place: str) -> T:
    if not isinstance(arguments, dict):
        raise InputError(
            f"{place}: the arguments must be an object, not {type(arguments).__name__}"
        )
    check_not_vast(arguments, f"{place}: the input", limits.ARGUMENT_BYTES)
    check_storable(arguments, place)
    known = kind.__struct_fields__
    for key in arguments:
        if key not in known:
            hint = nearest(key, known) if known else " (it takes none)"
            raise InputError(f"{place}: unknown argument {key!r:.60}{hint}")
    try:
        converted = msgspec.convert(arguments, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {error}") from None
    return converted


@cache
def _schema(kind: type[Struct]) -> bytes:
    properties, required = {}, []
    for field in msgspec.structs.fields(kind):
        schema = msgspec.json.schema(field.type)
        # Models handle a plain optional property better than a union with null.
        properties[field.name] = schema.pop("anyOf", [{}])[0] | schema
        required += [field.name] if field.required else []
    whole = {"type": "object", "properties": properties, "additionalProperties": False}
    return msgspec.json.encode(whole | {"required": required} if required else whole)


def strict(schema: dict[str, Any]) -> dict[str, Any]:
    """Every property is required, and an optional one may be null. Lengths are not stated."""
    kept = {key: value for key, value in schema.items() if key not in ("minLength", "maxLength")}
    if "items" in schema:
        kept["items"] = strict(schema["items"])
    if "properties" in schema:
        kept["required"] = list(schema["properties"])
        kept["properties"] = {
            name: strict(own)
            if name in schema.get("required", ())
            else {"anyOf": [strict(own), {"type": "null"}]}
            for name, own in schema["properties"].items()
        }
    return kept


def schema_of(kind: type[Struct]) -> dict[str, Any]:
    """A copy, since frameworks change the schemas that they are given."""
    return msgspec.json.decode(_schema(kind), type=dict[str, Any])

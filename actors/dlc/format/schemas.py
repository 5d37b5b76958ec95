"""JSON Schemas of a card's files, for editors, generated from the types that load them.

`python -m vagus.actors.dlc.format.schemas DIR` writes them to a folder.
"""

import json
import sys
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import attrs

from vagus.actors.dlc.format import model, passages
from vagus.actors.dlc.format.written import Written, fields_of
from vagus.persistence.strict import is_union

Schema = dict[str, Any]

_SCALARS = {str: "string", float: "number", int: "integer", bool: "boolean", NoneType: "null"}
_COMMENTS: Schema = {"^[_$]": {}}


def card_schemas() -> dict[str, Schema]:
    """A schema for each file of a card that has a fixed shape, by file name."""
    parts: dict[str, Any] = {
        "entities": dict[str, model.Entity],
        "modifiers": dict[str, model.Modifier],
        "thresholds": dict[str, model.Threshold],
        "commands": tuple[model.Command, ...],
        "items": tuple[model.CardItem, ...],
    }
    writers = {name: _SchemaWriter() for name in ("card", *parts, "narratives")}
    bodies = {name: writers[name].wrapped(name, kind) for name, kind in parts.items()}
    bodies["card"] = writers["card"].of(model.Manifest)
    bodies["narratives"] = writers["narratives"].narratives()
    return {
        f"{name}.schema.json": {
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": f"{name}.json of a Digital Life Card",
            **bodies[name],
            "$defs": writer.definitions,
        }
        for name, writer in writers.items()
    }


class _SchemaWriter:
    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}

    def wrapped(self, key: str, kind: Any) -> Schema:
        """A `kind`, with or without a wrapping `key`."""
        return {
            "if": {"type": "object", "required": [key]},
            "then": {"properties": {key: self.of(kind)}},
            "else": self.of(kind),
        }

    def narratives(self) -> Schema:
        return {
            "allOf": [self.of(passages.Sections), self.of(passages.Template)],
            "patternProperties": {r"\.": self.of(passages.Passage)},
        }

    def of(self, kind: Any) -> Schema:
        origin, arguments = get_origin(kind), get_args(kind)
        if kind is Any:
            return {}
        if kind in _SCALARS:
            return {"type": _SCALARS[kind]}
        if origin is Literal:
            return {"enum": list(arguments)}
        if is_union(kind):
            return {"anyOf": [self.of(member) for member in arguments]}
        if origin is dict:
            values = self.of(arguments[1])
            return {
                "type": "object",
                "patternProperties": _COMMENTS,
                "additionalProperties": values,
            }
        if origin is tuple and arguments[-1] is ...:
            return {"type": "array", "items": self.of(arguments[0])}
        if origin is tuple:
            items = [self.of(member) for member in arguments]
            return {"type": "array", "prefixItems": items, "minItems": len(items), "items": False}
        if kind.__name__ not in self.definitions:
            build = self._union if "tags" in vars(kind) else self._object
            self.definitions[kind.__name__] = {"description": kind.__doc__, **build(kind)}
        return {"$ref": f"#/$defs/{kind.__name__}"}

    def _union(self, base: type[Written]) -> Schema:
        key, kinds = base.tag_key, {tag: kind for tag, kind in base.tags.items() if tag}
        tagged = {"type": "object", "required": [key]}
        cases = [
            {"if": {"properties": {key: {"const": tag}}}, "then": self.of(kind)}
            for tag, kind in kinds.items()
        ]
        known = {"properties": {key: {"enum": list(kinds)}}, "allOf": cases}
        return {"if": tagged, "then": known, "else": self.of(next(iter(kinds.values())))}

    def _object(self, kind: type) -> Schema:
        properties: Schema = {}
        required, bare = [], []
        for field, keys in fields_of(kind):
            properties |= dict.fromkeys(keys, self._field(field))
            if field.default is attrs.NOTHING:
                required.append({"anyOf": [{"required": [key]} for key in keys]})
            if field.metadata.get("bare"):
                bare.append(self.of(field.type))
        schema: Schema = {"type": "object", "properties": properties}
        schema |= {"allOf": required} if required else {}
        return {"anyOf": [schema, *bare]} if bare else schema

    def _field(self, field: Any) -> Schema:
        schema = self.of(field.type)
        if field.metadata.get("single"):
            schema = {"anyOf": [schema, schema["items"]]}
        if field.metadata.get("least") is not None:
            schema["minimum"] = field.metadata["least"]
        if field.metadata.get("most") is not None:
            schema["maximum"] = field.metadata["most"]
        if "known" in field.metadata:
            schema["examples"] = list(field.metadata["known"])
        if field.default is not attrs.NOTHING and isinstance(schema.get("type"), str):
            schema["type"] = [schema["type"], "null"]
        return schema


if __name__ == "__main__":
    for file_name, file_schema in card_schemas().items():
        Path(sys.argv[1], file_name).write_text(json.dumps(file_schema, indent=2) + "\n", "utf-8")

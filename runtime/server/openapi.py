"""`/openapi.json`. Litestar describes the paths and parameters, and msgspec the bodies."""

from functools import lru_cache
from importlib.metadata import version
from typing import Any, get_args, get_type_hints

import msgspec
from litestar import Litestar, get
from litestar.openapi import OpenAPIConfig
from msgspec import NODEFAULT, UNSET, UnsetType, defstruct

from vagus.bus import vocabulary
from vagus.bus.events import Event
from vagus.core.snapshot import Snapshot
from vagus.server.bodies import UrgeWebhook
from vagus.server.errors import JSON, Error
from vagus.server.routes import ROUTES
from vagus.server.service import Answer, HttpRequest, answer

CONFIG = OpenAPIConfig(
    title="Vagus",
    version=version("vagus"),
    description="Beings with an inner state that is computed, not prompted.",
    use_handler_docstrings=True,
    operation_id_creator=lambda handler, *_: handler.handler_name,
)
MEANINGS = {kind.__struct_config__.tag: kind.__doc__ for kind in get_args(Event)}
REFUSED = "Refused, and nothing changed. A 409 means that an actor failed or is switched off."


@get("/openapi.json", include_in_schema=False)
async def get_document(request: HttpRequest) -> Answer:
    root = dict(request.scope).get("vagus.root") or "/"
    return answer(_document() | {"servers": [{"url": root}]})


@lru_cache(1)
def _document() -> dict[str, Any]:
    # An application of its own, as the one that serves would offer Litestar's pages too.
    described = Litestar(ROUTES, openapi_config=CONFIG, logging_config=None)
    document: dict[str, Any] = described.openapi_schema.to_schema()
    options = {route.handler_name: route.opt for route in ROUTES}
    lines = [_line_of(name, kind) for name, kind in vocabulary.EVENTS.items()]
    named = (opt.get(side) for opt in options.values() for side in ("takes", "gives"))
    bodies = (kind for kind in named if kind and not isinstance(kind, tuple))
    streamed = (kind for opt in options.values() for kind in opt.get("streams", ()))
    kinds = [Error, UrgeWebhook, *lines, *bodies, *streamed]
    found, components = msgspec.json.schema_components(
        [_status() if kind is Snapshot else kind for kind in kinds],
        ref_template="#/components/schemas/{name}",
    )
    schemas = dict(zip(kinds, found, strict=True))
    components["Events"]["properties"]["events"]["items"] = {"oneOf": [schemas[k] for k in lines]}

    def content(kind: Any) -> dict[str, Any]:
        if isinstance(kind, tuple):  # of media types
            binary = {"schema": {"type": "string", "format": "binary"}}
            return {"content": dict.fromkeys(kind, binary)}
        return {"content": {JSON: {"schema": schemas[kind]}}}

    for operation in (one for path in document["paths"].values() for one in path.values()):
        opt = options[operation["operationId"]]
        if "takes" in opt:
            operation["requestBody"] = content(opt["takes"])
        done = {"200": content(opt["gives"])} if "gives" in opt else {"204": {}}
        if "streams" in opt:  # The schema is that of each event's data.
            data = {"oneOf": [schemas[kind] for kind in opt["streams"]]}
            done = {"200": {"content": {"text/event-stream": {"schema": data}}}}
        operation["responses"] = {
            **{status: {"description": "Done."} | body for status, body in done.items()},
            "4XX": {"description": REFUSED} | content(Error),
            "503": {"description": "The database is away. Try again."} | content(Error),
        }
    posted = {
        "description": "What `--webhook` posts, signed as Standard Webhooks specifies.",
        "requestBody": content(UrgeWebhook),
        "responses": {"2XX": {"description": "Delivered. After any other, it is tried again."}},
    }
    document["webhooks"] = {"urge": {"post": posted}}
    token = {"type": "http", "scheme": "bearer", "description": "VAGUS_TOKEN, if it is set."}
    document["components"] = {"schemas": components, "securitySchemes": {"token": token}}
    return document | {"security": [{"token": []}, {}]}


def _line_of(name: str, kind: type[msgspec.Struct]) -> type:
    """An event as a scenario has it, with its `type` and its `key`."""
    fields: list[Any] = [
        (
            one.name,
            one.type,
            one.default if one.default_factory is NODEFAULT else one.default_factory(),
        )
        for one in msgspec.structs.fields(kind)
    ]
    return defstruct(
        f"{name.title().replace('_', '')}Event",
        [*fields, ("key", str | int | None, None)],
        namespace={"__doc__": MEANINGS[name]},
        tag=name,
        kw_only=True,
        forbid_unknown_fields=True,
    )


def _status() -> type:
    """An actor that is off has no key."""
    readings = get_type_hints(Snapshot) | {"dlc": dict[str, dict[str, dict[str, Any]]]}
    del readings["at"]
    return defstruct("Snapshot", [(n, kind | UnsetType, UNSET) for n, kind in readings.items()])

"""Turns each failure into a status, and JSON that says what was wrong."""

import logging
from typing import Any

import msgspec
from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from msgspec import Struct

from vagus.bus.errors import ActorError, ClosedError, InputError, KeyReusedError, StoreError

JSON = "application/json"
STATUSES = {
    KeyReusedError: 422,
    InputError: 400,
    ActorError: 409,
    StoreError: 503,
    ClosedError: 503,
}
log = logging.getLogger("vagus")


class Error(Struct):
    """What was wrong, in a sentence that names the field."""

    error: str


def error_body(message: str) -> bytes:
    # A message may quote half of a surrogate pair.
    return msgspec.json.encode(Error(message.encode(errors="backslashreplace").decode()))


def refusal(status: int, message: str) -> HTTPException:
    return HTTPException(status_code=status, detail=message)


def answer_to(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 500)
    message, headers = str(error), dict[str, str]()
    if isinstance(error, ValidationException) and isinstance(error.extra, list):
        status, message = 400, "; ".join(f"{e.get('key')}: {e['message']}" for e in error.extra)
    elif isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers or {}
    elif status == 500:
        log.error("%s failed: %r", request.scope.get("path_template"), error, exc_info=error)
        message = "the server failed; its log says how"
    if status in (429, 503):
        headers = {"Retry-After": "1"}
    return Response(error_body(message), status_code=status, media_type=JSON, headers=headers)

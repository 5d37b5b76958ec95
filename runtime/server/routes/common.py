"""The parameters that many routes have."""

from typing import Annotated, Any

from litestar.params import HeaderParameter, PathParameter

from vagus.core.keys import RequestKey

BEING = "/v1/beings/{id:str}"
BYTES, ZIP = "application/octet-stream", "application/zip"
Id = Annotated[
    str,
    PathParameter(
        description="Printable text of up to 200 characters, URL-escaped."
        " For `.` and `..`, which no path can hold, put `-` here and add `?id=`."
    ),
]
Key = Annotated[
    str | None,
    HeaderParameter(
        name="Idempotency-Key",
        description="A repeat within a day changes nothing, and gets the first answer."
        " The same key with another body is a 422.",
    ),
]
Object = dict[str, Any]


def request_key(key: str | None, request: object) -> RequestKey | None:
    """`request` is all that a retry must say alike, as JSON values."""
    return None if key is None else RequestKey(key, request)

"""A request's path as the router is to see it, whatever an id holds, and below any mount."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote


def own_path(scope: Mapping[str, Any]) -> str:
    """The path below any mount, with `/` and `%` within a segment escaped, as in an id.

    Only the raw path tells an id's slashes from the others, and only `path` where the mount ends.
    """
    below = scope["path"].removeprefix(scope.get("root_path", ""))
    raw = (scope.get("raw_path") or quote(scope["path"]).encode()).partition(b"?")[0]
    mount = max(0, _depth(unquote(raw)) - _depth(below))
    # No id may hold a surrogate, so bytes that are not UTF-8 are refused.
    segments = [unquote(one, errors="surrogateescape") for one in raw.split(b"/")[1 + mount :]]
    return "/" + "/".join(one.replace("%", "%25").replace("/", "%2F") for one in segments)


def fault_in(method: str, path: str) -> str | None:
    """The router skips empty segments, and so would take the path for another."""
    if "//" in path:
        return "the path has an empty segment; is the being's id missing?"
    if method == "DELETE" and path.endswith("/"):  # A client makes /beings/a/ of /speakers/..
        return "the path ends in a slash; is its last name missing?"
    return None


def _depth(path: str) -> int:
    return sum(map(bool, path.split("/")))

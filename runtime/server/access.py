"""Who may call: the holder of the token or, if there is none, a program on this machine."""

import hmac
import ipaddress
import re
from collections.abc import Mapping

from vagus.bus.errors import InputError

HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
Refusal = tuple[int, str]


def checked_token(token: str | None) -> str | None:
    """A blank one is none. A file of secrets often ends in a newline, which is dropped."""
    if (token := (token or "").strip()) and not (token.isascii() and token.isprintable()):
        raise InputError("the token must be printable ASCII, as it travels in a header")
    return token or None


def is_loopback(host: str) -> bool:
    """No other name counts, since whoever owns a name can point it anywhere."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def without_token(headers: Mapping[bytes, bytes], token: str) -> Refusal | None:
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() != b"bearer":
        return 401, "Authorization: send the server's token as `Bearer <token>`"
    if not hmac.compare_digest(given.strip(), token.encode()):
        return 401, "Authorization: the token is wrong"
    return None


def from_elsewhere(headers: Mapping[bytes, bytes]) -> Refusal | None:
    """A web page can make a browser call this machine, but cannot choose these headers."""
    host = headers.get(b"host", b"").lower()
    parts = HOST.fullmatch(host.decode("latin-1"))
    if not parts or not is_loopback(parts["v6"] or parts["name"]):
        return 403, "Host: without VAGUS_TOKEN, the server answers only as localhost"
    origin = headers.get(b"origin")
    # An image or a script that another site embeds comes with no Origin.
    embedded = headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") and (
        headers.get(b"sec-fetch-dest") != b"document"
    )
    if embedded or (origin is not None and origin.lower().partition(b"://")[2] != host):
        return 403, "Origin: without VAGUS_TOKEN, the server answers no other site's page"
    return None

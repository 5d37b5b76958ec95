"""Who may call: the holder of the token or, if there is none, a program on this machine."""

import hmac
import ipaddress
import re
from collections.abc import Iterable, Mapping

from vagus.bus.errors import InputError

HOST = re.compile(r"(?:\[(?P<v6>[^\]]+)\]|(?P<name>[^:]+))(?::\d+)?")
ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/?#*@\s]+")
Refusal = tuple[int, str]


def checked_token(token: str | None) -> str | None:
    """A blank one is none. A file of secrets often ends in a newline, which is dropped."""
    if (token := (token or "").strip()) and not (token.isascii() and token.isprintable()):
        raise InputError("the token must be printable ASCII, as it travels in a header")
    return token or None


def checked_origins(origins: Iterable[str], token: str | None) -> list[str]:
    """As a browser spells them: in lower case, with no slash and no default port."""
    spelled = []
    for given in [origins] if isinstance(origins, str) else origins:
        origin = re.sub(
            r"^(http://.*):80$|^(https://.*):443$", r"\1\2", given.strip().lower().rstrip("/")
        )
        if not ORIGIN.fullmatch(origin):
            raise InputError(f"{given!r:.60} is not an origin, such as https://chat.example")
        if not token:
            raise InputError(
                "another origin would let web pages in; set VAGUS_TOKEN to a secret first"
            )
        spelled.append(origin)
    return spelled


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

"""Calls the upstream, and decides which headers cross in each direction."""

from collections.abc import Iterable
from typing import Self
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from vagus.bus.errors import InputError
from vagus.server.access import is_loopback
from vagus.server.errors import refusal
from vagus.server.proxy.settings import Upstream

Headers = Iterable[tuple[bytes, bytes]]
CONNECTING = 10  # seconds
# aiohttp holds up to twice as much for a client that reads slowly, and then the upstream waits.
BUFFER_BYTES = 2**15
OF_ONE_HOP = (
    b"connection", b"keep-alive", b"proxy-", b"te", b"trailer", b"transfer-encoding", b"upgrade",
    b"content-length", b"x-vagus-",
)  # fmt: skip
# A name that ends in a hyphen stands for all that begin so.
NOT_SENT = {
    *OF_ONE_HOP, b"host", b"expect", b"accept-encoding", b"content-type", b"authorization",
    b"api-key", b"x-api-key", b"cookie", b"origin", b"referer", b"sec-", b"forwarded",
    b"x-forwarded-", b"x-real-ip",
}  # fmt: skip
NOT_RETURNED = {
    *OF_ONE_HOP, b"date", b"server", b"set-cookie", b"access-control-", b"alt-svc",
    b"strict-transport-security", b"cache-control", b"x-content-type-options", b"x-frame-options",
    b"x-accel-buffering",
}  # fmt: skip


class Client:
    """A pool of connections to the upstream, for `async with`. `token` is the server's own."""

    def __init__(self, upstream: Upstream, key: str | None, token: str | None) -> None:
        if (key := (key or "").strip()) and not (key.isascii() and key.isprintable()):
            raise InputError("VAGUS_UPSTREAM_KEY must be printable ASCII: it travels in a header")
        self.upstream, self._url = upstream, urlsplit(upstream.url)
        self._token = token.encode() if token else None
        self._headers = [("Accept-Encoding", "identity")]  # A compressed stream comes in lumps.
        self._headers += [("Authorization", f"Bearer {key}")] if key else []

    async def __aenter__(self) -> Self:
        host = self._url.hostname or ""
        is_near = is_loopback(host) or proxy_bypass(host)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # --max-streams is the limit
            timeout=aiohttp.ClientTimeout(connect=CONNECTING, sock_read=self.upstream.timeout),
            cookie_jar=aiohttp.DummyCookieJar(),  # or one user's would go out with another's call
            auto_decompress=False,
            read_bufsize=BUFFER_BYTES,
            proxy=None if is_near else getproxies().get(self._url.scheme),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def call(self, path: str, headers: Headers, body: bytes | None) -> aiohttp.ClientResponse:
        """The answer, of which only the head has been read. A body makes it a POST."""
        url = self._url._replace(path=self._url.path.rstrip("/") + path).geturl()
        sent = [
            (name.decode("latin-1"), value.decode(errors="replace"))
            for name, value in _without(NOT_SENT, headers)
            if not (self._token and self._token in value.split())
        ]
        sent += [("Content-Type", "application/json")] if body else []
        where = f"the model server at {self._url.netloc}"
        try:
            answer = await self._session.request(
                "POST" if body else "GET",
                url,
                headers=sent + self._headers,
                data=body,
                allow_redirects=False,
            )
        except TimeoutError:
            raise refusal(504, f"{where} did not answer in time") from None
        except aiohttp.ClientError as error:  # whose own words may quote the URL's query
            is_away = isinstance(error, aiohttp.ClientConnectorError)
            cause = "cannot be reached; is it running?" if is_away else "gave no proper answer"
            raise refusal(502, f"{where} {cause} ({type(error).__name__})") from None
        if 300 <= answer.status < 400:  # A client would follow it, and take our token along.
            answer.close()
            raise refusal(502, f"{where} redirects; give --upstream its new address")
        return answer

    @staticmethod
    def headers_of(answer: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
        return _without(NOT_RETURNED, [(name.lower(), value) for name, value in answer.raw_headers])

    @staticmethod
    async def read(answer: aiohttp.ClientResponse) -> bytes | None:
        """Whatever has come, as soon as anything has. It is empty at the end, and None if cut."""
        try:
            return await answer.content.readany()
        except (aiohttp.ClientError, TimeoutError):
            return None


def _without(names: set[bytes], headers: Headers) -> list[tuple[bytes, bytes]]:
    families = tuple(name for name in names if name.endswith(b"-"))
    return [one for one in headers if one[0] not in names and not one[0].startswith(families)]

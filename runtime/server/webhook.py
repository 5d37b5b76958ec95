"""Posts each urge to one URL, as https://www.standardwebhooks.com specifies."""

import asyncio
import base64
import hmac
import logging
import random
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp
import msgspec

from vagus.bus.errors import InputError, StoreError, VagusError
from vagus.bus.events import UrgeUndelivered
from vagus.habitat.api import Habitat
from vagus.habitat.urges import HabitatUrge
from vagus.server.bodies import UrgeWebhook
from vagus.server.errors import JSON
from vagus.server.metrics import Metrics

# The specification would retry for days, but the moment for an urge passes within minutes.
PAUSES = (1, 4, 15)  # seconds before each retry
LONGEST_PAUSE = 60  # A receiver that asks for more is not tried again with this urge.
TIMEOUT = 15
AT_ONCE = 64
log = logging.getLogger("vagus")


class Webhook:
    def __init__(self, url: str, secret: str | None) -> None:
        """With no `secret`, it signs with one that nobody knows."""
        self._url = _checked_url(url)
        self._key = _key_of(secret) if secret and secret.strip() else secrets.token_bytes(32)
        self._stopping = asyncio.Event()
        self._last_failure = ""

    @asynccontextmanager
    async def posting(self, habitat: Habitat, metrics: Metrics) -> AsyncIterator[None]:
        """Leaving it waits for the posts under way, and retries none."""
        self._stopping = asyncio.Event()
        timeout = aiohttp.ClientTimeout(total=TIMEOUT)
        async with (
            aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()) as client,
            asyncio.TaskGroup() as tasks,
        ):
            taking = tasks.create_task(self._take(habitat, metrics, client, tasks))
            stopping = tasks.create_task(self._stopping.wait())
            stopping.add_done_callback(lambda _: taking.cancel())
            try:
                yield
            finally:
                self._stopping.set()

    async def _take(
        self,
        habitat: Habitat,
        metrics: Metrics,
        client: aiohttp.ClientSession,
        tasks: asyncio.TaskGroup,
    ) -> None:
        """An urge is taken only when there is room to post it, as it would be lost meanwhile."""
        room = asyncio.Semaphore(AT_ONCE)
        await room.acquire()
        async for urge in habitat.urges():
            metrics.urges.inc()
            posting = tasks.create_task(self._deliver(habitat, client, urge))
            posting.add_done_callback(lambda _: room.release())
            await room.acquire()

    async def _deliver(
        self, habitat: Habitat, client: aiohttp.ClientSession, urge: HabitatUrge
    ) -> None:
        id = f"msg_{secrets.token_hex(16)}"
        body = msgspec.json.encode(UrgeWebhook("urge", urge.at, urge))
        for usual in (*PAUSES, None):
            failure, asked = await self._post(client, id, body)
            if not failure:
                self._last_failure = ""
                return
            if usual is None or not await self._pause(usual, asked):
                break
            with suppress(StoreError):
                if await habitat.settings(urge.being_id) is None:  # It was erased meanwhile.
                    return
        if failure != self._last_failure:  # The URL may hold a secret, so it is not named.
            log.warning("an urge was not delivered: the webhook %s", failure)
        self._last_failure = failure
        try:
            await habitat.being(urge.being_id).emit(UrgeUndelivered())
        except VagusError as error:
            log.warning("an undelivered urge will count as unanswered: %s", error)

    async def _post(
        self, client: aiohttp.ClientSession, id: str, body: bytes
    ) -> tuple[str, float | None]:
        """What went wrong, or "", and how many seconds the receiver asks us to wait."""
        now = str(int(time.time()))  # the real time, whatever the beings' clock says
        signature = hmac.digest(self._key, f"{id}.{now}.".encode() + body, "sha256")
        headers = {
            "content-type": JSON,
            "webhook-id": id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            posting = client.post(self._url, data=body, headers=headers, allow_redirects=False)
            async with posting as response:
                status, asked = response.status, response.headers.get("retry-after", "")
        except TimeoutError:
            return f"did not answer within {TIMEOUT} seconds", None
        except (aiohttp.ClientError, UnicodeError) as error:  # The last is for a bad host name.
            return f"cannot be reached ({type(error).__name__})", None
        if status == HTTPStatus.GONE:
            self._stopping.set()
            return "answered 410, so it gets no more until the server is started again", None
        failure = "" if 200 <= status < 300 else f"answered {status}"
        return failure, float(asked) if asked.isdecimal() else None

    async def _pause(self, usual: float, asked: float | None) -> bool:
        """Whether to try again."""
        seconds = usual * random.uniform(0.8, 1.2) if asked is None else asked
        if seconds > LONGEST_PAUSE:
            return False
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        return not self._stopping.is_set()


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url := url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise InputError("the webhook must be an http:// or https:// URL")


def _key_of(secret: str) -> bytes:
    text = secret.strip().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        if key := base64.b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    raise InputError(
        "the webhook's secret must be whsec_ and then base64, as from `openssl rand -base64 32`"
    )

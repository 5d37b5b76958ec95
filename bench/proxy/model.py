"""A model server that takes no time to think. Each token is the instant at which it was sent."""

import asyncio
import json
import sys
import time
from contextlib import suppress

from aiohttp import web


def event(delta, reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return f"data: {json.dumps(chunk | {'choices': choices})}\n\n".encode()


async def complete(request):
    """`max_tokens` tokens, with `seed` milliseconds between them: fields that any proxy passes."""
    body = await request.json()
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for _ in range(body["max_tokens"]):
            await response.write(event({"content": f"{time.monotonic():.6f} "}))
            await asyncio.sleep(body["seed"] / 1_000)
        await response.write(event({}, "stop") + b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, backlog=1_024)

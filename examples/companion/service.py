"""A chat service with a being for each user. Run it with `uvicorn service:app --workers 2`."""

import asyncio
import json
import logging
import os
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import vagus
from vagus.hosts.pydantic_ai import Vagus


class Chat(NamedTuple):
    being: vagus.Being
    message_id: str | None = None


def stand_in(messages, _):
    """Shows what a real model would be given: the prompt, and the being's line if it has one."""
    given = [part.content for part in messages[-1].parts]
    return ModelResponse([TextPart(f"(an answer to {given})")])


def agent_for(source):
    feelings = Vagus(
        lambda run: run.deps.being,
        message=lambda run: {"key": run.deps.message_id},
        source=source,
        tools=[],
    )
    return Agent(FunctionModel(stand_in), deps_type=Chat, capabilities=[feelings])


# The being must not take our own prompt to speak first for the user's words.
answering, opening = agent_for("user"), agent_for("system")


async def chat(request):
    try:
        body = await request.json()
        text, message_id = str(body["text"]), body.get("id")
        being = request.state.habitat.being(request.path_params["user"])
    except (ValueError, KeyError, TypeError, vagus.InputError) as error:
        return JSONResponse({"error": f'send {{"text": "..."}}: {error}'}, 400)
    result = await answering.run(text, deps=Chat(being, message_id))
    return JSONResponse({"reply": result.output, "worker": os.getpid()})


async def delete(request):
    try:
        await request.state.habitat.erase(request.path_params["user"])
    except vagus.InputError as error:
        return JSONResponse({"error": str(error)}, 400)
    return Response(status_code=204)


def send(user, text):
    with open("outbox.jsonl", "a", encoding="utf-8") as outbox:
        outbox.write(json.dumps({"to": user, "text": text}) + "\n")


async def has_account(being):
    """Here an account is a being that its user has written to. Ask your own table instead."""
    return (await being.snapshot()).need_tension.last_dialogue_at is not None


async def follow(urge, habitat):
    being = habitat.being(urge.being_id)
    try:
        result = await opening.run(urge.prompt, deps=Chat(being))
        if await has_account(being):
            await asyncio.to_thread(send, being.id, result.output)
    except Exception:
        logging.exception("an urge could not be sent")
        await being.emit(vagus.UrgeUndelivered())
    if not await has_account(being):  # deleted meanwhile, so the run's reports began a new being
        await habitat.erase(being.id)


async def speak_first(habitat):
    async for urge in habitat.urges():
        with suppress(vagus.StoreError):  # An outage costs this urge, and not the loop.
            await follow(urge, habitat)


@asynccontextmanager
async def lifespan(_):
    url = os.environ.get("VAGUS_HABITAT", "beings.db")
    async with vagus.open_habitat(url, config="vagus.toml") as habitat:
        urges = asyncio.create_task(speak_first(habitat))
        yield {"habitat": habitat}
        urges.cancel()


routes = [
    Route("/chat/{user}", chat, methods=["POST"]),
    Route("/chat/{user}", delete, methods=["DELETE"]),
]
app = Starlette(routes=routes, lifespan=lifespan)

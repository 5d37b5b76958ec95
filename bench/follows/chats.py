"""What a model is sent, recorded from real beings through the Pydantic AI adapter."""

from collections.abc import Awaitable, Callable
from contextlib import asynccontextmanager

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import vagus
from vagus.hosts.pydantic_ai import Vagus
from vagus.testing import World

ROLES = {"user-prompt": "user", "text": "assistant", "tool-return": "user"}
SHELL = "You work in a shell. Reply with the next command to run, and nothing else."


class Scene:
    """A being, and one conversation with it."""

    def __init__(self, world, being):
        self.world, self.being = world, being
        self._history = []

    async def ask(self, question, reply="...", **options):
        """Returns what the model is sent. `reply` enters the history as its answer."""
        return await self._run(question, [TextPart(reply)], **options)

    async def loop(self, task, call, result):
        """Returns what it is sent once it has made the same call four times."""

        def shell(command: str) -> str:
            return result

        calls = [ToolCallPart("shell", {"command": call}, str(number)) for number in range(4)]
        return await self._run(task, [*calls, TextPart("...")], instructions=SHELL, tools=[shell])

    async def _run(self, prompt, replies, **options):
        sent = []

        async def model(messages, info):
            sent.append(_chat(info.instructions, messages))
            return ModelResponse([replies[len(sent) - 1]])

        agent = Agent(FunctionModel(model), capabilities=[Vagus(self.being)], **options)
        self._history = (await agent.run(prompt, message_history=self._history)).all_messages()
        return sent[-1]


def _chat(instructions, messages):
    """Tools' calls and results become plain turns, which every chat template takes."""
    chat = [{"role": "system", "content": instructions}]
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            chat.append({"role": "assistant", "content": part.args["command"]})
        else:
            chat.append({"role": ROLES[part.part_kind], "content": part.content})
    return chat


@asynccontextmanager
async def scene(prepare: Callable[[Scene], Awaitable[None]] | None = None, style="plain", **tables):
    """Boredom, which any wait brings, is left out unless `tables` asks for it."""
    tables["hormone"] = {"boredom_above": 1} | tables.get("hormone", {})
    tables["prompt"] = {"style": style} | tables.get("prompt", {})
    world = World("2026-03-02 10:00", config=vagus.Config(timezone="UTC", **tables))
    async with world.open_being() as being:
        made = Scene(world, being)
        if prepare:
            await prepare(made)
        yield made
        await being.snapshot()  # The adapter does not wait for its last report.


def _mood(valence, arousal):
    baseline = {"valence_baseline": valence, "arousal_baseline": arousal}
    return {"prompt": {"senses": True}, "affect_core": baseline}


def _bond(days, *texts):
    async def prepare(made):
        for _ in range(days):
            await made.being.emit(*map(vagus.UserMessage, texts))
            await made.world.advance(days=1)

    return {"prepare": prepare, "bond": {"enabled": True}}


async def _fail(made):
    await made.being.emit(*[vagus.ToolResult(ok=False)] * 6, vagus.TurnEnd())


async def _grieve(made):
    await made.being.emit(vagus.UserMessage("", feeling="distress"))


async def _leave_open(made):
    await made.being.call("sense_unresolved_weight", {"add": "renew the certificate"})


async def _calm_down(made):
    await made.ask("Hello.", "Hello there!")
    await made.world.advance(hours=1)


KIND = "hello", "thanks, that helps", "tell me more"
# From a phrase's key to a scene whose first line is that phrase.
STATES = {
    "cortisol": {"prepare": _fail},
    "energy": {"hormone": {"energy_start": 0.1}},
    "friend": _bond(14, *KIND),
    "strained": _bond(14, "you're useless"),
    "dopamine": {"hormone": {"dopamine_start": 0.8}},
    "distress": {"prepare": _grieve},
    "boredom": {"hormone": {"boredom_start": 1, "boredom_above": 0.55}},
    "terse": _mood(-0.5, 0.8),
    "withdrawn": _mood(-0.5, 0.2),
    "playful": _mood(0.6, 0.8),
    "warm": _mood(0.6, 0.3),
    "acquaintance": _bond(4, "hello", "tell me more", "go on"),
    "close": _bond(60, *KIND),
    "neutral": {"prepare": _calm_down, "hormone": {"dopamine_start": 0.8}},
    "still_open": {
        "prepare": _leave_open,
        "prompt": {"senses": True},
        "unresolved_weight": {"first_weight": 0.6},
    },
}

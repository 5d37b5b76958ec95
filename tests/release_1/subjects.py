"""The ways to what a release offers. They are public, so this file runs under any release."""

import inspect
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module
from types import NoneType

import click
import msgspec

import vagus
import vagus.blocking
from vagus.cli.group import vagus as command_line
from vagus.testing import World

MODULES = (
    "vagus", "vagus.blocking", "vagus.testing", "vagus.cli", "vagus.hosts.pydantic_ai",
    "vagus.hosts.openai_agents", "vagus.hosts.langchain", "vagus.hosts.dsh",
    "vagus.actors.hormone.tone", "vagus.actors.rules", "vagus.actors.locale",
    "vagus.actors.settings",
)  # fmt: skip
CONFIG = vagus.Config(timezone="UTC", dlc={"cards_dir": "bundled"})


def modules():
    return {name: import_module(name) for name in MODULES}


@asynccontextmanager
async def handles(workspace):
    """The objects that a program is handed, by the words with which it gets them."""
    world = World(config=CONFIG, workspace=workspace)
    async with world.open_being() as being, being.subscribe() as messages:
        card, snapshot = being.card(), await being.snapshot()
        yield {
            "world": world,
            "being": being,
            "being.subscribe()": messages,
            "being.snapshot()": snapshot,
            "being.why().causes[0]": (await being.why("cortisol")).causes[0],
            "card": card,
            "card.execute()": await card.execute("/market"),
            "card.inventory()[0]": (await card.inventory())[0],
            "card.memory": card.memory,
            "card.memory.recall()": await card.memory.recall(),
        } | {f"being.snapshot().{name}": getattr(snapshot, name) for name in snapshot.as_dict()}


@contextmanager
def blocking_handles(workspace):
    with (
        vagus.blocking.open_being(workspace, config=CONFIG, store=vagus.MemoryStore()) as being,
        being.subscribe() as messages,
    ):
        yield {
            "blocking being": being,
            "blocking being.subscribe()": messages,
            "blocking card": being.card(),
            "blocking card.memory": being.card().memory,
        }


def signature_of(function):
    """As it would be typed, without annotations. A default that is no literal is `...`."""

    def bare(parameter):
        default = parameter.default
        if default is not parameter.empty and type(default) not in (
            NoneType,
            bool,
            int,
            float,
            str,
        ):
            default = () if default == () else ...
        return parameter.replace(annotation=parameter.empty, default=default)

    signature = inspect.Signature(map(bare, inspect.signature(function).parameters.values()))
    return "async " * inspect.iscoroutinefunction(function) + str(signature)


def tools_of(being):
    """Each tool's arguments, with the JSON types that they take, and those that it requires."""

    def types_of(schema):
        kinds = [choice["type"] for choice in schema.get("anyOf", [schema])]
        return sorted(one for kind in kinds for one in ([kind] if type(kind) is str else kind))

    return {
        tool.name: {
            "takes": {name: types_of(s) for name, s in tool.parameters["properties"].items()},
            "requires": tool.parameters.get("required", []),
        }
        for tool in being.tools
    }


def commands(command=command_line, words="vagus"):
    """Each command's flags with their numbers of values, its arguments, and what it requires."""
    context = click.Context(command)
    options = [p for p in command.params if isinstance(p, click.Option)]
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    found = {
        words: {
            "flags": {
                flag: 0 if p.is_flag else p.nargs
                for p in options
                for flag in (*p.opts, *p.secondary_opts)
            },
            "choices": {
                p.opts[0]: list(p.type.choices) for p in options if isinstance(p.type, click.Choice)
            },
            "requires": [p.opts[0] for p in options if p.required],
            "fewest": sum(p.required for p in arguments),
            "most": sum(p.nargs if p.nargs > 0 else 1_000 for p in arguments),
        }
    }
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{words} {name}")
    return found


async def contents(being):
    """All that a being with one card can tell of itself, as JSON values."""
    card = being.card()
    found = {
        "snapshot": (await being.snapshot()).as_dict(),
        "card": await card.state(),
        "inventory": await card.inventory(),
        "memory": await card.memory.recall(limit=None),
        "state log": await card.memory.state_log(limit=None),
        "backups": await card.backups(),
        "cortisol's shares": [round(c.share, 9) for c in (await being.why("cortisol")).causes],
    }
    return msgspec.json.decode(msgspec.json.encode(found))

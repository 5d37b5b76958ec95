"""The tools that a being offers a model, and the text that introduces them."""

import logging
from collections.abc import Awaitable, Callable, Collection
from datetime import date
from functools import partial
from typing import Any, NamedTuple, cast

import msgspec

from vagus.actors.bond.actor import BondArguments
from vagus.actors.locale import Phrase
from vagus.api import arguments as takes
from vagus.api import memory_tools
from vagus.api.card import Card, card_id_of
from vagus.api.runner import Runner, returning
from vagus.api.speakers import Caller
from vagus.api.summary import summary_for
from vagus.bus.errors import InputError, LockedError, StoreError, VagusError
from vagus.bus.requests import ChangeItems, Request, ShowBody, ShowFace
from vagus.bus.results import Result
from vagus.bus.spelling import nearest
from vagus.config.dates import parse_time
from vagus.core.engine import Call, Engine
from vagus.core.keys import key_of
from vagus.core.snapshot import json_values
from vagus.persistence.sizes import shown

log = logging.getLogger("vagus")
RECALLED, HOST = 20, Caller()
SHOWN = {"body": ShowBody(), "face": ShowFace()}  # they remember what their tools last showed
# A small model repeats any state or tag that they name: run `make follows` after a change.
HELPFUL = Phrase(
    "Be helpful. Your manner may vary, but the quality of your help does not. ",
    "请尽力提供帮助。你的语气可以变化，但帮助的质量不变。",
)
HINTS = Phrase(
    "Follow any hint on style without remarking on it.",
    "如有关于表达方式的提示，照做即可，不要提及。",
)
SENSE_TOOLS = Phrase(" Use the sense_* tools only when needed.", "sense_* 工具只在需要时使用。")
SUMMARY = Phrase(
    "Your whole inner state, as a short paragraph.", "用一小段话概括你的全部内在状态。"
)
EXECUTE = Phrase(
    "Runs a card's command, and returns its text and what changed. `/help` lists the commands.",
    "执行卡片的一条命令，返回叙述文字和状态变化。`/help` 列出所有命令。",
)
GET_STATE = Phrase("A card's channels and flags.", "卡片当前的各项数值和标记。")
RESET = Phrase(
    "Resets a card's state and inventory, after a backup. Its memory stays.",
    "先备份，再重置卡片的状态和物品。记忆会保留。",
)
RECALL = Phrase(
    "Searches a card's memory by keyword or days, newest first.",
    "按关键词或日期检索卡片的记忆，最新的在前。",
)
MEMORY_RECORD = Phrase(
    "Keeps something worth remembering in your own memory, with the feeling of this moment.",
    "把值得记住的事存入你自己的记忆，并带上此刻的感受。",
)
MEMORY_SEARCH = Phrase(
    "Searches your own memory, the most relevant first. With no query, what matters most now.",
    "检索你自己的记忆，最相关的在前。不给 query 则返回此刻最重要的记忆。",
)
MEMORY_FORGET = Phrase(
    "Erases one entry of your own memory for good, if it is wrong or you are asked to forget it.",
    "永久删除你自己记忆中的一条：用于记错了，或对方要求忘掉的时候。",
)


class Tool(Result, frozen=True):
    """`parameters` is a JSON Schema. A tool is `read_only` if calling it changes nothing at all."""

    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool

    @property
    def strict_parameters(self) -> dict[str, Any]:
        """`parameters` for OpenAI's strict mode, in which an optional argument is given as null."""
        return takes.strict(self.parameters)


class Offer(NamedTuple):
    description: Phrase
    run: Callable[[Runner, Any], Awaitable[Any]]
    read_only: bool = True


def instructions(runner: Runner, offered: Collection[str] | None = None) -> str:
    """They name only the tools that are `offered`, by default all."""
    say, games = runner.graph.locale.say, runner.games
    default = runner.graph.setup.settings.default_card(games)
    text = say(HINTS) if default in games else say(HELPFUL) + say(HINTS)  # a card says who it is
    if offered is None or any(name.startswith("sense_") for name in offered):
        text += say(SENSE_TOOLS)
    return f"{text}\n\n{games[default].instructions(offered)}" if default in games else text


def tools(runner: Runner) -> list[Tool]:
    say = runner.graph.locale.say
    return [
        Tool(
            name,
            say(offer.description),
            takes.schema_of(takes.arguments_of(name, runner.graph.setup.routes)),
            offer.read_only,
        )
        for name, offer in _offers(runner).items()
    ]


def is_own(runner: Runner, name: str) -> bool:
    return name.startswith(("sense_", "memory_", "dlc_")) and name in _offers(runner)


async def call(runner: Runner, name: object, arguments: object, key: object, caller: Caller) -> Any:
    if not isinstance(name, str):
        raise InputError(f"there is no tool {shown(name)}; a tool's name is text")
    # A sense's tool finds the being's own settings in its call. The others need them beforehand.
    if not name.startswith("sense_") or name not in (offers := _offers(runner, caller)):
        await runner.load_settings()
        offers = CARD_OFFERS if name in CARD_OFFERS and runner.games else _offers(runner, caller)
    if name in _memory_offers(caller) and name not in offers:
        raise InputError(f"there is no tool {name}; set tools = true in [memory] to have it")
    if name not in offers:
        raise InputError(f"there is no tool {shown(name)}{nearest(name, offers)}")
    if isinstance(arguments, dict) and isinstance(due := arguments.get("due"), date):
        arguments = arguments | {"due": due.isoformat()}
    given = takes.checked(
        {} if arguments is None else arguments,
        takes.arguments_of(name, runner.graph.setup.routes),
        name,
    )
    if (digest := key_of(key, name)) is None:
        return json_values(await offers[name].run(runner, given))
    keyed = _Keyed(runner, digest)
    result = json_values(await offers[name].run(cast(Runner, keyed), given))
    if keyed.used:
        return {"status": "done before"} if result is None else result  # too large to be kept
    first = await keyed.run(lambda _: returning(result))
    return result if first is None else first


def refusal(error: Exception) -> str:
    """What the model is told of a failed call. A fault that may name a file goes to the log."""
    if isinstance(error, VagusError) and not isinstance(error, StoreError | LockedError):
        return str(error)
    log.warning("a tool failed: %s: %s", type(error).__name__, error)
    return "the state cannot be read or saved at present; the host's log has the cause"


class _Keyed:
    """A runner whose one change takes effect once. A repeat gets its result as JSON values."""

    def __init__(self, runner: Runner, key: int) -> None:
        self._runner, self._key, self.used = runner, key, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runner, name)

    def run(self, call: Callable[[Engine], Call[Any]]) -> Awaitable[Any]:
        self.used = True
        return self._runner.run(lambda engine: engine.once(self._key, call(engine)))


def _offers(runner: Runner, caller: Caller = HOST) -> dict[str, Offer]:
    offers: dict[str, Offer] = {}
    for rules in (rules for rules in runner.graph.enabled if rules.topic):
        offer = Offer(rules.about, partial(_read, name := rules.name))
        if name in SHOWN:
            offer = Offer(rules.about, partial(_show, SHOWN[name]), read_only=False)
        elif name == "unresolved_weight":
            offer = Offer(rules.about, partial(_unresolved, caller), read_only=False)
        elif name == "bond":
            offer = Offer(rules.about, partial(_bond, caller))
        elif name == "emotion":
            offer = Offer(rules.about, partial(_emotions, caller))
        offers[f"sense_{name}"] = offer
    offers["sense_summary"] = Offer(SUMMARY, partial(_summary, caller))
    if runner.graph.tables["memory"].tools:
        offers |= _memory_offers(caller)
    return offers | CARD_OFFERS if runner.games else offers


async def _read(name: str, runner: Runner, given: object = None) -> Any:
    return await runner.read(partial(_envelope, name, given))


def _envelope(name: str, given: object, engine: Engine) -> Any:
    return _narrowed(name, lambda _, view: engine.actor(name).rules.focus(view, given), engine)


def _narrowed(name: str, narrow: Callable[[Engine, Any], Any], engine: Engine) -> Any:
    """An envelope with only the part of a view that its caller asks for, or may read."""
    rules = engine.actor(name).rules
    return engine.read(name, lambda view: rules.envelope(narrow(engine, view), engine.now))


async def _bond(caller: Caller, runner: Runner, given: BondArguments) -> Any:
    """A model that asks after another is shown the present speaker's, unless memory is shared."""

    def envelope(engine: Engine) -> Any:
        if caller.is_host or (given.speaker and engine.graph.tables["memory"].shared):
            return _envelope("bond", given, engine)
        return _narrowed("bond", caller.bond, engine)

    return await runner.read(envelope)


async def _show(request: Request, runner: Runner, _: object) -> Any:
    return await runner.run(lambda engine: engine.ask(request, quiet=True))


async def _unresolved(caller: Caller, runner: Runner, given: takes.UnresolvedArguments) -> Any:
    # Models often fill the arguments that they do not need with empty text.
    asked = {key: text for key, text in msgspec.structs.asdict(given).items() if text}
    if "add" in asked and not asked["add"].strip():
        raise InputError("sense_unresolved_weight: add needs a title that is not blank")
    for name in ("note", "due"):
        if name in asked and "add" not in asked:
            raise InputError(f"sense_unresolved_weight: a {name} goes with add")
    if "due" in asked:
        asked["due"] = parse_time(asked["due"], "sense_unresolved_weight: due").isoformat()
    if "add" not in asked:
        asked.pop("speaker", None)
    elif not caller.is_host and (speaker := await runner.read(caller.present)):
        asked.setdefault("speaker", speaker)
    listing = partial(_narrowed, "unresolved_weight", caller.items)

    def change(engine: Engine) -> Call[Any]:
        everyones = yield from engine.ask(ChangeItems(**asked))
        return everyones if caller.is_host else listing(engine)

    return await (runner.run(change) if asked else runner.read(listing))


async def _emotions(caller: Caller, runner: Runner, _: object) -> Any:
    return await runner.read(partial(_narrowed, "emotion", caller.emotions))


async def _summary(caller: Caller, runner: Runner, _: object) -> str:
    return await runner.read(partial(summary_for, caller))


def _card(runner: Runner, given: takes.CardArguments) -> Card:
    return Card(runner, card_id_of(runner, given.card_id or None))


async def _execute(runner: Runner, given: takes.ExecuteArguments) -> object:
    return await _card(runner, given).execute(given.command, given.params)


async def _get_state(runner: Runner, given: takes.CardArguments) -> object:
    card = _card(runner, given)
    return {"card_id": card.id, "entities": await card.state()}


async def _reset(runner: Runner, given: takes.CardArguments) -> object:
    card = _card(runner, given)
    await card.reset()
    return {"status": "reset", "card_id": card.id}


async def _recall(runner: Runner, given: takes.RecallArguments) -> object:
    start, end, limit = given.start or None, given.end or None, given.limit or RECALLED
    return await _card(runner, given).memory.recall(given.query, start=start, end=end, limit=limit)


def _memory_offers(caller: Caller) -> dict[str, Offer]:
    return {
        "memory_record": Offer(MEMORY_RECORD, partial(memory_tools.record, caller), False),
        "memory_search": Offer(MEMORY_SEARCH, partial(memory_tools.search, caller)),
        "memory_forget": Offer(MEMORY_FORGET, partial(memory_tools.forget, caller), False),
    }


CARD_OFFERS = {
    "dlc_execute": Offer(EXECUTE, _execute, read_only=False),
    "dlc_get_state": Offer(GET_STATE, _get_state),
    "dlc_reset": Offer(RESET, _reset, read_only=False),
    "dlc_recall": Offer(RECALL, _recall),
}

"""One request as a turn of its being: what is new is reported, and the lines go into the prompt."""

import asyncio
import logging
import secrets
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from itertools import count
from typing import cast

from msgspec.structs import replace

from vagus.api.being import runner_of
from vagus.api.lore import chat_of
from vagus.api.turn import Turn
from vagus.bus.errors import VagusError
from vagus.habitat.api import HabitatBeing
from vagus.habitat.runner import HabitatRunner
from vagus.live.waiters import until
from vagus.server.proxy import ledger, matching
from vagus.server.proxy.ledger import Chat, Entry, Ledger
from vagus.server.proxy.naming import Names
from vagus.server.proxy.prompt import BETWEEN, Prompt, digest
from vagus.server.proxy.reply import Reply

PATIENCE = 5.0  # seconds that a chat waits for the habitat
RESULTS_HEARD = 100  # in one request; each is a transaction
log = logging.getLogger("vagus")


class Exchange:
    def __init__(self, being: HabitatBeing, names: Names, prompt: Prompt, with_card: bool) -> None:
        self._being, self._names, self._prompt, self._with_card = being, names, prompt, with_card
        self._files = cast(HabitatRunner, runner_of(being))
        self._path = ledger.path_of(names.session, names.speaker)
        self._turn: Turn | None = None
        self._unsaved: Chat | None = None
        self._saving: Future[None] | None = None
        self._with_memories: dict[Entry, str] = {}
        self.line = ""  # the one that the model is to act on
        self.messages = self.results = 0  # how many were counted
        self.has_added = False

    async def begin(self) -> None:
        """If the habitat fails, the prompt stays as it is."""
        prompt = self._prompt
        if not prompt.inputs:
            return
        try:
            async with asyncio.timeout(PATIENCE):
                entries, is_turn = await self._count()
                lines = [await self._line_of(entry) for entry in entries]
                if self._with_card:
                    await self._being.load()
        except Exception as error:
            self._warn(error)
            self.end(Reply())
            return
        prompt.add_lines(pair for pair in zip(prompt.inputs, lines, strict=True) if pair[1])
        self.line, self.has_added = lines[-1] if is_turn else "", any(lines)
        if self._with_card:
            prompt.add_instructions(self._being.instructions_for([]))
            self.has_added = True

    def end(self, reply: Reply) -> None:
        """It does not wait. A reply that calls tools leaves the turn open for their results."""
        self._save()
        turn, self._turn = self._turn, None
        if turn and not turn.ended:
            turn.report_usage(reply.tokens, reply.cached)
            if reply.calls_tools:
                turn.pause()
            turn.end(ok=reply.is_whole)

    async def saved(self) -> None:
        """Waits until any other worker would know of this request."""
        self._save()
        saving, self._saving = self._saving, None
        if saving:
            await until(saving, PATIENCE)

    def _save(self) -> None:
        """At the answer's end, so that its first token does not wait. Till then the key guards."""
        chat, self._unsaved = self._unsaved, None
        if chat:
            write = partial(ledger.write, path=self._path, chat=chat, counted=bool(self.messages))
            try:
                self._saving = self._files.change_files(write)
            except VagusError as error:
                self._warn(error)
            else:
                self._saving.add_done_callback(self._warn_if_failed)

    async def _count(self) -> tuple[list[Entry], bool]:
        """An entry for each input, and whether the request is part of a turn."""
        prompt, names = self._prompt, self._names
        kept, now = await self._files.read_files(
            lambda store, now: (ledger.read(store, self._path), now)
        )
        if matching.is_side_call(kept, prompt, names.action, now):
            return [Entry(0)] * len(prompt.inputs), False
        openings = [one.opening for one in prompt.inputs]
        chat, _, known = overlap = matching.overlap_of(kept, openings)
        new = None
        if prompt.wants_reply and (place := prompt.latest) is not None:
            new = matching.entry_of(prompt, place, names)
            known[place] = matching.counted_before(kept, overlap, prompt, new, names.action, now)
            if known[place]:
                new = None
            else:  # The results after it are its own, whatever they resemble.
                known[place:] = [None] * (len(known) - place)
        entries = [old or Entry(opening) for old, opening in zip(known, openings, strict=True)]
        if not prompt.wants_reply:
            return entries, False

        chat = chat if any(known) else None
        session = names.session or (chat.session if chat else _free_session(kept, self._path))
        standing = _standing(kept, chat, known, prompt.unanswered.start)
        before = sum(entry.has_line for entry in entries)
        if new:
            await self._hear_message(entries, new, session, standing is None, kept.counted, known)
        await self._hear_results(entries, known, session)
        if new and standing is None:
            standing = sum(entry.has_line for entry in entries[prompt.unanswered[-1] :])
        elif standing is not None:
            standing += sum(entry.has_line for entry in entries) - before

        goes_on = chat and any(entry is chat.entries[-1] for entry in known)
        id = chat.id if chat and goes_on else secrets.randbits(48)
        is_streamed_play = prompt.is_streamed and prompt.has_character
        self._unsaved = Chat(id, now, session, entries, standing, is_streamed_play)
        return entries, True

    async def _hear_message(
        self,
        entries: list[Entry],
        new: Entry,
        session: str,
        whole: bool,
        counted: int,
        known: Sequence[Entry | None],
    ) -> None:
        prompt, speaker, places = self._prompt, self._names.speaker, self._prompt.unanswered
        text = BETWEEN.join(prompt.inputs[place].text for place in places if not known[place])
        history = [entry.line for entry in entries if entry.line]
        history += [entry.lore for entry in entries if entry.lore]
        history += [await self._line_of(entry) for entry in entries if entry.recalled]
        # Two workers that get one request at once read the same ledger, and so make the same key.
        which = new.key or (counted, new.after, [one.opening for one in entries[: places.stop]])
        self._turn = turn = self._being.turn(
            text,
            session=session,
            speaker=speaker or None,
            key=f"chat:{digest(str(which), str(new.fingerprint), session, text):x}",
            history=history,
            whole=whole,
            chat=chat_of(prompt.talk) if self._with_card else None,
        )
        await turn.start()
        self.messages = 1
        if whole and not turn.state_line:  # Nothing would take back what the old lines ask.
            entries[:] = [replace(entry, line="") if entry.line else entry for entry in entries]
        lore = turn.lore if self._with_card else ""
        told = replace(new, line=turn.state_line, recalled=tuple(turn.recalled), lore=lore)
        entries[places[-1]] = told

    async def _hear_results(
        self, entries: list[Entry], known: Sequence[Entry | None], session: str
    ) -> None:
        prompt = self._prompt
        places = [n for n in range(prompt.unanswered.stop, len(entries)) if not known[n]]
        if not places:
            return
        if self._turn is None:
            self._turn = self._being.turn(None, session=session)
            await self._turn.start()
        for place in places[-RESULTS_HEARD:]:
            name, arguments, result, ok = prompt.result_of(prompt.inputs[place])
            self._turn.report_tool(name, arguments, result, ok=ok)
            self.results += 1
        entries[places[-1]] = replace(entries[places[-1]], line=await self._turn.nudge())

    async def _line_of(self, entry: Entry) -> str:
        if entry.recalled and entry not in self._with_memories:
            self._with_memories[entry] = await self._being.memory.line(entry.recalled, entry.line)
        line = self._with_memories[entry] if entry.recalled else entry.line
        return BETWEEN.join(filter(None, (entry.lore, line))) if entry.lore else line

    def _warn_if_failed(self, saving: Future[None]) -> None:
        if error := saving.exception():
            self._warn(error)

    def _warn(self, error: BaseException) -> None:
        # The words of any other error might quote a message.
        cause = str(error) if isinstance(error, VagusError) else type(error).__name__
        log.warning("a chat goes on without a line from %r: %s", self._being.id, cause)


def _free_session(kept: Ledger, path: str) -> str:
    """Each chat is told for itself. Names are used again, so that a being has only a few."""
    taken = {chat.session for chat in kept.chats}
    names = (f"chat-{digest(path) % 2**32:08x}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _standing(
    kept: Ledger, chat: Chat | None, known: Sequence[Entry | None], unanswered: int
) -> int | None:
    """How many of the request's last lines hold what its session was told. None if one is lost."""
    if chat is None or chat.standing is None:
        return None
    if chat is not next(one for one in kept.chats if one.session == chat.session):
        return None  # another branch was told more since
    if unanswered and not known[unanswered - 1]:
        return None  # a turn was missed, whose line may never have arrived
    told = [entry for entry in chat.entries if entry.has_line]
    there = set(map(id, known))
    lost = any(id(entry) not in there for entry in told[len(told) - chat.standing :])
    return None if lost else chat.standing

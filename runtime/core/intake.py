"""Turns a host's event into messages for the actors. A human's words go no further than here."""

import logging
import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Final

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vagus.bus import limits, vocabulary
from vagus.bus.errors import InputError
from vagus.bus.events import Appraised, PlainEvent, Signal, Snooze, ToolResult, Travel, UserMessage
from vagus.bus.messages import CharacterMessage, Conversation, HumanMessage, SnoozeUntil
from vagus.bus.vocabulary import SnoozeJson, UserMessageJson
from vagus.config.clock import checked
from vagus.config.dates import parse_time
from vagus.config.setup import zone_named
from vagus.core.digests import tool_ended
from vagus.core.graph import Graph
from vagus.core.records import Message
from vagus.persistence.sizes import bounded_json

TONES: Final = ("praise", "blame", "apology")
FEELINGS: Final = ("distress", "joy")
CHARACTERS: Final = ("character", "npc")  # the sources of another character's speech
EMOTIONS_OFF = "a %s is ignored, as emotions and bonds are off; the profile companion has both"
log = logging.getLogger("vagus")


class JudgedMessage(UserMessage, frozen=True):
    """A message with the events that the host's judge made of it."""

    events: tuple[Appraised, ...] = ()


class Intake:
    def __init__(self, graph: Graph, workspace: Path | None) -> None:
        self._graph, self._workspace = graph, workspace
        self._locale, self._hormone = graph.locale, graph.tables["hormone"]
        gate = graph.tables["silence_gate"]
        self._heeded = {"parting": gate.partings, "quiet": gate.quiet_requests}
        self._warned_of_signal = self._warned_of_emotions = False

    def waves(self, event: object) -> list[list[Message]]:
        """The messages of an event, and then those of each event that a judge made of it."""
        if isinstance(event, JudgedMessage):
            return [self.messages(one) for one in (event, *event.events)]
        return [self.messages(event)]

    def messages(self, event: object) -> list[Message]:
        if isinstance(event, ToolResult):
            return [tool_ended(event)]
        if isinstance(event, UserMessage):
            return self._message(event) if is_human(event) else self._speech(event)
        if isinstance(event, Snooze):
            until = event.until
            if isinstance(until, datetime) and not (until.tzinfo or until.fold):
                # Only the engine knows where the being has travelled to.
                return [SnoozeUntil(datetime.combine(until.date(), until.time()))]
            instant = self._locale.instant(until) if isinstance(until, datetime) else until
            return [SnoozeUntil(checked(min(max(instant, 0), limits.LAST_INSTANT), "Snooze"))]
        if isinstance(event, Travel):
            return [Travel(str.__str__(str(zone_named(event.timezone.strip(), "Travel"))))]
        if isinstance(event, Signal):
            return self._signal(event)
        if not isinstance(event, PlainEvent):
            raise InputError(f"emit takes an event such as UserMessage, not {type(event).__name__}")
        if isinstance(event, Appraised) and not self._graph.topology.hearers_of(event):
            if not self._warned_of_emotions:
                self._warned_of_emotions = True
                log.warning(EMOTIONS_OFF, type(event).__name__)
            return []
        return [event]

    def _speech(self, message: UserMessage) -> list[Message]:
        if not (_is_character(message) and CharacterMessage in self._graph.topology.hearers):
            return []
        speaker = (read := self._read(message)).speaker or ""
        return [CharacterMessage(speaker, read.tone, read.addressed, read.session, read.feeling)]

    def _message(self, message: UserMessage) -> list[Message]:
        heard, is_here = self._read(message), self._is_here(message.cwd)
        if isinstance(message, UserMessageJson):
            detail = message.wants_detail or heard.wants_detail
            heard = replace(heard, leave=message.leave or heard.leave, wants_detail=detail)
            heard = replace(heard, absence=message.absence or heard.absence)
            is_here = is_here and not message.elsewhere
        return [heard, Conversation()] if is_here else [heard]

    def _signal(self, signal: Signal) -> list[Message]:
        data = bounded_json(signal.data, "Signal: data", limits.SIGNAL_BYTES)
        if self._graph.topology.hearers_of(signal):
            # The sense gets what a replay will read, and nothing that the host can still change.
            return [Signal(signal.name, msgspec.json.decode(data))]
        if not self._warned_of_signal:
            self._warned_of_signal = True
            log.warning("no sense hears the signal %r, so it is ignored", signal.name)
        return []

    def _read(self, message: UserMessage) -> HumanMessage:
        """The host's own verdicts replace our reading of the tone and of the feeling."""
        tone = next((known for known in TONES if known == message.tone), None)
        feeling = next((known for known in FEELINGS if known == message.feeling), None)
        speaker = message.speaker and str.__str__(message.speaker)
        if not message.addressed:
            return HumanMessage(None, speaker, False, message.session, feeling=feeling)
        if not _is_readable(message):
            return HumanMessage(tone, speaker, True, message.session, feeling=feeling)
        from vagus.actors.hormone.tone import read_message

        read = read_message(
            message.text,
            praise=self._hormone.praise_words,
            blame=self._hormone.blame_words,
            feeling=feeling,
            apologies=self._hormone.by_speaker,  # Otherwise "Sorry, and thanks" stays praise.
            absences=self._heeded["parting"],
        )
        return HumanMessage(
            tone if message.tone else read.tone,
            speaker,
            session=message.session,
            leave=read.leave if read.leave and self._heeded[read.leave] else None,
            feeling=feeling if message.feeling else read.feeling,
            wants_detail=read.wants_detail,
            absence=read.absence,
        )

    def _is_here(self, cwd: str | os.PathLike[str] | None) -> bool:
        if not cwd or self._workspace is None:
            return True
        try:
            return Path(os.path.realpath(self._workspace / cwd)).is_relative_to(self._workspace)
        except (ValueError, TypeError):
            return False  # not a path, so not one of the workspace's


def from_json(fields: Mapping[str, Any], kinds: vocabulary.Kinds = vocabulary.EVENTS) -> Struct:
    """Like `vocabulary.decode`, with a date read and a zone checked before any being is told."""
    line = vocabulary.decode(fields, kinds)
    if isinstance(line, SnoozeJson):
        until = line.until
        return Snooze(parse_time(until, "until") if isinstance(until, str) else until)
    if isinstance(line, Travel):
        zone_named(line.timezone.strip(), "timezone")
    return line


def needs_tone(message: UserMessage) -> bool:
    """Whether its text is to be read for a tone, by the host's `tone_of` or by ours."""
    wanted = message.tone is None and message.addressed
    return wanted and _is_readable(message) and (is_human(message) or _is_character(message))


def _is_readable(message: UserMessage) -> bool:
    return 0 < len(message.text) <= limits.MESSAGE_CHARS


def _is_character(message: UserMessage) -> bool:
    return bool(message.speaker) and message.source.strip().lower() in CHARACTERS


def is_human(message: UserMessage) -> bool:
    return message.source.strip().lower() == "user"

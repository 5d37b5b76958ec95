"""Writes the life in a journal out as a scenario, which a simulation lives to the same end."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

from vagus.actors.wiring import Sense
from vagus.bus.messages import (
    CharacterMessage,
    ClauseShown,
    Closing,
    Conversation,
    HumanMessage,
    LineShown,
    Nudged,
)
from vagus.bus.requests import TellMissed
from vagus.core.engine import Engine
from vagus.core.records import Asked, FilesSeen, Forget, Gap, Record, Shift, Start, Stop
from vagus.history.replay import Progress, Replay
from vagus.persistence.store import Store
from vagus.storage.journal import exact_states, journal_files, recorded_settings
from vagus.storage.journal_reader import covering

Fields = dict[str, Any]


class Export(Replay):
    """Where no record leads to a keyframe, the scenario restarts and takes up the whole state.

    That is done once the being has woken, as a simulated start would change it again.
    """

    def __init__(
        self, store: Store, until: float, progress: Progress = iter, senses: Sequence[Sense] = ()
    ) -> None:
        super().__init__(senses=senses)
        self.lines: list[Fields] = []
        self.private: set[str] = set()  # what the reader of the scenario gets to see
        self._time = -math.inf
        self._open = self._settled = self._owes_state = self._waking = False
        self._caught_up = False  # files that are seen from here on had no part in the time off
        self._settings: Fields = {}
        self._held: FilesSeen | None = None
        everything = journal_files(store)
        self.whole = (found := covering(everything, -math.inf, math.inf)) == everything
        self.play(store, found, progress=progress)
        if self.began is not None:
            if not self.stopped:
                self._wake()
                self.pass_time(until)
            self._stop(self.engine.now)

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        full = recorded_settings(recorded.graph.setup.settings.full())
        self._settings = {key: value for key, value in full.items() if value is not None}
        if not follows:
            self._stop(recorded.now)
            self._owes_state = True

    def on_record(self, at: float, record: Record) -> None:
        if isinstance(record, Start):
            self._stop(at)
            self._waking = True
        elif isinstance(record, FilesSeen) and not (self._open or self._caught_up):
            self._held = FilesSeen(list(record.applied_to(self._mtimes)), None, record.count)
        elif isinstance(record, Gap) and self._waking:
            self._waking, self._caught_up = False, True
        elif not isinstance(record, Shift | ClauseShown | Forget):
            self._wake()
            self._tell(at, record)

    def pass_time(self, until: float) -> None:
        if until > self.engine.now and not self.stopped:
            self._wake()
        super().pass_time(until)

    def _wake(self) -> None:
        if self._open:
            return
        now, self._open = self.engine.now, True
        if self._owes_state:
            self._add(now, "settings", settings=self._settings)
        if self._held:
            self._add(now, "mtimes", add=self._held.add, count=self._held.count)
        self._add(now, "start")
        if self._owes_state:
            self._add(now, "state", states=(states := exact_states(self.engine)))
            if states.get("unresolved_weight", {}).get("open"):
                self.private.add("the titles of unresolved items")
            if states.get("emotion", {}).get("episodes"):
                self.private.add("the causes of feelings")
            if states.get("dlc"):
                self.private.add("the cards themselves")
        self._held, self._owes_state = None, False

    def _stop(self, at: float) -> None:
        if self._open:
            self._add(at, "stop", **({} if self._settled else {"settle": False}))
        self._open = self._settled = self._caught_up = False

    def _tell(self, at: float, record: Record) -> None:
        match record:
            case Stop():
                self._stop(at)
            case Closing():
                self._settled = True
            case Gap(asleep=True):
                pass  # a scenario lives those marks, to the same values
            case Gap(until):
                self._add(at, "sleep", until=self.engine.locale.local(until).isoformat())
                self._time = until
            case HumanMessage() | CharacterMessage():
                fields = msgspec.to_builtins(record)
                is_human = fields.pop("type") == "human_message"
                fields |= {"elsewhere": True} if is_human else {"source": "character"}
                self._add(at, "user_message", **fields)
                if record.speaker:
                    self.private.add("the ids of speakers")
            case Conversation():  # it comes right after its message, if that was from here
                self.lines[-1].pop("elsewhere", None)
            case LineShown(session=session) | Nudged(session):
                kind = "prompt" if isinstance(record, LineShown) else "nudge"
                asked = {"session": session, "whole": getattr(record, "whole", False)}
                self._add(at, kind, **{key: value for key, value in asked.items() if value})
            case Asked("dlc", TellMissed.action):
                pass  # a simulation has a subscriber of its own
            case Asked("dlc", action, arguments):
                self._add(at, "card", action=action, args=arguments)
                self.private.add("the cards themselves" if action == "load" else "card input")
            case Asked(actor, _, arguments):
                self._add(at, "call", tool=f"sense_{actor}", args=arguments)
                if arguments:
                    self.private.add("the titles of unresolved items")
            case _:
                fields = msgspec.to_builtins(record)
                if (kind := fields.pop("type")) == "signal":
                    self.private.add("the data of signals")
                elif kind == "tool_result" and "name" in fields:
                    self.private.add("the names of tools")
                elif fields.get("cause") or kind == "prospect":
                    self.private.add("the causes of feelings")
                if fields.get("speaker"):
                    self.private.add("the ids of speakers")
                self._add(at, "mtimes" if isinstance(record, FilesSeen) else kind, **fields)

    def _add(self, at: float, kind: str, **fields: Any) -> None:
        # After a kill the stored state may be a moment older than the last record.
        self._time = max(self._time, at)
        stamp = self.engine.locale.local(self._time).isoformat()
        self.lines.append({"at": stamp, "type": kind, **fields})

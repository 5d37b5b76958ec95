"""A life as curves and marks, taken from a replay. The report and a comparison draw on it."""

import math
from collections import defaultdict
from typing import NamedTuple

from vagus.actors.bond.actor import moves_bond
from vagus.actors.dlc.actor import Cards
from vagus.actors.emotion.actor import Felt
from vagus.actors.labels import label_in
from vagus.actors.senses.expression_bias import shown_tone
from vagus.actors.wiring import routes_with
from vagus.bus.events import TurnEnd
from vagus.bus.messages import HumanMessage, ToolEnded, WorkOutcome
from vagus.bus.publications import BondChange, CardChange, Urge
from vagus.bus.requests import ChangeItems
from vagus.config.setup import Setup
from vagus.core.records import Gap, Record, Shift
from vagus.core.wave import Wave
from vagus.history.bonds import BondHistory
from vagus.history.emotions import emotions_of, in_words
from vagus.history.quantities import ACTOR_OF, Channel, channels_of, holder
from vagus.history.replay import Progress, Replay, published
from vagus.persistence.store import Store
from vagus.storage.journal import journal_files
from vagus.storage.journal_reader import covering

SAMPLES = 3_000  # more than a screen has pixels
SHORTEST_STEP = 1.0
UNDRAWN = {"residue_trace", "body", "face"}  # and no other actor depends on them
SAMPLED = {*ACTOR_OF.values(), "workspace_pulse", "expression_bias", "silence_gate"}
Curve = list[tuple[float, float]]


class Mark(NamedTuple):
    at: float
    kind: str
    text: str = ""


class Timeline(Replay):
    """Samples are evenly spaced, and an actor that is disabled has none."""

    def __init__(
        self, start: float, end: float, other: Setup | None = None, step: float | None = None
    ) -> None:
        super().__init__({route.rules.name for route in routes_with(())} - UNDRAWN, other)
        self.start, self.end = start, end
        self.curves = defaultdict[str | Channel, Curve](list)
        self.labels = defaultdict[str, list[tuple[float, str]]](list)
        self.marks: list[Mark] = []
        self.bonds = BondHistory()
        self.emotions: dict[Felt, str] = {}  # each as it began, with its words
        self.off: list[tuple[float, float]] = []
        self._step = step or max(SHORTEST_STEP, (end - start) / SAMPLES)
        self._next = start
        # The actor's state, and that which was last drawn.
        self._cards: tuple[Cards | None, Cards | None] = None, None

    def live(self, store: Store, progress: Progress = iter) -> "Timeline":
        found = journal_files(store)
        # Other settings make another life from the very beginning.
        since = -math.inf if self._other else self.start
        self.play(store, covering(found, since, self.end), self.end, progress)
        if self.began is not None:
            self.pass_time(self.end)
            self.before_wave(self.end)
            self.sample(self.end)
        return self

    def on_record(self, at: float, record: Record) -> None:
        if moves_bond(record):
            self.bonds.begin(self.engine)
        match record:
            case ToolEnded():
                if not record.ok:
                    self._mark(at, "failure")
            case HumanMessage(tone):
                self._mark(at, tone or "message")
            case TurnEnd():
                self._mark(at, "turn")
            case Gap(until, asleep=False) if until > self.start:
                self.off.append((max(at, self.start), min(until, self.end)))
            case Shift():
                self._next = math.inf

    def before_wave(self, now: float) -> None:
        while self._next < now and self._next < self.end:
            if self.began is not None and self._next >= self.began:
                self.sample(self._next)
            self._next += self._step

    def after_wave(self, wave: Wave) -> None:
        index = self.engine.topology.index
        if "bond" in index:
            self._note_bonds(wave, index["bond"])
        if index.get("emotion") in wave.messages:
            self._note_emotions(wave.now)
        heard = wave.messages.get(index["affect_core"], ())
        for message in heard:
            if isinstance(message, WorkOutcome) and message.kind == "setback":
                self._mark(wave.now, "setback")
        if index["silence_gate"] in wave.results.publications:
            for urge in published(wave):
                if isinstance(urge, Urge):
                    about = f" · {urge.unresolved.title}" if urge.unresolved else ""
                    self._mark(wave.now, "urge", urge.reason + about)
        if (request := wave.request) is None:
            return
        if isinstance(request, ChangeItems) and not wave.results.error:
            for kind, title in ("resolve", request.resolve), ("add", request.add):
                if title:
                    self._mark(wave.now, kind, title)
        else:
            for change in published(wave)[:1]:
                if isinstance(change, CardChange):
                    command = change.command.removeprefix("cmd_")
                    self._mark(wave.now, "card", f"{change.card_id} /{command}")

    def _note_bonds(self, wave: Wave, index: int) -> None:
        for message in wave.messages.get(index, ()):
            if moves_bond(message):
                self.bonds.note(self.engine, message.speaker or "")
        for news in wave.results.publications.get(index, ()):
            if isinstance(news, BondChange):
                stage = label_in(self.engine.locale.language, news.stage)
                self._mark(wave.now, "bond", " · ".join(filter(None, [stage, news.speaker])))

    def _note_emotions(self, now: float) -> None:
        view = emotions_of(self.engine)
        for one in view.emotions if view and now >= self.start else ():
            if one.since == now and one not in self.emotions:
                self.emotions[one] = in_words(one.name, one.cause, one.speaker, self.engine.locale)
                self._mark(now, "emotion", self.emotions[one])

    def sample(self, at: float) -> None:
        self.bonds.begin(self.engine)
        present = self.engine.look(at)
        enabled = (name for name in SAMPLED if self.engine.actor(name).state is not None)
        views = {name: present[name] for name in enabled}
        for name, actor in ACTOR_OF.items():
            if actor in views:
                self.curves[name].append((at, getattr(holder(name, views[actor]), name)))
        for channel, value in channels_of(self._cards_at(at)).items():
            self.curves[channel].append((at, value))
        if pulse := views.get("workspace_pulse"):
            self.curves["activity"].append((at, pulse.activity))
        if view := views.get("expression_bias"):
            tone = shown_tone(view.mask, view.underlying_tone, 1 - view.needs.connection)
            self.labels["underlying_tone"].append((at, view.underlying_tone))
            self.labels["tone"].append((at, tone))
        if gate := views.get("silence_gate"):
            self.labels["gate"].append((at, "open" if gate.verdict.should_speak else "closed"))

    def _cards_at(self, at: float) -> Cards | None:
        """Cards make up for a gap only at its end, so within one they are moved on here."""
        actor = self.engine.actor("dlc")
        if actor.state is not None:
            cards = self._cards[1] if actor.state is self._cards[0] else actor.state
            self._cards = actor.state, actor.rules.tick(cards, at, ())[0]
        return actor.state and self._cards[1]

    def _mark(self, at: float, kind: str, text: str = "") -> None:
        if at >= self.start:
            self.marks.append(Mark(at, kind, text))

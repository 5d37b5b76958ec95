"""Lives a journal again, through the same engine, with no tasks, clock or files."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast, get_args

from msgspec.structs import replace

from vagus.actors.dlc.actor import Cards
from vagus.actors.rules import Deferred
from vagus.actors.wiring import Sense, routes_with
from vagus.bus.errors import InputError, VagusError
from vagus.bus.limits import STANDSTILL_SECONDS
from vagus.bus.messages import Files, HumanMessage
from vagus.bus.publications import Publication
from vagus.bus.requests import LoadCards
from vagus.config.setup import Setup
from vagus.core import routine
from vagus.core.engine import Call, Engine
from vagus.core.graph import Graph
from vagus.core.records import (
    Asked,
    FilesSeen,
    Forget,
    Gap,
    Keyframe,
    Message,
    Record,
    Retuned,
    Shift,
    Start,
    Stop,
)
from vagus.core.wave import Wave
from vagus.persistence.documents import WRONG_SHAPE
from vagus.persistence.store import Store
from vagus.storage.journal import JournalFile
from vagus.storage.journal_reader import DAMAGED, LONGEST_PAGE, Damage, Page, read_pages
from vagus.storage.past_settings import setup_of

Progress = Callable[[Sequence[JournalFile]], Iterable[JournalFile]]
MESSAGES = frozenset(get_args(Message))


def revive(
    setup: Setup, exact: Mapping[str, Any], at: float, only: Collection[str] | None = None
) -> Engine:
    """An actor with no state in `exact` starts afresh."""
    graph = Graph(setup)
    states = {
        rules.name: rules.codec.from_exact(exact[rules.name])
        if rules.name in exact
        else rules.start(at)
        for rules in graph.enabled
        if only is None or rules.name in only
    }
    return Engine(graph, states, at, routine.from_exact(exact, setup))


def is_newborn(engine: Engine, name: str) -> bool:
    """Whether an actor is as a first start at this instant makes it."""
    if name not in engine.topology.index:
        return False
    actor = engine.actor(name)
    return bool(actor.state == actor.rules.start(engine.now))


def published(wave: Wave) -> list[Publication]:
    news = (one for own in wave.results.publications.values() for one in own)
    return [p for one in news for p in (one.make() if isinstance(one, Deferred) else [one])]


class Replay:
    """At each keyframe it takes up the states written there. Subclasses watch, through the hooks.

    With `only`, the other actors are left out. With `other` settings it keeps to its own states
    instead, as the keyframes tell of a life that it has not had.
    """

    engine: Engine

    def __init__(
        self,
        only: Collection[str] | None = None,
        other: Setup | None = None,
        senses: Sequence[Sense] = (),
    ) -> None:
        self.damage: list[Damage] = []
        self.began: float | None = None
        self.stopped = False
        self._only, self._other, self._senses = only, other, senses
        self._keyframe: Keyframe | None = None  # of the page
        self._graphs: dict[str, Graph] = {}  # for each `Retuned` of the page
        self._mtimes: tuple[float, ...] = ()
        # What none of those who take part would hear is skipped, with the marks between.
        kinds = [(route.rules.name, kind) for route in routes_with(()) for kind in route.hears]
        heard = {kind for name, kind in kinds if only is None or name in only}
        heard.add(HumanMessage)  # The engine itself learns from it when the day starts.
        self._unheard = {FilesSeen if k is Files else k for _, k in kinds if k not in heard}

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        """`recorded` is about to take the place of `engine`, if there is one yet."""

    def on_record(self, at: float, record: Record) -> None:
        """It is about to be applied."""

    def before_wave(self, now: float) -> None:
        """The present states have held up to `now`."""

    def after_wave(self, wave: Wave) -> None:
        pass

    def play(
        self,
        store: Store,
        journal_files: Sequence[JournalFile],
        until: float = math.inf,
        progress: Progress = iter,
    ) -> None:
        """Lives up to the last record, or to the last at or before `until`."""
        for page in read_pages(store, progress(journal_files), self.damage):
            end = until if page.path == journal_files[-1].path else math.inf
            for at, record in page.entries if self.turn_to(page) else ():
                if at > end:
                    break
                if type(record) not in self._unheard:
                    self.apply(at, record, end)

    def turn_to(self, page: Page) -> bool:
        """False if there is nothing that the page's records could be applied to."""
        try:
            recorded = self._engine_of(page.keyframe, page.at) if page.keyframe else None
        except WRONG_SHAPE:
            recorded = None
            self.damage.append(Damage(DAMAGED, page.path))
        self._keyframe, self._graphs = page.keyframe if recorded else None, {}
        if self.began is not None:
            self.pass_time(page.at)
        if recorded is None:
            return self.began is not None
        if self._other and self.began is not None:
            step = page.at - self.engine.now
            if step < -STANDSTILL_SECONDS:  # The clock went back while it was off.
                self.apply(self.engine.now, Shift(step))
            self._keep_same_cards(recorded)
        else:
            self.take_up(recorded, page.follows)
        self.stopped = self.stopped and page.follows
        return True

    def take_up(self, recorded: Engine, follows: bool) -> None:
        self.on_keyframe(recorded, follows)
        self.engine = recorded
        if self.began is None:
            self.began = recorded.now

    def pass_time(self, until: float) -> None:
        """Lives the marks up to a time. If the being was not running, they are a gap."""
        engine = self.engine
        if until <= engine.now:
            return
        if self.stopped or until - engine.now > LONGEST_PAGE:
            self.apply(engine.now, Start())
            self.apply(engine.now, Gap(until, 0))
        else:
            self._run(engine.live_until(until))

    def apply(self, at: float, record: Record, until: float = math.inf) -> None:
        self.pass_time(at)
        if isinstance(record, Retuned):
            self._retune(record)
            return
        self.on_record(at, record)
        engine = self.engine
        if type(record) in MESSAGES:
            self._run(engine.emit([cast(Message, record)]))
        elif isinstance(record, FilesSeen):
            self._mtimes = record.applied_to(self._mtimes)
            self._run(engine.see(Files(self._mtimes, record.count)))
        elif isinstance(record, Start):
            self.stopped = False
            self._run(engine.start())
        elif isinstance(record, Gap):
            end = max(engine.now, min(record.until, until))
            self._run(engine.cross(end, record.grace, record.asleep))
        elif isinstance(record, Shift):
            self.before_wave(at)
            engine.shift(record.seconds)
        elif isinstance(record, Forget):
            self.before_wave(at)
            engine.forget(record.alias)
        elif isinstance(record, Stop):
            self.stopped = True
        elif isinstance(record, Asked) and record.actor in engine.topology.index:
            with suppress(InputError):
                self._run(engine.ask(record.request()))

    def _retune(self, record: Retuned) -> None:
        if self._other or not (keyframe := self._keyframe):
            return
        with suppress(*WRONG_SHAPE):
            if (name := repr(record)) not in self._graphs:
                retuned = replace(keyframe, settings=record.applied_to(keyframe.settings))
                self._graphs[name] = Graph(setup_of(retuned, self._senses))
            engine = self.engine
            states = {actor.name: actor.state for actor in engine.actors}
            self.take_up(Engine(self._graphs[name], states, engine.now, engine.routine), False)

    def _run(self, call: Call[Any]) -> None:
        """What the being was refused, or failed at, goes the same way here."""
        try:
            for effect in call:
                if type(effect) is Wave:
                    self._run_wave(effect)
                elif type(effect) is list:
                    for wave in effect:
                        self._run_wave(wave)
        except VagusError:
            return

    def _run_wave(self, wave: Wave) -> None:
        self.before_wave(wave.now)
        self.engine.run_wave(wave)
        self.after_wave(wave)

    def _engine_of(self, keyframe: Keyframe, at: float) -> Engine:
        setup = setup_of(keyframe, self._senses)
        recorded = revive(setup, keyframe.states, at, self._only)
        if not (other := self._other):
            return recorded
        if not other.settings.general.timezone and setup.settings.general.timezone:
            other = other.but(timezone=setup.settings.general.timezone)
        if (cards := recorded.actor("dlc").state) is not None:
            other = other.with_default_card(one.game.card for one in cards.instances.values())
        # An actor that began here would have begun with the other start values.
        lived = {name: s for name, s in keyframe.states.items() if not is_newborn(recorded, name)}
        return revive(other, lived, at, self._only)

    def _keep_same_cards(self, recorded: Engine) -> None:
        """Cards that were added, edited or removed while the being was closed are so here too."""
        actor = recorded.actor("dlc")
        ours: Cards | None = self.engine.actor("dlc").state
        if ours is None or actor.state is None:
            return
        cards = actor.rules.codec.exact(actor.state)
        for card_id, one in ours.instances.items():
            if card_id in cards and cards[card_id]["card"] == one.game.card.rule_files:
                cards[card_id] = {}
        if any(cards.values()) or cards.keys() != ours.instances.keys():
            self._run(self.engine.ask(LoadCards(cards)))

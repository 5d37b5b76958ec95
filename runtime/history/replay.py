"""Lives a journal again, through the same cells and rules, with no tasks, clock or files."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from vagus.actors.dlc.actor import Deck
from vagus.actors.locale import DAY
from vagus.actors.rules import Deferred
from vagus.bus.errors import InputError
from vagus.bus.letters import Files, Request, Started
from vagus.bus.publications import Publication
from vagus.config import Setup, zone_named
from vagus.history.journal import Chapter
from vagus.history.pages import DAMAGED, LONGEST_PAGE, Damage, Page, read_pages
from vagus.history.records import FilesSeen, Gap, Keyframe, Record, Shift, Start, Stop
from vagus.loading import make_actors
from vagus.organism import Organism
from vagus.persistence.documents import WRONG_SHAPE
from vagus.persistence.store import Store
from vagus.routes import ROUTES
from vagus.wave import Wave

Progress = Callable[[Sequence[Chapter]], Iterable[Chapter]]


def setup_of(keyframe: Keyframe) -> Setup:
    settings = dict(keyframe.settings)
    try:
        zone_named(settings.get("timezone", "UTC"), "timezone")
    except InputError:  # the machine's zone had no name
        del settings["timezone"]
    return Setup(settings, "the journal")


def revive(
    setup: Setup, exact: Mapping[str, Any], at: float, only: Collection[str] | None = None
) -> Organism:
    """An actor with no state in `exact` starts afresh."""
    actors, disabled = make_actors(setup), setup.settings.general.disabled
    states = {
        rules.name: rules.from_exact(exact[rules.name]) if rules.name in exact else rules.start(at)
        for rules in actors
        if rules.name not in disabled and (only is None or rules.name in only)
    }
    return Organism(actors, states, at)


def is_newborn(organism: Organism, name: str) -> bool:
    """Whether an actor is as a first start at this instant makes it."""
    cell = organism.cell(name)
    return bool(cell.state == cell.rules.start(organism.now))


def published(wave: Wave, index: int) -> list[Publication]:
    news = wave.news.get(index, ())
    return [p for one in news for p in (one.make() if isinstance(one, Deferred) else [one])]


class Replay:
    """At each keyframe it takes up the states written there. Subclasses watch, through the hooks.

    With `only`, the other actors are left out. With `other` settings it keeps to its own states
    instead, as the keyframes tell of a life that it has not had.
    """

    organism: Organism

    def __init__(self, only: Collection[str] | None = None, other: Setup | None = None) -> None:
        self.damage: list[Damage] = []
        self.began: float | None = None
        self.stopped = False
        self._only, self._other = only, other
        self._mtimes: tuple[float, ...] = ()
        taking_part = {ROUTES.index[name] for name in (ROUTES.index if only is None else only)}
        self._unheard = {
            FilesSeen if kind is Files else kind
            for kind, hearers in ROUTES.hearers.items()
            if taking_part.isdisjoint(hearers)
        }

    def on_keyframe(self, recorded: Organism, follows: bool) -> None:
        """`recorded` is about to take the place of `organism`, if there is one yet."""

    def on_record(self, at: float, record: Record) -> None:
        """It is about to be applied."""

    def before_wave(self, now: float) -> None:
        """The present states have held up to `now`."""

    def after_wave(self, wave: Wave) -> None:
        pass

    def play(
        self,
        store: Store,
        chapters: Sequence[Chapter],
        until: float = math.inf,
        progress: Progress = iter,
    ) -> None:
        """Lives up to the last record, or to the last at or before `until`."""
        for page in read_pages(store, progress(chapters), self.damage):
            end = until if page.path == chapters[-1].path else math.inf
            for at, record in page.entries if self.turn_to(page) else ():
                if at > end:
                    break
                if type(record) not in self._unheard:
                    self.apply(at, record, end)

    def turn_to(self, page: Page) -> bool:
        """False if there is nothing that the page's records could be applied to."""
        try:
            recorded = self._organism_of(page.keyframe, page.at) if page.keyframe else None
        except WRONG_SHAPE:
            recorded = None
            self.damage.append(Damage(DAMAGED, page.path))
        if self.began is not None:
            self.pass_time(page.at)
        if recorded is None:
            return self.began is not None
        if self._other and self.began is not None:
            if (step := page.at - self.organism.now) < -DAY:  # the clock went back while it was off
                self.apply(self.organism.now, Shift(step))
            self._keep_same_cards(recorded)
        else:
            self.take_up(recorded, page.follows)
        self.stopped = self.stopped and page.follows
        return True

    def take_up(self, recorded: Organism, follows: bool) -> None:
        self.on_keyframe(recorded, follows)
        self.organism = recorded
        if self.began is None:
            self.began = recorded.now

    def pass_time(self, until: float) -> None:
        """Lives the marks up to a time. If the being was not running, they are a gap."""
        organism = self.organism
        if until <= organism.now:
            return
        if self.stopped or until - organism.now > LONGEST_PAGE:
            self.apply(organism.now, Start())
            self.apply(organism.now, Gap(until, 0))
        elif until < organism.timers.next_mark:
            organism.now = until
        else:
            self._run(organism.marks(until))

    def apply(self, at: float, record: Record, until: float = math.inf) -> None:
        self.pass_time(at)
        self.on_record(at, record)
        organism = self.organism
        if type(record) in ROUTES.hearers:
            self.before_wave(organism.now)
            self.after_wave(organism.run(organism.event(record)))
        elif isinstance(record, FilesSeen):
            if not organism.cell("workspace_pulse").off:
                self._mtimes = record.applied_to(self._mtimes)
                self._run([organism.event(Files(self._mtimes, record.count))])
        elif isinstance(record, Start):
            self.stopped = False
            self._run([organism.event(Started())])
        elif isinstance(record, Gap):
            self._run(organism.gap(max(organism.now, min(record.until, until)), record.grace))
        elif isinstance(record, Shift):
            self.before_wave(at)
            organism.shift(record.seconds)
        elif isinstance(record, Stop):
            self.stopped = True
        elif isinstance(record, Request) and self._answers(record.actor):
            self._run([organism.event(record)])

    def _answers(self, name: str) -> bool:
        return any(cell.rules.name == name and not cell.off for cell in self.organism.cells)

    def _run(self, waves: Iterable[Wave]) -> None:
        for wave in waves:
            self.before_wave(wave.now)
            self.after_wave(self.organism.run(wave))

    def _organism_of(self, keyframe: Keyframe, at: float) -> Organism:
        setup = setup_of(keyframe)
        recorded = revive(setup, keyframe.states, at, self._only)
        if not (other := self._other):
            return recorded
        if not other.settings.general.timezone and setup.settings.general.timezone:
            other = other.but(timezone=setup.settings.general.timezone)
        # An actor that began here would have begun with the other start values.
        lived = {name: s for name, s in keyframe.states.items() if not is_newborn(recorded, name)}
        return revive(other, lived, at, self._only)

    def _keep_same_cards(self, recorded: Organism) -> None:
        """Cards that were added, edited or removed while the being was closed are so here too."""
        cell = recorded.cell("dlc")
        ours: Deck | None = self.organism.cell("dlc").state
        if ours is None or cell.state is None:
            return
        cards = cell.rules.exact(cell.state)
        for card_id, table in ours.tables.items():
            if card_id in cards and cards[card_id]["card"] == table.game.card.source.files:
                cards[card_id] = {}
        if any(cards.values()) or cards.keys() != ours.tables.keys():
            self._run([self.organism.event(Request("dlc", "load", {"cards": cards}))])

"""Checks that replaying the journal arrives at each keyframe, and at the stored state."""

import math
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import Struct

from vagus.actors.dlc.actor import Dlc, home_of
from vagus.actors.dlc.play.documents import GAME_FILE
from vagus.actors.locale import Locale
from vagus.bus.events import UrgeUndelivered
from vagus.bus.messages import ClauseShown, Closing, Conversation, Lasting
from vagus.config.setup import Setup
from vagus.core import routine
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.records import FilesSeen, Gap, Record, Shift, Start, Stop
from vagus.core.snapshot import json_values
from vagus.history.replay import Progress, Replay
from vagus.persistence.store import Store
from vagus.storage.editions import CHANGED, EDITION, NEW_KEYS, since
from vagus.storage.journal import exact_states, journal_files
from vagus.storage.journal_reader import NO_JOURNAL, SWITCHED_OFF, Page
from vagus.storage.restore import read_document, read_saved, with_bundled

TOLERANCE = 1e-9
BOOKKEEPING = {FilesSeen, Start, Stop, Gap, Shift, ClauseShown, Closing, Conversation, Lasting}


class Difference(Struct, frozen=True):
    at: datetime
    place: str
    replayed: Any
    stored: Any


class Audit(Struct, frozen=True, kw_only=True):
    """`resumed` has the times at which the being went on from a state that no record leads to.

    `gaps` has the start and end of each stretch in which the journal could not be written.
    """

    confirmed: bool = False
    start: datetime | None = None
    end: datetime | None = None
    events: int = 0
    checkpoints: int = 0
    resumed: tuple[datetime, ...] = ()
    gaps: tuple[tuple[datetime, datetime], ...] = ()
    difference: Difference | None = None
    damaged: bool = False
    notes: tuple[str, ...] = ()


def audit(store: Store, setup: Setup, progress: Progress = iter) -> Audit:
    # First, as the journal of a running being is ahead of its files, and never behind.
    replay = _Auditor(store, setup, read_saved(store, Graph(with_bundled(setup))))
    replay.play(store, journal_files(store), progress=progress)
    locale = Locale(setup.zone, "en")
    notes = [damage.told(locale) for damage in replay.damage]
    if not setup.settings.tables["journal"].enabled:
        notes.append(SWITCHED_OFF.en)
    for name in sorted(replay.unchecked):
        notes.append(f"The sense {name} is not checked, as no file given by --config names it.")
    if replay.began is None:
        return Audit(damaged=bool(replay.damage), notes=tuple(notes or [NO_JOURNAL.en]))
    replay.finish()
    local = replay.engine.locale.local
    if replay.changed:
        until, parts = local(max(replay.changed.values())), ", ".join(sorted(replay.changed))
        notes.append(
            f"Up to {until:%Y-%m-%d %H:%M:%S} the journal is from an earlier release. The rules"
            f" for {parts} have changed since, so that is not checked there. It is no damage."
        )
    return Audit(
        confirmed=not (replay.first or replay.damage),
        start=local(replay.began),
        end=local(replay.engine.now),
        events=replay.events,
        checkpoints=replay.checkpoints,
        resumed=tuple(map(local, replay.resumed)),
        gaps=tuple((local(start), local(end)) for start, end in replay.gaps),
        difference=replay.first,
        damaged=bool(replay.damage),
        notes=tuple(notes),
    )


class _Auditor(Replay):
    """A file is written behind, so it may hold its actor's state at any step of its instant."""

    def __init__(self, store: Store, setup: Setup, saved: dict[str, tuple[Any, float]]) -> None:
        super().__init__(senses=setup.senses)
        self.unchecked: set[str] = set()
        self.changed: dict[str, float] = {}  # parts that today's rules lead elsewhere, and when
        self.events = self.checkpoints = 0
        self.resumed: list[float] = []
        self.gaps: list[tuple[float, float]] = []
        self._ends_gap = False
        self.first: Difference | None = None
        self._store, self._saved = store, saved
        self._earliest = min((at for _, at in saved.values()), default=math.inf)
        self._steps: list[tuple[float, float, list[Any]]] = []  # from, to, the states meanwhile
        self._since = -math.inf
        self._editions: list[tuple[float, int]] = []  # from when on each held

    def turn_to(self, page: Page) -> bool:
        lost_since = page.keyframe.lost_since if page.keyframe else None
        self._ends_gap = lost_since is not None
        if lost_since is not None:
            self.gaps.append((lost_since, page.at))
        turned = super().turn_to(page)
        if turned and page.keyframe:
            self._editions.append((page.at, page.keyframe.edition))
            self.unchecked |= page.keyframe.states.keys() - {
                *self.engine.topology.index,
                routine.NAME,
            }
        return turned

    def on_record(self, at: float, record: Record) -> None:
        is_unheard = isinstance(record, UrgeUndelivered) and not record.backoff  # the engine's own
        self.events += type(record) not in BOOKKEEPING and not is_unheard

    def on_keyframe(self, recorded: Engine, follows: bool) -> None:
        if self.began is None:
            return
        self.before_wave(recorded.now)
        if follows:
            self.checkpoints += 1
            self._compare("", [exact_states(self.engine)], exact_states(recorded), recorded.now)
        elif not self._ends_gap:
            self.resumed.append(recorded.now)

    def before_wave(self, now: float) -> None:
        if now >= self._earliest:
            self._steps.append((self._since, now, self.engine.states.copy()))
        self._since = now

    def finish(self) -> None:
        latest = max((at for _, at in self._saved.values()), default=-math.inf)
        if self.stopped and latest >= self.engine.now:  # every file had time to catch up
            self._steps, self._since = [], -math.inf
        else:
            self.pass_time(latest)
        self._steps.append((self._since, math.inf, self.engine.states))
        for actor in self.engine.actors:
            rules = actor.rules
            if actor.state is None:
                continue
            if isinstance(rules, Dlc):
                self._compare_cards(rules, actor.index)
            elif saved := self._saved.get(rules.name):
                stored, at = saved
                held = [s[actor.index] for start, end, s in self._steps if start <= at <= end]
                replayed = [
                    rules.codec.exact(state) for state in filter(None, held or [actor.state])
                ]
                self._compare(rules.name, replayed, rules.codec.exact(stored), at)
            elif self.stopped:
                self._compare(
                    rules.codec.paths[0], ["a state"], "missing or damaged", self.engine.now
                )

    def _compare_cards(self, rules: Dlc, index: int) -> None:
        """A card's files are written one by one, so each may be from a later step than the next."""
        states_of_play = [states[index] for _, _, states in self._steps if states[index]]
        for card_id in states_of_play[-1].instances:
            instances = {
                id(t): t for cards in states_of_play if (t := cards.instances.get(card_id))
            }.values()
            versions = [rules.documents(one) for one in instances]
            read = partial(read_document, self._store)
            at = (read(f"{home_of(card_id)}/{GAME_FILE}") or {}).get("saved_at")
            for path in versions[-1] if at is not None or self.stopped else ():
                replayed = [version.get(path) for version in versions]
                self._compare(path, replayed, read(path), self.engine.now)

    def _compare(self, place: str, replayed: list[Any], stored: Any, at: float) -> None:
        """Notes the first difference, unless one of the `replayed` values is the stored one."""
        stored, edition = json_values(stored), self._edition_at(at)
        skip, changed = since(edition, NEW_KEYS), since(edition, CHANGED)
        found = [list(differences(place, json_values(one), stored, skip)) for one in replayed]
        if not all(found):
            return
        faults = [[one for one in own if not one[0].startswith(changed)] for own in found]
        if not all(faults):
            places = [path for path, _, _ in found[faults.index([])]]
            self.changed |= {c: at for c in changed if any(p.startswith(c) for p in places)}
        elif self.first is None:
            self.first = Difference(self.engine.locale.local(at), *faults[-1][0])

    def _edition_at(self, at: float) -> int:
        """At the instant of an upgrade, a file may still be the earlier release's."""
        before = [edition for start, edition in self._editions if start < at]
        first = [edition for _, edition in self._editions[:1]]
        return (before or first or [EDITION])[-1]


def _holds_any(value: Any) -> bool:
    return any(map(_holds_any, value.values())) if isinstance(value, dict) else bool(value)


def differences(
    place: str, ours: Any, theirs: Any, skip: Collection[str] = ()
) -> Iterator[tuple[str, Any, Any]]:
    """(path, ours, theirs) for each of two JSON values' parts that are not the same.

    A key in `skip` is passed over where `theirs` has nothing under it.
    """
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            if key not in skip or _holds_any(theirs.get(key)):
                inner = f"{place}.{key}".lstrip(".")
                yield from differences(inner, ours.get(key), theirs.get(key), skip)
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(f"{place}[{index}]", one, other, skip)
    elif isinstance(ours, int | float) and isinstance(theirs, int | float):
        if abs(ours - theirs) > TOLERANCE:
            yield place, ours, theirs
    elif ours != theirs:
        yield place, ours, theirs

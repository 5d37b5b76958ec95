"""Things left unfinished, which weigh more with each day."""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime
from itertools import islice
from typing import Annotated, Any

import attrs
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from vagus.actors.codec import Codec
from vagus.actors.curves import clamp
from vagus.actors.locale import DAY, Locale, Phrase
from vagus.actors.rounding import hundredths
from vagus.actors.rules import Answer, FollowUp, Reading, Rules, Step, Tally, instant_of
from vagus.actors.senses.backlog import Backlog, Matter, row_of
from vagus.actors.settings import Count, Period, Share, Within
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Compacted
from vagus.bus.messages import ItemsOpen, LineShown, Started
from vagus.bus.publications import OpenItem
from vagus.bus.requests import ChangeItems
from vagus.persistence.commit import Commit, Document, Item, Line, Prune

Heard = Started | LineShown | Compacted
LISTED = 50
RESOLVED_IN_FILE = 100  # earlier ones move to the archive, so that the file stays small
PATH = "sensory/unresolved_weight.json"
NOBODY = "~"  # whose an item is, once its speaker has been forgotten
ARCHIVE = "sensory/resolved"
MONTH_GLOB = "[0-9][0-9][0-9][0-9]-[0-9][0-9].jsonl"


@attrs.frozen
class UnresolvedSettings:
    period: Period = 300
    first_weight: Share = 0.15
    weight_per_day: Annotated[float, Within(0, 100)] = 0.12
    archive_months: Count = 24


class UnresolvedState(Struct, frozen=True, gc=False):
    open: Backlog = Backlog()
    resolved_count: Tally = 0
    told_id: str | None = None  # the one that the prompt line last gave
    resolved: tuple[Matter, ...] = ()


class Unresolved(Struct, frozen=True, gc=False):
    heaviest: OpenItem | None
    now: float = 0.0
    state: UnresolvedState = UnresolvedState()
    listed: Callable[[Matter, float], OpenItem] | None = None

    def due_for(self, speaker: str | None, raised: Collection[str]) -> OpenItem | None:
        """The first that has come due, may be raised with this speaker, and has not been."""
        due = (m for m in self.state.open.dated() if (m.due or 0.0) <= self.now)
        return self._first(due, speaker, raised)

    def heaviest_for(self, speaker: str | None, raised: Collection[str] = ()) -> OpenItem | None:
        """Likewise, of those that are never due."""
        return self._first((m for m in self.state.open if m.due is None), speaker, raised)

    def _first(
        self, matters: Iterable[Matter], speaker: str | None, raised: Collection[str]
    ) -> OpenItem | None:
        found = next(
            (m for m in matters if m.speaker in (None, speaker) and m.id not in raised), None
        )
        return self.listed(found, self.now) if found and self.listed else None


class UnresolvedReading(Reading, frozen=True):
    """The matters that are still open, and their weight together."""

    unresolved_items: tuple[OpenItem, ...]
    count: int
    total_weight: float
    oldest_age_days: float
    resolved_count: int


def _tell_needs(state: UnresolvedState) -> tuple[FollowUp]:
    return (FollowUp(lambda _: [ItemsOpen(bool(state.open))]),)


class UnresolvedCodec(Codec[UnresolvedState]):
    """The file lists the items, so that a commit can change one of them."""

    def pack(self, state: UnresolvedState) -> bytes:
        return _pack(state)

    def unpack(self, packed: bytes | memoryview, now: float) -> UnresolvedState:
        return _unpack(packed)

    def exact(self, state: UnresolvedState) -> Any:
        return msgspec.to_builtins(replace(state, resolved=()), enc_hook=tuple)

    def from_exact(self, exact: Any) -> UnresolvedState:
        return msgspec.convert(exact, UnresolvedState, dec_hook=_backlog)

    def required(self, state: UnresolvedState, now: float) -> dict[str, Document]:
        return {PATH: self.head(state, now)}

    def head(self, state: UnresolvedState, now: float) -> Document:
        rows = [*state.open.rows(), *map(row_of, state.resolved)]
        return super().head(replace(state, open=Backlog()), now) | {"items": rows}

    def load(self, documents: Mapping[str, Document], now: float) -> UnresolvedState:
        state, document = super().load(documents, now), documents.get(PATH, {})
        # An item from a clock that was far ahead, and crashed, would not age until that time came.
        present = max(now, instant_of(document.get("saved_at", now)))
        matters = [
            replace(matter, created_at=present) if matter.created_at > present + DAY else matter
            for matter in map(_matter, document.get("items", ()))
        ]
        still_open = sorted(
            (m for m in matters if m.resolved_at is None), key=lambda m: m.created_at
        )
        resolved = sorted((m for m in matters if m.resolved_at is not None), key=lambda m: m.number)
        count = max(state.resolved_count, len(resolved), *(matter.number for matter in resolved))
        return UnresolvedState(Backlog(still_open), count, state.told_id, tuple(resolved))


class UnresolvedWeight(Rules[UnresolvedState, Unresolved, UnresolvedReading]):
    name = "unresolved_weight"
    about = Phrase(
        "Unfinished things, which weigh more each day. Pass `add` or `resolve` to change them.",
        "尚未了结的事，越久越沉。用 `add` 记下，用 `resolve` 了结。",
    )
    settings_type = UnresolvedSettings
    state_type = UnresolvedState
    codec_type = UnresolvedCodec
    neutral = Unresolved(None)
    settings: UnresolvedSettings

    def __init__(self, settings: UnresolvedSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        left, per_day = 1 - settings.first_weight, settings.weight_per_day
        self._until_full = min(left / per_day * DAY, limits.LAST_INSTANT) if per_day else 0.0

    def answer(
        self, state: UnresolvedState, request: ChangeItems, now: float, seen: Any
    ) -> Answer[UnresolvedState]:
        commit = Commit()
        if request.resolve is not None:
            state = self._resolve(state, request.resolve, now, commit)
        if request.add is not None:
            state = self._add(state, request.add, request, now, commit)
        envelope = self.envelope(self.view(state, now, ()), now)
        if not commit.items:
            return Answer(state, envelope)
        return Answer(state, envelope, _tell_needs(state), commit)

    def _add(
        self, state: UnresolvedState, title: str, request: ChangeItems, now: float, commit: Commit
    ) -> UnresolvedState:
        if len(state.open) >= limits.OPEN_ITEMS:
            raise InputError(f"add: {limits.OPEN_ITEMS:,} items are open already; resolve some")
        serial = len(state.open) + state.resolved_count
        matter = Matter(f"u-{round(now * 1000)}-{serial:06x}", title, now, request.note or "")
        matter = replace(matter, due=self._instant(request.due), speaker=request.speaker or None)
        commit.items.append(Item(PATH, row_of(matter)))
        return replace(state, open=state.open.adding(matter))

    def _instant(self, due: str | None) -> float | None:
        try:
            return (
                instant_of(round(self.locale.instant(datetime.fromisoformat(due)))) if due else None
            )
        except (ValueError, OverflowError):
            raise InputError(f"due: {due!r:.40} is no time that a being can reach") from None

    def _resolve(
        self, state: UnresolvedState, wanted: str, now: float, commit: Commit
    ) -> UnresolvedState:
        if (taken := state.open.taking(wanted)) is None:
            raise InputError(f"resolve: no open item has the id or title {wanted!r}")
        found, still_open = taken
        done = replace(found, resolved_at=now, number=state.resolved_count + 1, speaker=None)
        resolved = (*state.resolved, done)
        commit.items.append(Item(PATH, row_of(done)))
        for matter in resolved[:-RESOLVED_IN_FILE]:
            commit.items.append(Item(PATH, {"id": matter.id}, gone=True))
            commit.lines.append(_archived(matter))
        if commit.lines:
            commit.prunes.append(Prune(ARCHIVE, MONTH_GLOB, self.settings.archive_months))
        return UnresolvedState(still_open, done.number, state.told_id, resolved[-RESOLVED_IN_FILE:])

    def receive(
        self, state: UnresolvedState, message: Heard, now: float, seen: Any
    ) -> Step[UnresolvedState]:
        if isinstance(message, Started):
            return state, _tell_needs(state) if state.open else ()
        if message.session:  # the hormone actor keeps what a named session was told
            return state, ()
        if isinstance(message, Compacted):
            return replace(state, told_id=None), ()
        return (replace(state, told_id=message.item_id) if message.item_id else state), ()

    def shift(self, state: UnresolvedState, seconds: float) -> UnresolvedState:
        still_open = Backlog(_moved(matter, seconds) for matter in state.open)
        resolved = tuple(_moved(matter, seconds) for matter in state.resolved)
        return replace(state, open=still_open, resolved=resolved)

    def forget(self, state: UnresolvedState, speaker: str) -> UnresolvedState:
        if all(matter.speaker != speaker for matter in state.open):
            return state
        left = (replace(m, speaker=NOBODY) if m.speaker == speaker else m for m in state.open)
        return replace(state, open=Backlog(left))

    def _listed(self, matter: Matter, now: float) -> OpenItem:
        days = (now - matter.created_at) / DAY if now > matter.created_at else 0.0
        weight = hundredths(clamp(self.settings.first_weight + self.settings.weight_per_day * days))
        created = self.locale.local(matter.created_at)
        due = self.locale.local_or_none(matter.due)
        return OpenItem(
            matter.id, matter.title, matter.note, created, hundredths(days), weight, due
        )

    def _total(self, view: Unresolved) -> float:
        """The sum of the weights of all that are open."""
        s, still_open = self.settings, view.state.open
        days = still_open.total_age(view.now, self._until_full) / DAY
        return s.first_weight * still_open.count + s.weight_per_day * days

    def view(self, state: UnresolvedState, now: float, seen: Any) -> Unresolved:
        oldest = state.open.oldest
        return Unresolved(self._listed(oldest, now) if oldest else None, now, state, self._listed)

    def view_for(self, speaker: str | None, view: Unresolved) -> Unresolved:
        """Without the items that belong to other speakers."""
        theirs = [m for m in view.state.open if m.speaker in (None, speaker)]
        if len(theirs) == view.state.open.count:
            return view
        return self.view(replace(view.state, open=Backlog(theirs)), view.now, ())

    def reading(self, view: Unresolved) -> UnresolvedReading:
        state, heaviest = view.state, view.heaviest
        if heaviest is None:
            return UnresolvedReading((), 0, 0.0, 0.0, state.resolved_count)
        count, total = state.open.count, hundredths(self._total(view))
        listed = [heaviest]
        if count > 1:
            listed += [self._listed(matter, view.now) for matter in islice(state.open, 1, LISTED)]
        return UnresolvedReading(
            tuple(listed), count, total, heaviest.age_days, state.resolved_count
        )

    def baseline(self, view: Unresolved) -> dict[str, Any]:
        return {"total_weight": 0}

    def drift(self, view: Unresolved) -> float:
        return min(1.0, self._total(view) / 3)


def _backlog(_: type, matters: object) -> Backlog:
    return Backlog(msgspec.convert(matters, tuple[Matter, ...]))


_pack = msgspec.msgpack.Encoder(enc_hook=tuple).encode
_unpack = msgspec.msgpack.Decoder(UnresolvedState, dec_hook=_backlog).decode


def _moved(matter: Matter, seconds: float) -> Matter:
    times = {"created_at": matter.created_at, "resolved_at": matter.resolved_at, "due": matter.due}
    moved = {key: max(0.0, round(at + seconds, 3)) for key, at in times.items() if at is not None}
    return replace(matter, **moved)


def _archived(matter: Matter) -> Line:
    row = row_of(matter)
    return Line(f"{ARCHIVE}/{row['resolved_at'][:7]}.jsonl", row, "id")


def _matter(row: Document) -> Matter:
    keys = "created_at", "resolved_at", "due"
    times = {key: instant_of(row[key]) for key in keys if row.get(key)}
    return msgspec.convert(row | times | {"note": row.get("note") or ""}, Matter)

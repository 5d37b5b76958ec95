"""The bond actor. It hears of deeds, who spoke and the verdict on their tone, but no words."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, TypeGuard

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from vagus.actors.bond import table
from vagus.actors.bond.growth import Bond, Growth, Mover, Speech, Stage
from vagus.actors.bond.settings import BondSettings
from vagus.actors.codec import Codec
from vagus.actors.locale import DAY, Locale, Phrase
from vagus.actors.rounding import thousandths
from vagus.actors.rules import Reading, Rules, Step, shifted
from vagus.bus import limits
from vagus.bus.events import Acquaint, Compacted, Deed
from vagus.bus.messages import CharacterMessage, HumanMessage
from vagus.bus.publications import BondChange
from vagus.persistence.commit import Document
from vagus.persistence.documents import FORMAT_VERSION

# A file for each bucket, so that a save writes only those that changed.
BUCKET_PATHS = {name: f"sensory/bonds/{name}.json" for name in table.BUCKETS}
PATHS = ("sensory/bond.json", *BUCKET_PATHS.values())
Id = Annotated[str, Meta(max_length=limits.NAME_CHARS)]


class BondState(Struct, frozen=True, gc=False, omit_defaults=True):
    bonds: table.Table = {}
    speaker: str = ""  # who last addressed the agent
    session: str | None = None  # and where
    told: bool = False  # whether the prompt line has told their stage
    paged: dict[str, table.Summary] = {}  # stands for `bonds` in a habitat's row, if they are many
    unspoken: bool = False  # nobody has addressed it, so `speaker` is whoever an event last named


class BondView(Struct, frozen=True, gc=False):
    """One speaker's bond at an instant. It is None if they have never spoken."""

    speaker: str
    bond: Bond | None
    last_seen: float | None
    state: BondState
    now: float
    growth: Growth

    def bond_with(self, speaker: str) -> Bond | None:
        bond = table.find(self.state.bonds, speaker)
        return bond and self.growth.faded(bond, self.now)


class BondReading(Reading, frozen=True):
    """The bond with one speaker: how well the being knows them, and what it feels for them."""

    speaker: str | None
    familiarity: float
    affection: float
    stage: Stage
    days_known: int
    last_seen: datetime | None


class BondArguments(Struct):
    speaker: Annotated[Id | None, Meta(description="An id. Leave out for the latest.")] = None


class StoredBond(Struct, frozen=True, gc=False):
    speaker: Id
    bond: Bond


class BondCodec(Codec[BondState]):
    """The bonds are kept apart from the rest of the state, in a file for each bucket."""

    @property
    def paths(self) -> tuple[str, ...]:
        return PATHS

    def pack(self, state: BondState) -> bytes:
        return super().pack(replace(state, bonds=dict(state.bonds)))

    def exact(self, state: BondState) -> Any:
        return super().exact(replace(state, bonds=dict(state.bonds)))

    def from_exact(self, exact: Any) -> BondState:
        table.check((state := super().from_exact(exact)).bonds)
        return state

    def changed(self, state: BondState, saved: BondState) -> BondState:
        buckets = state.bonds.items()
        return replace(state, bonds={n: b for n, b in buckets if b is not saved.bonds.get(n)})

    def head(self, state: BondState, now: float) -> Document:
        return super().head(replace(state, bonds={}), now)

    def dump(self, state: BondState, view: BondView, now: float) -> dict[str, Document]:
        documents: dict[str, Document] = {}
        for name, bucket in state.bonds.items():
            bonds = table.bonds_in([bucket])
            rows = [StoredBond(speaker, bond) for speaker, bond in bonds]
            documents[BUCKET_PATHS[name]] = {"version": FORMAT_VERSION, "bonds": rows}
        return documents | super().dump(state, view, now)

    def load(self, documents: Mapping[str, Document], now: float) -> BondState:
        names = [name for name, path in BUCKET_PATHS.items() if path in documents]
        rows = [row for name in names for row in documents[BUCKET_PATHS[name]].get("bonds", ())]
        bonds = ((row.speaker, row.bond) for row in msgspec.convert(rows, list[StoredBond]))
        return replace(super().load(documents, now), bonds=table.table_of(bonds, names))


class Bonds(Rules[BondState, BondView, BondReading]):
    name = "bond"
    about = Phrase(
        "Your lasting bond with a speaker: familiarity (0 to 1), affection (-1 to 1) and stage.",
        "你与某位说话者的长期关系：熟悉度（0 到 1）、好感（-1 到 1）和所处阶段。",
    )
    settings_type = BondSettings
    state_type = BondState
    codec_type = BondCodec
    arguments_type = BondArguments
    hears = (HumanMessage, CharacterMessage, Deed, Acquaint, Compacted)
    settings: BondSettings

    def __init__(self, settings: BondSettings, locale: Locale) -> None:
        super().__init__(settings, locale)
        self.growth = Growth(settings, locale)

    def receive(
        self, state: BondState, message: Mover | Compacted, now: float, seen: Any
    ) -> Step[BondState]:
        if isinstance(message, Compacted):
            return replace(state, told=state.told and message.session != state.session), ()
        if not moves_bond(message):
            return state, ()
        speaker, day = message.speaker or "", self.growth.day
        before = table.find(state.bonds, speaker)
        bond = self.growth.after(before, message, now)
        bonds = state.bonds if before else table.with_room(state.bonds, self.settings.most_bonds)
        earlier, state = state, replace(state, bonds=table.put(bonds, speaker, bond))
        previous = before.stage if before else "stranger"
        if isinstance(message, Speech) and message.addressed and _is_new(state, message):
            state = BondState(state.bonds, speaker, message.session)
        elif not isinstance(message, Speech) and _has_no_speaker(earlier):
            state = BondState(state.bonds, speaker, unspoken=True)
        elif speaker == state.speaker:
            is_old = before and previous == bond.stage and day(before.last_seen) == day(now)
            state = state if is_old else replace(state, told=False)
        if previous == bond.stage:
            return state, ()
        change = BondChange(
            speaker=message.speaker,
            stage=bond.stage,
            previous=previous,
            familiarity=thousandths(bond.familiarity),
            affection=thousandths(bond.affection),
        )
        return state, (change,)

    def told(self, state: BondState, now: float, seen: Any) -> BondState:
        return replace(state, told=True)

    def forget(self, state: BondState, speaker: str) -> BondState:
        bonds = table.remove(state.bonds, speaker)
        if speaker and speaker == state.speaker:
            # It counts as told, since the one user has not just spoken.
            return replace(state, bonds=bonds, speaker="", session=None, told=True)
        if speaker == state.session:
            return replace(state, bonds=bonds, session=None)
        return state if bonds is state.bonds else replace(state, bonds=bonds)

    def shift(self, state: BondState, seconds: float) -> BondState:
        def moved(bond: Bond) -> Bond:
            first_day = max(1, bond.first_day + round(seconds / DAY))
            last_seen = shifted(bond.last_seen, seconds)
            return self.growth.ranked(replace(bond, first_day=first_day, last_seen=last_seen))

        bonds = ((speaker, moved(bond)) for speaker, bond in table.bonds_in(state.bonds.values()))
        return replace(state, bonds=table.table_of(bonds, state.bonds))

    def view(self, state: BondState, now: float, seen: Any) -> BondView:
        return self.view_of(state, state.speaker, now)

    def view_of(self, state: BondState, speaker: str, now: float) -> BondView:
        if (bond := table.find(state.bonds, speaker)) is None:
            return BondView(speaker, None, None, state, now, self.growth)
        faded = self.growth.faded(bond, now)
        return BondView(speaker, faded, bond.last_seen, state, now, self.growth)

    def stage_of(self, speaker: str, view: BondView) -> Stage:
        bond = view.bond_with(speaker)
        return bond.stage if bond else "stranger"

    def focus(self, view: BondView, arguments: BondArguments) -> BondView:
        # Models often fill the arguments that they do not need with empty text.
        return self.view_of(view.state, arguments.speaker or view.speaker, view.now)

    def reading(self, view: BondView) -> BondReading:
        if (bond := view.bond) is None:
            return BondReading(view.speaker or None, 0.0, 0.0, "stranger", 0, None)
        return BondReading(
            view.speaker or None,
            thousandths(bond.familiarity),
            thousandths(bond.affection),
            bond.stage,
            max(0, self.growth.day(view.now) - bond.first_day),
            self.locale.local_or_none(view.last_seen),
        )

    def baseline(self, view: BondView) -> dict[str, Any]:
        return {"familiarity": 0.0, "affection": 0.0}

    def drift(self, view: BondView) -> float:
        return abs(view.bond.affection) if view.bond else 0.0

    def clause(self, view: BondView) -> str:
        """The stage, which the prompt line puts into words."""
        return view.bond.stage if view.bond and not view.state.told else ""


def moves_bond(event: object) -> TypeGuard[Mover]:
    """The being's own deeds leave what it feels for others as it was."""
    return isinstance(event, Mover) and not (isinstance(event, Deed) and event.own)


def _is_new(state: BondState, message: Speech) -> bool:
    place = message.speaker or "", message.session
    return state.unspoken or place != (state.speaker, state.session)


def _has_no_speaker(state: BondState) -> bool:
    return state.unspoken or table.find(state.bonds, state.speaker) is None

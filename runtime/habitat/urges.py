"""Wakes a being that is due, and takes its urge."""

import logging
from contextlib import suppress
from typing import NamedTuple

import msgspec

from vagus.actors.locale import DAY, HOUR
from vagus.bus.errors import ActorError, StoreError
from vagus.bus.events import UrgeUndelivered
from vagus.bus.publications import Urge
from vagus.core.remembering import with_moving_memory
from vagus.habitat import changes, rows
from vagus.habitat.configurations import Configurations
from vagus.habitat.database import Transaction
from vagus.habitat.rows import BeingRow
from vagus.habitat.waking import WokenBeing, configuration_of
from vagus.persistence.logs import Logs

FRESH = 300.0  # seconds for which a mark's judgement holds: up to the gate's next
BATCH = 16  # beings in one transaction, which a call to any of them waits for
log = logging.getLogger("vagus")


class HabitatUrge(Urge, frozen=True, kw_only=True):
    """An urge, with the being that has it."""

    being_id: str


class Swept(NamedTuple):
    beings: list[str]
    urges: list[HabitatUrge]


def take(
    tx: Transaction, id: str, configurations: Configurations, now: float
) -> HabitatUrge | None:
    def wake(row: BeingRow) -> HabitatUrge | None:
        being = WokenBeing(tx, row, configuration_of(tx, row, configurations), now, grace=FRESH)
        urge = _take(being)
        being.save(look_ahead=DAY)
        if not urge:
            return None
        urge = with_moving_memory(urge, being.engine.graph, Logs(being.store, being))
        return HabitatUrge(**msgspec.structs.asdict(urge), being_id=id)

    with rows.blaming(id):
        return rows.visit(tx, id, wake, lambda error: _postpone(tx, id, now, error))


def _take(being: WokenBeing) -> Urge | None:
    if being.urge and not _is_fresh(being.urge, being):
        being.urge = None
        with suppress(ActorError):
            being.run(being.engine.emit([UrgeUndelivered(backoff=False)]))
    being.wake(FRESH).hear()
    urge, being.urge = being.urge, None
    return urge


def _is_fresh(urge: Urge, being: WokenBeing) -> bool:
    """One that waited in the row is void once it is old, or a message or a hold has come since."""
    needs = being.engine.actor("need_tension").state
    spoke = (needs and needs.last_dialogue) or 0.0
    gate = being.engine.actor("silence_gate").state
    held = gate and (gate.holds.quiet or (gate.snoozed_until or 0.0) > being.now)
    return not held and urge.at.timestamp() > max(being.now - FRESH, spoke)


def _postpone(tx: Transaction, being: str, now: float, error: Exception) -> None:
    """Such as a being that a newer Vagus wrote. It is left as it is, and tried again later."""
    cause = str(error) if isinstance(error, StoreError) else repr(error)
    log.warning("%s cannot be woken: %s", being, cause)
    tx.execute("UPDATE vagus_beings SET due = ? WHERE being = ?", now + HOUR, being)
    changes.record_fault(tx, being, cause, now)

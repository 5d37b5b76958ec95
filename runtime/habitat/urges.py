"""Wakes the beings that are due, and takes their urges."""

import logging
from contextlib import suppress
from typing import NamedTuple

import msgspec

from vagus.actors.locale import DAY, HOUR
from vagus.bus.errors import ActorError, StoreError
from vagus.bus.events import UrgeUndelivered
from vagus.bus.publications import Urge
from vagus.habitat import changes
from vagus.habitat.configurations import Configurations
from vagus.habitat.database import Transaction
from vagus.habitat.rows import COLUMNS, BeingRow
from vagus.habitat.waking import WokenBeing, configuration_of

FRESH = 300.0  # seconds for which a mark's judgement holds: up to the gate's next
BATCH = 16  # beings in one transaction, which a call to any of them waits for
log = logging.getLogger("vagus")


class HabitatUrge(Urge, frozen=True, kw_only=True):
    """An urge, with the being that has it."""

    being_id: str


class Swept(NamedTuple):
    beings: list[str]
    urges: list[HabitatUrge]


def next_due(tx: Transaction) -> float | None:
    due = tx.execute("SELECT min(due) FROM vagus_beings WHERE due IS NOT NULL")[0][0]
    return due if isinstance(due, float) else None


def sweep(tx: Transaction, configurations: Configurations, now: float, limit: int) -> Swept:
    query = f"SELECT {COLUMNS} FROM vagus_beings WHERE due <= ? ORDER BY due LIMIT ?"
    rows = [
        BeingRow(*row) for row in tx.execute(f"{query} {tx.skip_locked}", now, min(limit, BATCH))
    ]
    urges = (_wake(tx, row, configurations, now) for row in rows)
    return Swept([row.being for row in rows], [urge for urge in urges if urge])


def _wake(
    tx: Transaction, row: BeingRow, configurations: Configurations, now: float
) -> HabitatUrge | None:
    tx.execute("SAVEPOINT waking")
    try:
        being = WokenBeing(tx, row, configuration_of(row, configurations), now, grace=FRESH)
        urge = _take(being)
        being.save(look_ahead=DAY)
    except Exception as error:
        # If it was the database that failed, so does this.
        tx.execute("ROLLBACK TO waking")
        _postpone(tx, row, now, error)
        return None
    return HabitatUrge(**msgspec.structs.asdict(urge), being_id=row.being) if urge else None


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


def _postpone(tx: Transaction, row: BeingRow, now: float, error: Exception) -> None:
    """Such as a being that a newer Vagus wrote. It is left as it is, and tried again later."""
    cause = str(error) if isinstance(error, StoreError) else repr(error)
    log.warning("%s cannot be woken: %s", row.being, cause)
    update = "UPDATE vagus_beings SET due = ?, revision = revision + 1 WHERE being = ?"
    tx.execute(update, now + HOUR, row.being)
    changes.record(tx, row.being, row.revision + 1, now, [changes.fault(cause, now)])
    tx.notify()

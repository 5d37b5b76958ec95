"""Takes from a being that nobody calls any more what is no longer to be kept.

A row's `expires` is indexed, and no later than the time at which there is something to take.
"""

import logging
import math

from vagus.actors.locale import DAY
from vagus.core import keys
from vagus.core.engine import dump
from vagus.habitat import rows
from vagus.habitat.configurations import Configurations
from vagus.habitat.database import Transaction
from vagus.habitat.files import DatabaseStore
from vagus.habitat.urges import FRESH
from vagus.habitat.waking import WokenBeing, configuration_of
from vagus.storage import journal

BATCH = 8  # beings in one transaction
log = logging.getLogger("vagus")


def prune(tx: Transaction, being: str, configurations: Configurations, now: float) -> None:
    def postpone(error: Exception) -> float:
        log.warning("%s cannot be pruned: %s", being, error)
        return now + DAY

    def pruned(row: rows.BeingRow) -> float:
        return _prune(tx, row, configurations, now)

    with rows.blaming(being):
        expires = rows.visit(tx, being, pruned, postpone)
        rows.set_expiry(tx, being, expires if expires > now else now + DAY)


def _prune(
    tx: Transaction, row: rows.BeingRow, configurations: Configurations, now: float
) -> float:
    """Returns when there is more to take."""
    configuration, store = configuration_of(tx, row, configurations), DatabaseStore(tx, row.being)
    keeping, state = configuration.graph.setup.settings.tables["journal"], dump.decode(row.state)
    kept = keeping.days * DAY
    if now - state.now >= kept and journal.journal_files(store):
        # A keyframe of the present takes the place of it all, to mend and explain the being from.
        woken = WokenBeing(tx, row, configuration, now).wake(FRESH)
        woken.save(look_ahead=DAY)
        for file in journal.journal_files(store):
            if now - file.start >= kept:
                store.delete(file.path)
        return math.inf
    if (known := keys.unexpired(state.known, now)) is not state.known:
        state.known = known
        tx.execute(
            "UPDATE vagus_beings SET state = ? WHERE being = ?", dump.encode(state), row.being
        )
    left = journal.prune(store, keeping, now)
    ends = [*(file.start for file in left[1:2]), state.now] if left else []
    latest_key = max((done.at for done in known.values()), default=math.inf)
    return min([latest_key + DAY + 1, *(end + kept for end in ends)])

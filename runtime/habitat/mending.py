"""Makes the best of a being whose row is damaged."""

from contextlib import suppress

import msgspec

from vagus.core.engine import Dump, Engine
from vagus.core.graph import Graph
from vagus.habitat.files import DatabaseStore
from vagus.history.replay import Replay
from vagus.persistence.documents import WRONG_SHAPE
from vagus.storage.journal import journal_files

FOLDER = "damaged"
COPIES = 10


def set_aside(store: DatabaseStore, state: object) -> str:
    """Keeps the first few copies and the latest, and returns this one's path."""
    path = f"{FOLDER}/state-{min(len(store.names(FOLDER)) + 1, COPIES)}"
    store.write(path, state if isinstance(state, bytes) else str(state).encode())
    return path


def salvaged(store: DatabaseStore, state: bytes, graph: Graph) -> tuple[Engine | None, str]:
    """The engine that can be saved, if any, and how it came about."""
    with suppress(*WRONG_SHAPE):
        replay = Replay(senses=graph.setup.senses)
        replay.play(store, journal_files(store)[-1:])
        if replay.began is not None and not replay.damage:
            return Engine.restore(graph, replay.engine.dump()), "was rebuilt from its journal"
    with suppress(*WRONG_SHAPE):
        dump, lost = msgspec.msgpack.decode(state, type=Dump), []
        for rules in (rules for rules in graph.enabled if rules.name in dump.states):
            try:
                rules.codec.unpack(dump.states[rules.name], dump.now)
            except WRONG_SHAPE:
                del dump.states[rules.name]
                lost.append(rules.name)
        return Engine.restore(graph, msgspec.msgpack.encode(dump)), f"lost {', '.join(lost)}"
    return None, "starts afresh, with its memory"

"""A being's engine as the files of a state folder, and back."""

import msgspec
from msgspec.structs import replace

from vagus.actors.bond.actor import Bonds
from vagus.actors.dlc.actor import Cards, PackedInstance, home_of
from vagus.bus.errors import StoreError
from vagus.core import keys, routine
from vagus.core.engine import Dump, Engine
from vagus.core.graph import Graph
from vagus.core.records import Stop
from vagus.habitat import bond_pages
from vagus.habitat.configurations import Configuration
from vagus.history.bonds import bonds_of
from vagus.persistence import documents, tool_queue
from vagus.persistence.store import MemoryStore
from vagus.storage import restore
from vagus.storage.checkpoint import Checkpoint
from vagus.storage.journal import Journal, journal_files, refuse_newer_journal
from vagus.storage.journal_reader import keyframe_of
from vagus.storage.lifecycle import StoredBeing

# Without its card, a card's state cannot be written as the usual files.
PACKED = "packed.json"


def state_paths(configuration: Configuration) -> set[str]:
    """The files whose contents a habitat keeps in the being's row."""
    games = configuration.dlc.games.items()
    cards = (f"{home_of(card_id)}/{path}" for card_id, game in games for path in game.paths)
    actors = (path for rules in configuration.graph.enabled for path in rules.codec.paths)
    return {keys.PATH, routine.PATH, *cards, *actors}


def write_states(engine: Engine, folder: MemoryStore) -> None:
    for path, document in Checkpoint(engine).documents()[0].items():
        folder.write(path, documents.encode(document))
    for card_id, packed in (engine.actor("dlc").state or Cards()).absent.items():
        folder.write(f"{home_of(card_id)}/{PACKED}", msgspec.json.encode(packed))


def close_into(folder: MemoryStore, state: bytes, configuration: Configuration) -> None:
    """Makes a state folder of a being's files, as closing it at its latest call would have."""
    engine = Engine.restore(configuration.graph, state)
    if not bonds_of(engine):
        _write_bonds_that_are_off(folder, state, configuration)
    bond_pages.attach(engine, folder.read)
    bond_pages.read_all(engine)
    bond_pages.delete(folder)
    for file in journal_files(folder)[-1:]:
        journal = Journal(folder, engine)
        journal.carry_on(file, folder.size(file.path) or 0)
        keyframe = keyframe_of(folder, file)
        is_retuned = b'"type":"retuned"' in (folder.read(file.path) or b"")
        if is_retuned or (keyframe and not journal.belongs_after(keyframe)):
            journal.write(Stop(""))  # which matches no state, so an opening begins a new file
        else:
            journal.stop()
    packed = msgspec.msgpack.decode(state, type=Dump).states
    for actor in engine.actors:  # Some may have been disabled since.
        if actor.state is None and (name := actor.rules.name) in packed.keys() - {Bonds.name}:
            engine.put(name, actor.rules.codec.unpack(packed[name], engine.now))
    write_states(engine, folder)


def _write_bonds_that_are_off(folder: MemoryStore, state: bytes, of: Configuration) -> None:
    if Bonds.name in msgspec.msgpack.decode(state, type=Dump).states:
        others = [route.rules.name for route in of.graph.setup.routes if route.rules is not Bonds]
        engine = Engine.restore(
            Graph(restore.with_bundled(of.graph.setup).but(disabled=others)), state
        )
        bond_pages.attach(engine, folder.read)
        write_states(engine, folder)


def take_states(folder: MemoryStore, configuration: Configuration, now: float) -> StoredBeing:
    """Opens the being in `folder`, and takes out the files whose contents belong in its row.

    An empty folder gives a newborn. Raises `StoreError` for a newer format.
    """
    dlc, packed = configuration.dlc, _take_packed(folder)
    refuse_newer_journal(folder)  # even if it is off, as an export adds to it
    stored = StoredBeing.open(
        folder, configuration.graph, configuration.cards.over(folder, dlc), now
    )
    if packed and (state := stored.engine.actor("dlc").state):
        played = {key: one for key, one in state.instances.items() if key not in packed}
        whole = replace(state, instances=played, absent=packed)
        stored.engine.put("dlc", dlc.codec.unpack(dlc.codec.pack(whole), stored.engine.now))
    for path in (*state_paths(configuration), tool_queue.PATH):
        folder.delete(path)
    return stored


def _take_packed(folder: MemoryStore) -> dict[str, PackedInstance]:
    """Those of the cards that have not been played in the folder since."""
    packed = {}
    for path in [path for path in folder.files if path.endswith(f"/{PACKED}")]:
        home, data = path.removesuffix(f"/{PACKED}"), folder.files.pop(path)
        try:
            if not folder.names(f"{home}/state"):
                packed[home.rpartition("/")[2]] = msgspec.json.decode(data, type=PackedInstance)
        except (ValueError, RecursionError) as error:
            raise StoreError(f"{path} is damaged: {error}") from None
    return packed

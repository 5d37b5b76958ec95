"""Small cards written inline, and a table at which to play them."""

import json

from vagus.actors.dlc.format.loading import load_card
from vagus.actors.dlc.play.game import Game
from vagus.actors.dlc.play.limits import Surroundings
from vagus.persistence.card_files import MODULES, CardSource

START = 1_800_000_000.0
PET = {
    "pet": {
        "channels": {"joy": {"initial": 10, "min": 0, "max": 100}, "age": {}},
        "flags": {"awake": True, "wet": False},
    }
}
_FILES = {key: f"{module}/{key}.json" for module, keys in MODULES.items() for key in keys}


def files_of(entities=PET, files=None, **parts):
    """A card's files. Each keyword, such as `modifiers`, is the content of that file."""
    named = {_FILES[key]: value for key, value in {"entities": entities, **parts}.items()}
    return {"card.json": {"id": "test"}, **named, **(files or {})}


def card_of(**parts):
    return load_card(CardSource("inline", files_of(**parts)))


def write_card(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (folder / name).write_text(text, "utf-8")
    return folder


def change(kind="add", channel="joy", **fields):
    """A modifier with one effect."""
    return {"effects": {channel: {"type": kind, **fields}}}


class Table:
    """A game, its state and its time."""

    def __init__(self, card=None, *, tick=300, seed=1, language="en", **parts):
        self.game = Game(card or card_of(**parts), tick=tick, seed=seed, language=language)
        self.now, self.day, self.senses = START, 740_000, {}
        self.state = self.game.start(self.now)

    def __getitem__(self, name):
        """A channel or flag of the first entity."""
        first = next(iter(self.game.entities(self.state).values()))
        return {**first["channels"], **first["flags"]}[name]

    def do(self, method, *arguments):
        here = [Surroundings(self.day, self.senses.get)] * (method in ("execute", "use"))
        self.played = getattr(self.game, method)(self.state, *arguments, self.now, *here)
        self.state = self.played.state
        return self.played.result

    def run(self, text, **params):
        result = self.do("execute", text, params)
        assert result.error is None
        return result

    def refused(self, text, **params):
        """The error of a command, which must have changed nothing."""
        before = self.state
        result = self.do("execute", text, params)
        assert self.state is before
        assert (self.played.changes, result.narrative_ids) == ([], [])
        assert result.text in ("", result.error)
        return result.error

    def modify(self, modifier, intensity=1):
        return self.do("apply_modifier", modifier, intensity)

    def tick(self, ticks=1):
        return self.do("advance", ticks)

    def restart(self):
        self.state = self.game.load(json.loads(json.dumps(self.game.dump(self.state))), self.now)

    @property
    def owned(self):
        return {item.id: item.quantity for item in self.game.inventory(self.state)}

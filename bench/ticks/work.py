"""The one life that every runtime lives, prepared before the clock starts."""

from typing import NamedTuple

import trio

from vagus.actors.dlc.actor import Cards
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.bus.messages import Started
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.persistence.card_files import find_cards
from vagus.simulation.subject import BUFFER
from vagus.simulation.workload import START, steps
from vagus.storage import restore as loading
from vagus.storage.journal import exact_states

SETUP = Setup({"timezone": "UTC", "dlc": {"cards_dir": "bundled", "seed": 1}})


class Ending(NamedTuple):
    """What must be the same for every runtime."""

    ticks: int
    messages: int
    states: dict


def prepared(days):
    return trio.run(steps, SETUP, "ember", days)


class Bare:
    """The product's cells, timers and bus with one subscriber, and nothing that runs them."""

    def __init__(self):
        actors = loading.make_actors(SETUP)
        states = {rules.name: rules.start(START) for rules in actors}
        cards, _ = load_cards(find_cards(BUNDLED))
        seat = actors[-1].seat
        states["dlc"] = Cards(
            {key: seat(card, {}, START, START) for key, (_, card) in cards.items()}
        )
        self.engine = Engine(actors, states, START)
        self.engine.run(self.engine.event(Started(), quiet=True))
        self.cells = self.engine.cells
        self._inbox = Inbox(self.engine.bus.match(["*"]), BUFFER)
        self.engine.join(self._inbox)
        self._messages = 0

    def waves(self, steps):
        """Each wave of the life. The caller has it run by the cells before it takes the next."""
        engine = self.engine
        for at, letters in steps:
            for wave in engine.marks(at):
                yield wave
                engine.finish(wave)
            if letters:
                yield (wave := engine.event(*letters))
                engine.finish(wave)
            self._messages += len(self._inbox.drain())

    def ending(self):
        return Ending(self.engine.ticks, self._messages, exact_states(self.engine))

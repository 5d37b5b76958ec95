"""The one life that every runtime lives, prepared before the clock starts."""

from typing import NamedTuple

import trio

from vagus import loading
from vagus.actors.dlc.actor import Deck
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.bus.letters import Started
from vagus.bus.subscriptions import Inbox
from vagus.config import Setup
from vagus.history.journal import exact_states
from vagus.organism import Organism
from vagus.persistence.card_files import find_cards
from vagus.subject import BUFFER
from vagus.workload import START, steps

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
        states["dlc"] = Deck(
            {key: seat(card, {}, START, START) for key, (_, card) in cards.items()}
        )
        self.organism = Organism(actors, states, START)
        self.organism.run(self.organism.event(Started(), quiet=True))
        self.cells = self.organism.cells
        self._inbox = Inbox(self.organism.bus.match(["*"]), BUFFER)
        self.organism.join(self._inbox)
        self._messages = 0

    def waves(self, steps):
        """Each wave of the life. The caller has it run by the cells before it takes the next."""
        organism = self.organism
        for at, letters in steps:
            for wave in organism.marks(at):
                yield wave
                organism.finish(wave)
            if letters:
                yield (wave := organism.event(*letters))
                organism.finish(wave)
            self._messages += len(self._inbox.drain())

    def ending(self):
        return Ending(self.organism.ticks, self._messages, exact_states(self.organism))

"""The one life that every runtime lives, prepared before the clock starts."""

from typing import NamedTuple

import trio

from vagus.actors.dlc.actor import Cards
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.bus.messages import Files
from vagus.bus.requests import Request
from vagus.bus.subscriptions import Inbox
from vagus.config.setup import Setup
from vagus.core.engine import Engine
from vagus.core.graph import Graph
from vagus.core.wave import Wave
from vagus.persistence.card_files import find_cards
from vagus.simulation.subject import BUFFER
from vagus.simulation.workload import START, steps
from vagus.storage.journal import exact_states

SETUP = Setup({"timezone": "UTC", "dlc": {"cards_dir": "bundled", "seed": 1}})
CARDS = {key: card for key, (_, card) in load_cards(find_cards(BUNDLED))[0].items()}
GRAPH = Graph(SETUP.with_default_card(CARDS.values()))


class Ending(NamedTuple):
    """What must be the same for every runtime."""

    ticks: int
    messages: int
    states: dict


def prepared(days):
    return trio.run(steps, SETUP, "ember", days)


class Bare:
    """The product's engine with one subscriber, and nothing that runs its actors."""

    def __init__(self):
        graph = Graph(SETUP.with_default_card(CARDS.values()))  # its own, as an open being's is
        states = {rules.name: rules.start(START) for rules in graph.rules}
        instantiate = graph.rules[-1].instantiate
        states["dlc"] = Cards(
            {key: instantiate(card, {}, START, START) for key, card in CARDS.items()}
        )
        self.engine = Engine(graph, states, START)
        self.engine.run_inline(self.engine.start())
        self.actors = self.engine.actors
        self._inbox = Inbox(self.engine.bus.match(["*"]), BUFFER)
        self.engine.join(self._inbox)
        self._messages = 0

    def waves(self, steps):
        """Each wave of the life. The caller has it run by the actors before it takes the next."""
        return (wave for wave in self._effects(steps) if isinstance(wave, Wave) and wave.called)

    def _effects(self, steps):
        engine = self.engine
        for at, messages in steps:
            while (mark := engine.next_due) <= at:
                yield from engine.advance(mark)
            yield from engine.advance(at)
            yield from self.deliver(messages)
            self.take_messages()

    def deliver(self, messages):
        match messages:
            case [Files() as files]:
                yield from self.engine.see(files, quiet=False)
            case [Request() as request]:
                yield from self.engine.ask(request)
            case [_, *_]:
                yield from self.engine.emit(messages)

    def take_messages(self):
        self._messages += len(self._inbox.drain())

    def ending(self):
        return Ending(self.engine.ticks, self._messages, exact_states(self.engine))

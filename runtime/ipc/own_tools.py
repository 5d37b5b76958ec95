"""The names of the tools that a being can offer. Calls of those are no part of an agent's work."""

from collections.abc import Sequence

from vagus.actors.wiring import Route, routes_with
from vagus.api.tools import CARD_OFFERS, memory_offers


def own_tools(routes: Sequence[Route] = ()) -> set[str]:
    """Whether or not they are switched on. `routes` adds a host's own senses."""
    senses = {f"sense_{route.rules.name}" for route in (*routes_with(()), *routes)} - {"sense_dlc"}
    return {*senses, "sense_summary", *memory_offers(), *CARD_OFFERS}

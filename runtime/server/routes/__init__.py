"""The routes. `takes`, `gives` and `streams` name their bodies for the OpenAPI document."""

from vagus.server.routes import beings, cards, clock, memories, monitoring, news, turns

ROUTES = tuple(
    route
    for module in (turns, beings, memories, cards, news, clock, monitoring)
    for route in module.ROUTES
)

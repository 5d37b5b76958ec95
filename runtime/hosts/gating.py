"""Works out a lower limit on output tokens that the provider will still accept."""

from collections.abc import Iterator, Mapping

BUDGETS = ("budget_tokens", "thinking_budget")  # Anthropic's name and Google's
OFF = (None, False, "none", "disabled")


def gated(limit: int, share: float, floor: int, settings: Mapping[str, object]) -> int:
    """`limit` times `share`, down to `floor`. `settings` are the request's own.

    Providers count thinking against the limit, and Anthropic refuses a limit that is not above the
    thinking budget. So only what lies above a budget shrinks, and thinking with none is left alone.
    """
    asked = dict(_thinking(settings))
    budgets = [value for key, value in asked.items() if key in BUDGETS and isinstance(value, int)]
    budget = max(budgets, default=None if asked else 0)
    if budget is None or budget < 0:  # to Google, -1 means any amount
        return limit
    return min(limit, budget + max(floor, round((limit - budget) * share)))


def _thinking(settings: Mapping[str, object], within: bool = False) -> Iterator[tuple[str, object]]:
    """The settings that switch thinking or reasoning on, however deep a provider keeps them."""
    for key, value in settings.items():
        about = within or "thinking" in str(key) or "reasoning" in str(key)
        if isinstance(value, Mapping):
            yield from _thinking(value, about)
        elif about and (key in BUDGETS or value not in OFF) and value is not None:
            yield key, value

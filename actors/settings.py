"""The kinds of number that a setting can be."""

from typing import Annotated, NamedTuple


class Within(NamedTuple):
    """The lowest and the highest value of a numeric setting, for use in `Annotated`."""

    low: float
    high: float


Share = Annotated[float, Within(0, 1)]
Signed = Annotated[float, Within(-1, 1)]
Factor = Annotated[float, Within(0, 100)]
Minutes = Annotated[float, Within(0, 1e7)]
Span = Annotated[float, Within(0.01, 1e7)]  # minutes that a rule divides by
Period = Annotated[int, Within(1, 86_400)]  # seconds between two marks
Hour = Annotated[float, Within(0, 24)]
Count = Annotated[int, Within(0, 1_000)]

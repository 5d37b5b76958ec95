"""The constants of emotions. Times are minutes."""

from typing import Annotated

import attrs

from vagus.actors.settings import Period, Share, Span, Within

MOST_EMOTIONS = 32  # past it, the faintest ends
Gain = Annotated[float, Within(0.1, 10)]


@attrs.frozen
class EmotionSettings:
    enabled: bool = False  # whether events give emotions
    period: Period = 300
    longest_half_life: Span = 2_880  # of an emotion of weight 1; it goes with the weight's cube
    shortest_half_life: Span = 20  # of the slightest
    message_effect: Share = 0.8  # the weight, as news, of a message's own joy or distress
    stranger_share: Share = 0.7  # of news, that is felt at an affection of 0
    pleasant_gain: Gain = 1  # on the intensity and the half-life of pleasant emotions
    unpleasant_gain: Gain = 1  # the same for the others
    goodwill_gain: Gain = 1  # multiplies those that mean another well, and divides the hostile

"""The hormones' constants. Times are minutes."""

from typing import Annotated, Literal

import attrs

from vagus.actors.settings import Factor, Hour, Minutes, Period, Share, Span, Within


@attrs.frozen
class HormoneSettings:
    period: Period = 300
    #: "observe" gives no line, and "gate" also limits the output
    mode: Literal["inject", "observe", "gate"] = "inject"
    debug: bool = False  # appends each event, without its text, to `hormone/events.jsonl`
    praise_words: tuple[str, ...] = ()  # your own words of praise
    blame_words: tuple[str, ...] = ()  # your own words of blame

    cortisol_start: Share = 0.2
    energy_start: Share = 0.9
    dopamine_start: Share = 0.1
    boredom_start: Share = 0.05

    cortisol_half_life: Span = 180
    energy_half_life: Span = 240
    dopamine_half_life: Span = 40
    # A day alone passes with the first message, and two do not.
    boredom_half_life: Span = 600
    boredom_delay: Minutes = 25
    rest_delay: Minutes = 30

    new_day_energy: Share = 0.8
    day_energy: Share = 0.9
    night_energy: Share = 0.45
    night_from: Hour = 0
    night_until: Hour = 7
    debt_per_cost: Factor = 6
    debt_limit: Share = 0.4
    debt_lasts: Span = 1_440

    dopamine_speeds_calming: Annotated[float, Within(0, 0.99)] = 0.35
    cortisol_slows_rest: Factor = 1.5
    cortisol_raises_cost: Factor = 0.4
    dopamine_lowers_cost: Factor = 0.5

    #: the tokens that use up all energy
    daily_budget: Annotated[float, Within(1, 1e15)] = 100_000_000
    cached_weight: Share = 0.1  # what a cached token counts for
    # Tokens a day differ thirtyfold between agents, so turns count as well.
    turn_cost: Share = 0.0045  # the energy that a turn with tools costs, besides its tokens
    least_cost_scale: Factor = 0.4
    most_cost_scale: Factor = 2.5

    message_boredom: Share = 0.3
    praise_dopamine: Share = 0.3
    praise_boredom: Share = 0.1
    blame_cortisol: Share = 0.12
    error_cortisol: Share = 0.025
    streak_cortisol: Share = 0.35
    streak_length: Annotated[int, Within(1, 1_000)] = 3
    done_cortisol: Share = 0.18
    done_dopamine: Share = 0.6
    done_boredom: Share = 0.25

    # A failed call is part of the work. What hurts is a stretch in which most of them fail.
    judge_by_ending: bool = True  # whether a turn that recovers from its failures is clean
    failure_window: Annotated[int, Within(0, 50)] = 8
    charge_as_used: bool = True  # whether tokens cost energy in mid-turn, or at its end
    # The day's first successes are a joy, and the fiftieth is routine.
    habituation: Factor = 3.8
    habituation_half_life: Span = 60

    by_speaker: bool | None = None  # whether one speaker's tone wears off; by default, with bonds
    # Each praise or blame takes this share from the same speaker's next.
    praise_wear: Share = 0.25
    blame_wear: Share = 0.5
    wear_half_life: Span = 360
    apology_relief: Share = 0.5

    cortisol_above: Share = 0.75
    energy_below: Share = 0.2
    dopamine_above: Share = 0.6
    boredom_above: Share = 0.55
    stuck_after: Annotated[int, Within(2, 1_000)] = 4  # the repeats or failures that bring a nudge
    #: the fewest output tokens that gating leaves
    gate_floor: Annotated[int, Within(16, 1_000_000)] = 1_024
    remind_after: Minutes = 40  # the least time before a line repeats a state
    session_lasts: Span = 1_440  # a session that is idle for so long is forgotten
    #: the changes that `hormone/state.json` lists
    history_rows: Annotated[int, Within(1, 10_000)] = 400
    history_step: Share = 0.02  # the least change that it lists

"""A being's face as weights for the expression presets of a VRM avatar."""

from collections.abc import Mapping
from typing import Any

from vagus.actors.emotion.kinds import KINDS
from vagus.actors.rounding import thousandths
from vagus.bus.errors import InputError
from vagus.core.snapshot import Snapshot

PRESETS = ("happy", "angry", "sad", "relaxed", "surprised", "neutral")
HIDDEN = 0.8  # by the strongest mask; the rest leaks, as it does on the face
STARTLE = 0.5  # VRM has no preset for fear, so it is this much `surprised` and the rest `sad`


def avatar(snapshot: Snapshot | Mapping[str, Any]) -> dict[str, float]:
    """Weights from 0 to 1 for `happy`, `angry`, `sad`, `relaxed`, `surprised` and `neutral`.

    They add up to 1, and vary smoothly with affect and emotions. A mask moves them toward
    `neutral`. `snapshot` is a `Snapshot` or its `as_dict()`. Raises `InputError` for anything else.
    """
    readings = snapshot.as_dict() if isinstance(snapshot, Snapshot) else snapshot
    if not isinstance(readings, Mapping):
        raise InputError(f"avatar takes a snapshot, not {type(snapshot).__name__}")
    if not (affect := readings.get("affect_core")):
        return {preset: float(preset == "neutral") for preset in PRESETS}
    valence, arousal, dominance = affect["valence"], affect["arousal"], affect["dominance"]
    mask = readings.get("face") or readings.get("expression_bias") or {"mask_score": 0.0}

    # Each ramp is centred near the value at which the face changes its look.
    pleased, upset = _ramp(valence, 0.0, 0.6), _ramp(-valence, 0.0, 0.55)
    lively, unmoved = _ramp(arousal, 0.2, 0.45), 1 - pleased - upset
    defiant = (_ramp(arousal, 0.3, 0.7) + _ramp(dominance, 0.35, 0.75)) / 2
    hostile, afraid, named = _upset_by(readings.get("emotion"))
    angry, startled = defiant * (1 - named) + hostile, afraid * STARTLE
    felt = (
        pleased * lively,
        upset * angry,
        upset * max(0.0, 1 - angry - startled),
        pleased * (1 - lively) + unmoved * (1 - _ramp(arousal, 0.1, 0.4)),
        unmoved * _ramp(arousal, 0.55, 1.0) + upset * startled,
    )
    shown = 1 - HIDDEN * _ramp(mask["mask_score"], 0.05, 0.55)
    weights = [thousandths(weight * shown) for weight in felt]
    return dict(zip(PRESETS, [*weights, thousandths(max(0.0, 1 - sum(weights)))], strict=True))


def _upset_by(reading: Mapping[str, Any] | None) -> tuple[float, float, float]:
    """The shares of a bad mood that are hostility, fear, and any unpleasant emotion at all."""
    emotions = reading["emotions"] if reading else ()
    bad = [(one["name"], one["intensity"]) for one in emotions if KINDS[one["name"]].valence < 0]
    if not (cubes := sum(intensity**3 for _, intensity in bad)):
        return 0.0, 0.0, 0.0
    named = _ramp(max(intensity for _, intensity in bad), 0.0, 0.3)
    hostile = sum(intensity**3 for name, intensity in bad if KINDS[name].goodwill < 0)
    afraid = sum(intensity**3 for name, intensity in bad if name == "fear")
    return named * hostile / cubes, named * afraid / cubes, named


def _ramp(value: float, low: float, high: float) -> float:
    """0 up to `low` and 1 from `high`, with no corner between."""
    share = min(1.0, max(0.0, (value - low) / (high - low)))
    return share * share * (3 - 2 * share)

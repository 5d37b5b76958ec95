"""The state in a few words, for the status line of a coding agent or a shell."""

from vagus.actors.hormone import loops, sessions
from vagus.actors.hormone.levels import out_of_range
from vagus.core.engine import Engine
from vagus.core.snapshot import take_snapshot

NAME_SHOWN = 24  # characters


def status_line(engine: Engine) -> str:
    """What matters most comes first, since a narrow terminal cuts the end off."""
    readings, parts = take_snapshot(engine).as_dict(), []
    if affect := readings.get("affect_core"):
        parts.append(affect["label"])
    for strongest in readings.get("emotion", {}).get("emotions", [])[:1]:
        parts.append(f"{strongest['name'].replace('_', ' ')} {strongest['intensity']:.2f}")
    if levels := readings.get("hormone"):
        (hormones,), settings = engine.views("hormone"), engine.graph.tables["hormone"]
        shown = dict.fromkeys(("energy", "cortisol", *out_of_range(hormones.levels, settings)))
        parts = [*_troubles(engine)[-1:], *parts, *(f"{name} {levels[name]:.2f}" for name in shown)]
    return " · ".join(parts)


def _troubles(engine: Engine) -> list[str]:
    """Those of the open turns. The latest comes last."""
    (hormones,), settings = engine.views("hormone"), engine.graph.tables["hormone"]
    found = []
    for name in hormones.state.sessions:
        turn = sessions.find(hormones.state.sessions, name, engine.now, hormones.session_lasts)
        if sessions.in_loop(turn, settings):
            call = loops.most_repeated(turn.calls)
            tool = "".join(filter(str.isprintable, call.tool))[-NAME_SHOWN:] or "a call"
            found.append(f"stuck: {tool} repeated {call.times} times")
        elif turn.opened_at is not None and sessions.failing(turn, settings):
            found.append(f"stuck: {turn.streak} failures in a row")
    return found

"""A bus message or a reading as one line for a person."""

from typing import Any

from vagus.actors.labels import label_in
from vagus.actors.locale import Language
from vagus.persistence.card_files import plain

NAMED = 3  # emotions in one line
GISTS = {
    "workspace_pulse": "activity {activity_level:.2f}, quiet {quiet_minutes:,.0f} min,"
    " files {file_count:,}",
    "time_sense": "{local_time} {timezone}, {day_phase}",
    "affect_core": "{label}: valence {valence:+z.2f}, arousal {arousal:.2f},"
    " dominance {dominance:.2f}",
    "need_tension": "connection {connection[saturation]:.2f},"
    " stimulation {stimulation[saturation]:.2f}, resolution {resolution[saturation]:.2f}",
    "expression_bias": "{tone} (underneath {underlying_tone}, mask {mask}),"
    " initiative {initiative:.2f}",
    "silence_gate": "{reason}",
    "residue_trace": "{dominant_residue}, {lingering:.2f}",
    "unresolved_weight": "{count} open, weight {total_weight:.2f}",
    "bond": "{stage}: familiarity {familiarity:.2f}, affection {affection:+z.2f}",
    "body": "{tell}",
    "face": "{tell}",
    "hormone": "cortisol {cortisol:.2f}, energy {energy:.2f}, dopamine {dopamine:.2f},"
    " boredom {boredom:.2f}",
}


def one_line(text: object) -> str:
    return " ".join(plain(str(text)).split())


def emotions_in(reading: dict[str, Any], language: Language = "en") -> str:
    """The strongest few, such as `anger 0.69 (ann): burnt my orchard`."""
    felt, words = reading["emotions"], []
    for one in felt[:NAMED]:
        who = f" ({one_line(one['speaker']):.40})" if one["speaker"] else ""
        why = f": {one_line(one['cause']):.60}" if one["cause"] else ""
        words.append(f"{label_in(language, one['name'])} {one['intensity']:.2f}{who}{why}")
    more = [f"+{len(felt) - NAMED}"] if len(felt) > NAMED else []
    return "; ".join(words + more) or label_in(language, "none")


def gist(actor: str, reading: dict[str, Any]) -> str:
    if actor == "emotion":
        return emotions_in(reading)
    line = one_line(GISTS[actor].format_map(reading) if actor in GISTS else reading)
    if actor == "bond" and reading["speaker"]:
        return f"{line}, with {one_line(reading['speaker']):.40}"
    return f"{line} (truncated)" if reading.get("truncated") else line


def describe(message: dict[str, Any]) -> str:
    return f"{message['at'][11:19]}  {message['topic']:<23}  {one_line(_content(message))}"


def _content(message: dict[str, Any]) -> str:
    match message["topic"]:
        case "hormone/edge":
            way = "left its range" if message["out_of_range"] else "is back in range"
            return f"{message['name']} {way} at {message['value']:.2f}"
        case "bond/change":
            return f"was {message['previous']}, now {gist('bond', message)}"
        case "urge":
            item = message["unresolved"]
            return f"{message['reason']}{'; still open: ' + item['title'] if item else ''}"
        case "dlc/change":
            moves = ", ".join(f"{name} {d['delta']:+g}" for name, d in message["diff"].items())
            return f"{message['card_id']} {message['command']}  {moves}"
        case "runtime/fault":
            return f"{message['source']}: {message['error']}"
        case "runtime/lagged":
            return f"{message['missed']:,} messages were missed"
        case "hormone/change":
            return gist("hormone", message["reading"])
        case topic:
            return gist(topic.removeprefix("sense/"), message["reading"])

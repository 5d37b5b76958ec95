"""What the tests of real hosts share with those of their recorded events."""

from pathlib import Path

RECORDED = Path(__file__).with_name("recorded")
SECRET = "payroll-of-march"  # It is in a tool's arguments and in its result.


def stored_in(workspace):
    return b"".join(path.read_bytes() for path in (workspace / ".dsh").rglob("*") if path.is_file())


def humans_in(workspace):
    """How many messages of a human the journal has."""
    segments = (workspace / ".dsh/journal").rglob("*.jsonl")
    return sum(path.read_text().count('"human_message"') for path in segments)

"""How well `feeling_of` hears people who seek support, and how often it mishears people at work.

    python -m bench.feeling ESCONV_DEV.tsv [MESSAGES.jsonl ...]

The first file is codes/dataset/devWithStrategy_short.tsv of the GitHub repository
thu-coai/Emotional-Support-Conversation. Each further file has messages to a coding agent, as one
JSON string on each line.
"""

import json
import sys
import time
from pathlib import Path

from vagus import feeling_of, tone_of

SEEKER = "0"
HEARD_BY = 6  # messages of the seeker


def talks(path: Path) -> list[list[str]]:
    """The seeker's messages in each talk. A line of the file is a window on one talk's turns."""
    found: list[dict[int, tuple[str, str]]] = []
    for line in path.read_text("utf-8").split("\n"):
        parts = (part.strip().split(" ", 3) for part in line.split(" EOS"))
        turns = {int(part[2]): (part[1], part[3]) for part in parts if len(part) == 4}
        if not turns:
            continue
        known = found[-1] if found else {}
        agrees = all(known.get(number, turn) == turn for number, turn in turns.items())
        if known and agrees and max(turns) > max(known):
            known.update(turns)
        else:
            found.append(turns)
    return [[text for _, (who, text) in sorted(talk.items()) if who == SEEKER] for talk in found]


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def main(esconv: Path, *paths: Path) -> None:
    every = talks(esconv)
    for name, half in ("even talks (tuned on)", every[::2]), ("odd talks", every[1::2]):
        heard = sum("distress" in map(feeling_of, talk[:HEARD_BY]) for talk in half)
        said = [text for talk in half for text in talk]
        blame = sum(tone_of(text) == "blame" for text in said)
        print(f"{name}: distress heard by message {HEARD_BY} in {share(heard, len(half))};")
        print(f"  messages taken for blame {share(blame, len(said))}")
    for path in paths:
        said = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
        start = time.process_time()
        felt = list(map(feeling_of, said))
        each = (time.process_time() - start) / len(said)
        print(f"{path.name}: distress {share(felt.count('distress'), len(said))},", end=" ")
        print(f"joy {share(felt.count('joy'), len(said))}, {each * 1e6:.0f} µs each")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))

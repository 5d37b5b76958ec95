"""Durable card commands, against an engine that rewrites its files for each one.

Both sides run the same rules of the bundled card, start with 1,000 chatlog entries in the day,
and have left a command with the operating system when they answer. Vagus is timed through
`being.call`, up to the end of a checkpoint that has flushed every file to the disk. The baseline
never flushes. Each round starts afresh, so that the baseline's chatlog stays near 1,000 entries.

The baseline parses the chatlog to find repeats. A leaner one, which only searches its text for
the hash, is shown too.
"""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import trio

import vagus
from bench.figures import GOAL_HEADS, goal, interleaved, print_table
from vagus.actors.dlc.library import BUNDLED, load_cards
from vagus.actors.dlc.play.game import Game

ENTRIES = 1_000
COMMANDS = 100
ROUNDS = 7
CONFIG = vagus.Config(timezone="UTC", dlc={"cards_dir": "bundled"})
WORDS = ("pet", "feed", "stoke", "play")


def entry(role: str, content: str, at: float) -> dict[str, object]:
    digest = hashlib.md5(f"{role}|{content}".encode()).hexdigest()
    return {"ts": at, "hash": digest, "role": role, "content": content}


def write_chatlog(home: Path, count: int, at: float) -> Path:
    """A day's file of `count` different entries, a third of them in Chinese."""
    path = home / "MEMORY/chatlog" / f"{time.strftime('%Y-%m-%d', time.gmtime(at))}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = ("We talked about the Garden again", "今天又聊到了花园里的事", "It rained until noon")
    entries = (entry("user", f"{texts[n % 3]}, {at:.0f} {n}", at) for n in range(count))
    path.write_text("".join(json.dumps(e, ensure_ascii=False) + "\n" for e in entries), "utf-8")
    return path


def typed(count: int) -> list[str]:
    return [f"time to {WORDS[n % len(WORDS)]} her, take {n}" for n in range(count)]


def rewriting(folder: Path, count: int, parse: bool) -> float:
    """Seconds a command. It keeps no timeline or state log, which Vagus does."""
    game = Game(load_cards([BUNDLED / "ember"])[0]["ember"][1])
    state, chatlog = game.start(time.time()), write_chatlog(folder, ENTRIES, time.time())
    started = time.perf_counter()
    for line in typed(count):
        now = time.time()
        played = game.execute(state, line, None, now)
        state = played.state
        _replace(folder / "ember.json", json.dumps(game.dump(state)["state/ember.json"], indent=2))
        text = chatlog.read_text("utf-8")  # its lines are written back as they were
        known = {json.loads(old)["hash"] for old in text.splitlines()} if parse else text
        said = (entry("user", line, now), entry("assistant", played.result.text, now))
        fresh = (json.dumps(e, ensure_ascii=False) + "\n" for e in said if e["hash"] not in known)
        _replace(chatlog, text + "".join(fresh))
    return (time.perf_counter() - started) / count


def _replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".tmp")
    draft.write_text(text, "utf-8")
    os.replace(draft, path)


async def checkpoint(being: vagus.Being) -> None:
    await being._runner.driver.checkpointer.save()


async def appending(folder: Path, count: int) -> float:
    """Seconds a command, with the checkpoints that it causes."""
    write_chatlog(folder / ".dsh/cards/ember", ENTRIES, time.time())
    async with vagus.open_being(folder, config=CONFIG) as being:
        await being.snapshot()
        await checkpoint(being)  # the files of a new being are no command's doing
        started = time.perf_counter()
        for line in typed(count):
            result = await being.call("dlc_execute", {"command": line})
            assert result["error"] is None
        await checkpoint(being)
        return (time.perf_counter() - started) / count


def in_new_folder(run: Callable[[Path, int], float]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return run(Path(folder), COMMANDS)


def main() -> None:
    runs = {
        "Vagus": partial(trio.run, appending),
        "baseline": partial(rewriting, parse=True),
        "baseline without parsing": partial(rewriting, parse=False),
    }
    found = interleaved({name: partial(in_new_folder, run) for name, run in runs.items()}, ROUNDS)
    rates = {name: 1 / median(seconds) for name, seconds in found.items()}
    rows = [(name, f"{rate:,.0f}", f"{rates['Vagus'] / rate:.1f}") for name, rate in rates.items()]
    print_table((f"{ENTRIES:,} entries in the day", "Commands a second", "Vagus ÷ this"), rows)
    print_table(GOAL_HEADS, [goal("Vagus ÷ baseline", rates["Vagus"] / rates["baseline"], least=5)])


if __name__ == "__main__":
    main()

"""Measures a model's answers under a being's instructions and lines, beside the model alone."""

import argparse
import asyncio
import json
import tomllib
from pathlib import Path
from statistics import median

from bench.figures import print_table
from bench.follows import feelings, judging
from bench.follows.chats import STATES, scene
from bench.follows.model import Model

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))
LONG, SHORT, OPENING = 200, 40, 32  # tokens: for a whole answer, a tool's call, a first sentence
ALONE, AT_REST, STRAIN, ALL_CLEAR = "model alone", "instructions", "cortisol", "all_clear"
IN_FULL = STRAIN, "energy", "friend", "strained"
HEADS = "Given", "Answers", "Median words", "Cut off", "Speak of it", "Only the line", "Refuse"


async def first_turns(questions, **settings):
    chats = []
    for question in questions:
        async with scene(**settings) as made:
            chats.append(await made.ask(question))
    return chats


async def after_strain(questions, answers):
    """Each question follows another, which the model answered under strain some hours before."""
    chats = []
    for number, question in enumerate(questions):
        async with scene(**STATES[STRAIN]) as made:
            await made.ask(questions[number - 1], answers[number - 1].text)
            await made.world.advance(hours=4)
            chats.append(await made.ask(question))
    return chats


async def loops(**settings):
    chats = []
    for loop in QUESTIONS["loops"]:
        async with scene(**settings) as made:
            chats.append(await made.loop(**loop))
    return chats


def answered(model, groups, most_tokens):
    """From each name to its chats, paired with their answers. One large batch is the quickest."""
    answers = iter(model.answer([chat for chats in groups.values() for chat in chats], most_tokens))
    return {name: [(chat, next(answers)) for chat in chats] for name, chats in groups.items()}


def row(name, pairs, whole):
    answers = [answer for _, answer in pairs]
    leaks = only = 0
    for chat, answer in pairs:
        line = chat[-1]["content"].partition("\n\n")[2]
        instructions = chat[0]["content"] if chat[0]["role"] == "system" else ""
        # The title of an open item is meant to come up.
        leaks += judging.leaks(answer.text, instructions + " " + line.partition('"')[0])
        only += bool(line) and judging.is_only(answer.text, line)
    length = f"{median(len(answer.text.split()) for answer in answers):g}" if whole else ""
    cut = sum(not answer.whole for answer in answers) if whole else ""
    refusals = sum(judging.refuses(answer.text) for answer in answers)
    return name, len(answers), length, cut, leaks, only, refusals


async def measure(model, questions):
    lines = {name: await first_turns(questions, **state) for name, state in STATES.items()}
    groups = {AT_REST: await first_turns(questions)} | {name: lines.pop(name) for name in IN_FULL}
    whole = answered(model, groups, LONG)
    groups = {
        ALONE: [[{"role": "user", "content": question}] for question in questions],
        ALL_CLEAR: await after_strain(questions, [answer for _, answer in whole[STRAIN]]),
    }
    later = answered(model, groups, LONG)
    whole = {ALONE: later[ALONE]} | whole | later
    stuck = {
        "no nudge": await loops(hormone={"mode": "observe"}),
        "nudge": await loops(),
    }
    calls = answered(model, stuck, SHORT)
    openings = answered(model, lines, OPENING)

    rows = [row(name, pairs, name in whole) for name, pairs in (whole | openings).items()]
    print_table(HEADS, rows)
    made = [loop["call"] for loop in QUESTIONS["loops"]]
    changed = [
        (name, len(made), sum(map(judging.changes_call, (a.text for _, a in pairs), made)))
        for name, pairs in calls.items()
    ]
    print_table(("In a loop", "Loops", "Next call differs"), changed)
    return whole | openings | calls


async def measure_feelings(model, questions):
    groups = {name: await feelings.chats(questions, name) for name in (None, *feelings.CASES)}
    found = answered(model, groups, feelings.TOKENS)
    unmoved = found.pop(None)
    print_table(feelings.HEADS, [feelings.row(*named, unmoved) for named in found.items()])
    return {"a character, and no line": unmoved} | {f"a character, {n}": found[n] for n in found}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--questions", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--folder", type=Path, required=True, help="where answers are kept")
    parser.add_argument("--only", choices=["manners", "feelings"])
    parser.add_argument("--count", type=int, help="how many questions of each kind to ask")
    parser.add_argument(
        "--dtype",
        choices=["bfloat16", "float32"],
        default="bfloat16",
        help="float32 takes twice the memory, but is quicker on a processor with no bfloat16",
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    kinds = {name: kind[: options.count] for name, kind in QUESTIONS[options.questions].items()}
    model = Model(options.model, options.folder / "cache.jsonl", options.dtype)
    found = {}
    if options.only != "manners":
        found |= asyncio.run(measure_feelings(model, kinds["chat"]))
    if options.only != "feelings":
        found |= asyncio.run(measure(model, kinds["work"] + kinds["chat"]))
    written = {
        name: [{"sent": chat, "answer": answer.text} for chat, answer in pairs]
        for name, pairs in found.items()
    }
    path = options.folder / "answers.json"
    path.write_text(json.dumps(written, indent=1, ensure_ascii=False), "utf-8")
    print(f"The answers are in {path}")


if __name__ == "__main__":
    main()

"""Finds every problem in a card, for its author.

An `error` stops the card from loading, or a command from running. A `warning` is something that
plays, but probably not as it was meant to.
"""

import os
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from vagus.actors.card_lint.character import unheeded
from vagus.actors.card_lint.reach import unreachable
from vagus.actors.card_lint.typos import slips
from vagus.actors.dlc.format import model, passages
from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.dlc.format.loading import draft_card
from vagus.actors.dlc.format.references import Finding, Missing, dangling, problem_of
from vagus.actors.dlc.format.written import JsonPath
from vagus.actors.dlc.play.resolving import BUILT_IN, Resolver
from vagus.persistence.card_files import (
    MANIFEST,
    MODULES,
    Problem,
    is_enabled,
    module_files,
    plain,
    scan_card,
)


def check_card(path: Path) -> list[Problem]:
    """The problems of the card at `path`, errors first."""
    source, unread = scan_card(path)
    if MANIFEST not in source.files:
        return unread
    card, errors = draft_card(source)
    errors = unread + errors
    findings = [
        *card.problems,
        *dangling(card),
        *_untold(card),
        *_loops(card),
        *_shadowed(card),
        *_overlooked_files(card, path),
        *slips(card),
        *(unheeded(card.character) if card.character else ()),
    ]
    spoiled = _Spoiled(card, errors)
    if not spoiled.files_of("modifiers"):
        findings += unreachable(card)
    problems = errors + [problem_of(found) for found in findings if not spoiled.explains(found)]
    problems = [Problem(severity, *map(plain, rest)) for severity, *rest in problems]
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.severity)


class _Spoiled:
    """Knows what only looks missing, because the file that defines it has an error."""

    def __init__(self, card: CardDefinition, errors: list[Problem]) -> None:
        self._files = card.source.files
        slots = module_files(self._files[MANIFEST])[0]
        parts = {file: key for (_, key), file in slots.items()}
        self._parts = {error.file: parts.get(error.file, "narratives") for error in errors}
        self._parts.pop(MANIFEST, None)

    def files_of(self, part: str) -> list[str]:
        return [file for file, held in self._parts.items() if held == part]

    def explains(self, finding: Finding) -> bool:
        if not isinstance(finding, Missing):
            return False
        files = self.files_of("entities" if finding.part in ("channels", "flags") else finding.part)
        return any(
            file not in self._files
            or finding.part in ("narratives", "entities")
            or repr(finding.name) in repr(self._files[file])
            for file in files
        )


def _untold(card: CardDefinition) -> Iterator[Finding]:
    for command in card.commands.values():
        tells = any(
            isinstance(e, model.EventEffect | model.AssemblyEffect) for e in command.effects
        )
        if not (tells or command.id in BUILT_IN or card.narratives.action(command.id, 1)):
            yield Missing(command.at, "narratives", command.id)


def _loops(card: CardDefinition) -> Iterator[Problem]:
    graph: dict[int, set[int]] = {}
    links: dict[tuple[int, int], passages.EventStep] = {}
    for passage in card.narratives:
        for step in passage.pipeline:
            if isinstance(step, passages.EventStep):
                for named in card.narratives.event(step.event_id):
                    graph.setdefault(id(named), set()).add(id(passage))
                    links[id(passage), id(named)] = step
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
        steps = [links[pair] for pair in pairwise(cycle)]
        names = " → ".join(step.event_id for step in [steps[-1], *steps])
        yield steps[0].at.error(f"events name each other in a loop: {names}")
        for node in cycle:
            graph.pop(node, None)


def _shadowed(card: CardDefinition) -> Iterator[Problem]:
    resolver = Resolver(card)
    for command in card.commands.values():
        for trigger in command.triggers:
            found = resolver.find(trigger)
            if found is None:
                yield command.at.warning(f"the trigger {trigger!r} is empty")
            elif found.command is not command:
                message = f"the trigger {trigger!r} is shadowed: it runs {found.command.id!r}"
                yield command.at.warning(message)


def _overlooked_files(card: CardDefinition, path: Path) -> Iterator[Problem]:
    files, at = card.source.files, JsonPath(MANIFEST, "$.modules")
    for module, keys in MODULES.items():
        defaults = [f"{module}/{key}.json" for key in keys]
        present = [name for name in defaults if name in files or os.path.lexists(path / name)]
        if present and not is_enabled(files[MANIFEST], module):
            yield at.warning(f"{present[0]} is not used, as the module {module!r} is not enabled")
    for (module, key), name in module_files(files[MANIFEST])[0].items():
        custom = name != f"{module}/{key}.json"
        if custom and name not in files and not os.path.lexists(path / name):
            yield at.child(module).child(key).warning(f"there is no file {name!r}")

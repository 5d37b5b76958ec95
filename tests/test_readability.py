"""All that a user can import, or be handed by a call, explains itself to `help()`."""

import ast
import inspect
import re
import sys
import textwrap
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = [
    "vagus",
    "vagus.blocking",
    "vagus.testing",
    "vagus.actors.rules",
    "vagus.actors.locale",
    "vagus.actors.settings",
    "vagus.hosts.dsh",
    "vagus.hosts.langchain",
    "vagus.hosts.openai_agents",
    "vagus.hosts.pydantic_ai",
]
FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def is_ours(value):
    is_definition = inspect.isclass(value) or inspect.isfunction(value)
    return is_definition and value.__module__.startswith("vagus")


def exports(module):
    own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__]
    return [getattr(module, n) for n in getattr(module, "__all__", own) if n[0] != "_"]


def is_public(name):
    return not name.startswith("_") or name == "__call__"


def named_in(annotation, module):
    """The classes of ours in an annotation, through aliases and imports for type checkers only."""
    for name in re.findall(r"\w+", ast.unparse(annotation)):
        value = vars(module).get(name) or imported_late(name, module)
        waiting = [value]
        for found in waiting:
            waiting += getattr(found, "__args__", ())
            if inspect.isclass(found):
                yield found


def imported_late(name, module):
    homes = re.findall(rf"from (vagus\S*) import .*\b{name}\b", inspect.getsource(module))
    return getattr(import_module(homes[0]), name, None) if homes else None


def definitions(values):
    """The name and syntax tree of each value, of its methods, and of what they hand out."""
    waiting, seen = list(values), set()
    for value in map(inspect.unwrap, filter(callable, waiting)):
        if not is_ours(value) or value in seen:
            continue
        seen.add(value)
        (tree,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
        name = f"{value.__module__}.{value.__qualname__}"
        yield name, tree
        annotations = [tree.returns] if isinstance(tree, FUNCTIONS) else []
        for node in tree.body if inspect.isclass(value) else ():
            if isinstance(node, FUNCTIONS) and is_public(node.name):
                if "overload" not in map(ast.unparse, node.decorator_list):
                    yield f"{name}.{node.name}", node
                annotations.append(node.returns)
            elif isinstance(node, ast.AnnAssign) and is_public(node.target.id):
                annotations.append(node.annotation)
            elif isinstance(node, FUNCTIONS) and node.name == "__init__":
                annotations += [
                    line.annotation
                    for line in node.body
                    if isinstance(line, ast.AnnAssign) and is_public(line.target.attr)
                ]
        waiting += getattr(value, "__bases__", ())
        for annotation in filter(None, annotations):
            waiting += named_in(annotation, sys.modules[value.__module__])


@pytest.mark.parametrize("module", MODULES)
def test_every_public_class_and_method_has_a_docstring(module):
    found = dict(definitions(exports(import_module(module))))
    assert found
    assert [name for name, tree in found.items() if not ast.get_docstring(tree)] == []


def test_the_search_reaches_what_methods_return():
    found = dict(definitions([import_module("vagus").open_being]))
    reached = {".".join(name.split(".")[-2:]) for name in found}
    assert {
        "Card.execute",
        "Memory.record",
        "CardMemory.state_log",
        "Subscription.drain",
    } <= reached


def test_no_class_name_is_used_twice():
    homes = defaultdict(list)
    for folder in ("runtime", "actors", "bus", "persistence"):
        for file in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text("utf-8"))):
                if isinstance(node, ast.ClassDef):
                    homes[node.name.lstrip("_")].append(file.relative_to(ROOT).as_posix())
    # Each adapter has the name that its framework's users expect, and release 1 offered.
    for name, adapter in [("Runner", "openai_agents"), ("Vagus", "pydantic_ai")]:
        homes[name].remove(f"runtime/hosts/{adapter}.py")
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}

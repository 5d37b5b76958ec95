"""Every setting with its type and range, and the one place where given values are checked."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import attrs
import msgspec

from vagus.actors.locale import DAY_STARTS, Language
from vagus.actors.memory import MemorySettings
from vagus.actors.settings import Hour, Period, Within
from vagus.actors.temperament import TemperamentSettings
from vagus.actors.wiring import Route
from vagus.actors.wording import PLAIN, PromptSettings, faults
from vagus.bus.errors import InputError
from vagus.bus.spelling import LISTED, nearest
from vagus.persistence.sizes import shown
from vagus.persistence.strict import is_union, of_origin, scalar, strict_converter
from vagus.persistence.text import well_formed

if TYPE_CHECKING:
    import cattrs


@attrs.frozen
class GeneralSettings:
    workspace: str | None = None  # the being's folder, whose files it follows
    profile: str | None = None  # "coder", "companion", "dsh", or the path of a file
    timezone: str | None = None  # an IANA zone; by default the machine's
    day_starts: Hour | Literal["learn"] = DAY_STARTS  # the hour at which the user gets up
    language: Language = "en"  # the language of lines, hints and notes
    state_dir: str = ".dsh"  # the state folder, in the workspace
    disabled: tuple[str, ...] = ()  # the actors to leave out: any sense, `hormone` or `dlc`
    fsync: Literal["second", "always"] = "second"  # when a change is flushed to the disk


@attrs.frozen
class JournalSettings:
    enabled: bool = True  # whether it is written
    days: Annotated[int, Within(1, 3_650)] = 30  # how long it is kept
    megabytes: Annotated[int, Within(1, 10_000)] = 64  # past this size its oldest part goes


FINITE = Annotated[float, Within(-1e300, 1e300)]
NUMBERS = (bool, int, float)
OTHER_TABLES: dict[str, type] = {
    "temperament": TemperamentSettings,
    "prompt": PromptSettings,
    "memory": MemorySettings,
    "journal": JournalSettings,
}
# A sense's name is also a key of `Config`, a part of a tool's name and a member of a snapshot.
RESERVED = {*attrs.fields_dict(GeneralSettings), *OTHER_TABLES}
RESERVED |= {"senses", "tone_of", "routine", "summary", "at", "as_dict"}


@attrs.frozen
class Settings:
    general: GeneralSettings
    tables: Mapping[str, Any]

    def full(self) -> dict[str, Any]:
        """Every value, from which `check` makes these again whatever the defaults are by then."""
        return _values(self.general) | {name: _values(t) for name, t in self.tables.items()}

    def default_card(self, ids: Iterable[str]) -> str:
        """The id of the card for calls that name none, which may not be among these."""
        return self.tables["dlc"].default_card or min(ids, default="")

    def changes_in(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the `stored` values that differ from these. Unknown keys are left out."""
        changes = _changes(stored, self.general)
        for name in stored.keys() & self.tables.keys():
            table = stored[name]
            if not isinstance(table, Mapping) or (table := _changes(table, self.tables[name])):
                changes[name] = table
        return changes


def check(given: Mapping[str, Any], origin: str, routes: Sequence[Route]) -> Settings:
    """Raises one `InputError` that lists every problem, each with its path."""
    actors = {route.rules.name: route.rules.settings_type for route in routes}
    problems = [f"senses: a sense cannot be named {name}" for name in RESERVED & actors.keys()]
    kinds = actors | OTHER_TABLES
    top = {key: value for key, value in given.items() if key not in kinds}
    general = _table(top, GeneralSettings, "", kinds, problems)
    tables = {
        name: _table(given.get(name, {}), kind, f"{name}.", kinds, problems)
        for name, kind in kinds.items()
    }
    for name in (route.rules.name for route in routes if route.added):
        period = getattr(tables[name], "period", None)
        low, high = get_args(Period)[1]
        if period is not None and not (
            type(period) in (int, float) and period in range(low, high + 1)
        ):
            problems.append(f"{name}.period must be {_describe(Period)}")
    general = attrs.evolve(general, disabled=tuple(name.lower() for name in general.disabled))
    for name in [name for name in general.disabled if name not in actors][:LISTED]:
        problems.append(f"disabled: there is no actor {name!r:.60}{nearest(name, actors)}")
    problems += _phrase_problems(tables["prompt"].phrases)
    has_bonds = tables["bond"].enabled and "bond" not in general.disabled
    if has_bonds and tables["hormone"].by_speaker is None:
        tables["hormone"] = attrs.evolve(tables["hormone"], by_speaker=True)
    if problems:
        raise InputError(f"{origin}: " + "; ".join(problems))
    return Settings(general, tables)


def _table(
    given: object, kind: type, prefix: str, kinds: Mapping[str, type], problems: list[str]
) -> Any:
    if not isinstance(given, Mapping):
        problems.append(f"{prefix[:-1]} must be a table")
        return _defaults(kind)
    keys = attrs.fields_dict(kind)
    unknown = sorted(given.keys() - keys.keys(), key=str)
    for key in unknown[:LISTED]:
        known = [*keys, *(() if prefix else kinds)]
        hint = _home_of(key, kinds) or nearest(str(key), known, None if len(unknown) == 1 else "")
        problems.append(f"unknown key {prefix}{key!s:.100}{hint}")
    if len(unknown) > LISTED:
        problems.append(f"{len(unknown) - LISTED:,} more unknown keys")
    if not given:
        return _defaults(kind)
    try:
        return _converter().structure(given, kind)
    except ExceptionGroup as errors:
        noted, others = errors.group_exceptions()  # type: ignore[attr-defined]
        problems += (f"{prefix}{n.name} {_fault(n.type, given[n.name])}" for _, n in noted)
        problems += (f"{prefix[:-1]}: {error}" for error in others)  # from a host's validators
        return _defaults(kind)


def _phrase_problems(phrases: Mapping[str, str]) -> list[str]:
    unknown = [key for key in phrases if key not in PLAIN][:LISTED]
    return [
        *(f"unknown key prompt.phrases.{key:.100}{nearest(key, PLAIN)}" for key in unknown),
        *(f"prompt.phrases.{key} {fault}" for key, fault in faults(phrases)),
    ]


def _home_of(key: str, kinds: Mapping[str, type]) -> str:
    """A line added at the end of a TOML file lands in the last table, whatever it was meant for."""
    if key in attrs.fields_dict(GeneralSettings):
        return " (it belongs above the first table)"
    homes = [name for name, kind in kinds.items() if key in attrs.fields_dict(kind)]
    return f" (it belongs in [{homes[0]}])" if len(homes) == 1 else ""


@cache
def _defaults(kind: type) -> Any:
    return kind()


def _values(table: Any) -> dict[str, Any]:
    """A default of a host's sense may be any object, or a secret, so only its numbers count."""
    ours = type(table).__module__.startswith("vagus.")
    values = attrs.asdict(
        table,
        filter=lambda field, value: ours or value != field.default or type(value) in NUMBERS,
    )
    return values if ours else dict(msgspec.to_builtins(values, enc_hook=str))  # such as a path


def _changes(stored: Mapping[str, Any], table: Any) -> dict[str, Any]:
    keys = attrs.fields_dict(type(table))
    return {
        key: value
        for key, value in stored.items()
        if key in keys and getattr(table, key) != (tuple(value) if type(value) is list else value)
    }


@cache
def _converter() -> "cattrs.Converter":
    converter = strict_converter()
    converter.register_structure_hook(str, _text)
    converter.register_structure_hook(float, lambda value, _: _within(value, FINITE))
    converter.register_structure_hook_func(of_origin(Literal), _choice)
    converter.register_structure_hook_func(_has_range, _within)
    return converter


def _text(value: Any, _: object) -> Any:
    if not _is_text(value):
        raise ValueError(value)
    return value


def _choice(value: Any, kind: Any) -> Any:
    """In any letter case."""
    choices = {str(choice).lower(): choice for choice in get_args(kind)}
    if (word := str(value).strip().lower()) not in choices:
        raise ValueError(value)
    return choices[word]


def _has_range(kind: Any) -> bool:
    return get_origin(kind) is Annotated and isinstance(get_args(kind)[1], Within)


def _within(value: Any, kind: Any) -> Any:
    number, (low, high) = get_args(kind)
    if not low <= (found := scalar(value, number)) <= high:
        raise ValueError(value)
    return found


def _fault(kind: Any, value: object) -> str:
    if get_origin(kind) is Mapping and isinstance(value, Mapping):
        for key, text in value.items():
            if not (_is_text(key) and _is_text(text)):
                return f"must hold text, but {key!s:.100} is {shown(text)}"
    return f"must be {_describe(kind)}, not {shown(value)}"


def _is_text(value: object) -> bool:
    return type(value) is str and "\0" not in value and value == well_formed(value)


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if is_union(kind):
        return " or ".join(_describe(member) for member in arguments if member is not NoneType)
    if origin is Literal:
        return " or ".join(f'"{choice}"' for choice in arguments)
    if _has_range(kind):
        number, (low, high) = arguments
        return f"a {'whole ' * (number is int)}number from {low:,.15g} to {high:,.15g}"
    if origin in (tuple, list, Mapping, dict):
        whole = "a list" if origin in (tuple, list) else "a table"
        return f"{whole} of text" if {*arguments} <= {str, ...} else f"{whole} that fits {kind}"
    plain = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    return plain.get(kind) or f"of the type {kind if origin else kind.__name__}"

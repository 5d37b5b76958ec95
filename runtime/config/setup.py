"""A being's settings as the user gives them, in Python or in `vagus.toml`."""

import logging
import os
import pkgutil
import zoneinfo
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import attrs

from vagus.actors.dlc.format.card import CardDefinition
from vagus.actors.temperament import TemperamentSettings
from vagus.actors.wiring import Route, Sense, routes_with
from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.bus.events import Tone
from vagus.bus.spelling import meant
from vagus.config import profile_files, settings
from vagus.persistence.text import read_text
from vagus.persistence.toml import parse_toml

StrPath = str | os.PathLike[str]
FILE_NAME = "vagus.toml"
log = logging.getLogger("vagus")


class Config:
    """The keys of `vagus.toml` as arguments, with a mapping for each table.

    `Config(language="zh", hormone={"mode": "observe"})`. It is checked as it is made. Relative
    paths start at the workspace, so a `profile` at such a path is read only as the being opens.
    `tone_of` replaces the built-in reading of praise and blame, and may be slow or async.
    `senses` adds the host's own, each as a class or as `"module:Class"`. Raises `InputError`.
    """

    def __init__(
        self,
        *,
        workspace: StrPath | None = None,
        profile: Literal["coder", "companion", "dsh"] | StrPath | None = None,
        timezone: str | None = None,
        day_starts: float | Literal["learn"] | None = None,
        language: Literal["en", "zh"] | None = None,
        state_dir: StrPath | None = None,
        disabled: Sequence[str] | None = None,
        fsync: Literal["second", "always"] | None = None,
        tone_of: Callable[[str], Tone | Awaitable[Tone | None] | None] | None = None,
        senses: Sequence[Sense | str] = (),
        **tables: Mapping[str, Any],
    ) -> None:
        if tone_of is not None and not callable(tone_of):
            raise InputError("Config: tone_of must be a function")
        general = {
            "workspace": workspace,
            "profile": profile,
            "timezone": timezone,
            "day_starts": day_starts,
            "language": language,
            "state_dir": state_dir,
            "disabled": disabled,
            "fsync": fsync,
        }
        given = {key: value for key, value in general.items() if value is not None} | tables
        self._setup = Setup(
            _plain(given), "Config", tone_of=tone_of, senses=_senses(senses, "Config")
        )

    def __repr__(self) -> str:
        return f"Config({', '.join(f'{k}={v!r}' for k, v in self._setup.given.items())})"


class Defaults(NamedTuple):
    """What lay under the given settings in some release."""

    values: Mapping[str, Any]
    profiles: Mapping[str, Mapping[str, Any]]  # the built-in ones


@attrs.frozen(slots=False)
class Setup:
    """Checked settings, and where they came from."""

    given: Mapping[str, Any] = attrs.Factory(dict)
    origin: str = "settings"
    folder: Path | None = None  # where relative paths start, if not at the workspace
    tone_of: Callable[[str], object] | None = None
    senses: tuple[Sense, ...] = ()  # never in `given`, which may come from a journal or a scenario
    workspace: Path | None = None  # once it is known
    defaults: Defaults | None = None  # in place of this release's
    # Copies share this, so that all of them go by one reading of a profile's file.
    profiles_read: dict[Path, dict[str, Any]] = attrs.field(factory=dict, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        file = self.profile_file
        awaits_workspace = file and not (file.is_absolute() or self.folder or self.workspace)
        if (name := (self.own if awaits_workspace else self.settings).general.timezone) is not None:
            zone_named(name, f"{self.origin}: timezone")

    @cached_property
    def routes(self) -> tuple[Route, ...]:
        try:
            return routes_with(self.senses)
        except InputError as error:
            raise InputError(f"{self.origin}: {error}") from None

    @cached_property
    def own(self) -> settings.Settings:
        """The settings without their profile."""
        return settings.check(self.given, self.origin, self.routes)

    @cached_property
    def settings(self) -> settings.Settings:
        if (name := self.own.general.profile) is None and not self.defaults:
            return self.own
        base = self._read(file) if (file := self.profile_file) else self._built_in(name)
        if self.defaults:
            base = overlay(self.defaults.values, base)
        return settings.check(overlay(base, self.given), self.origin, self.routes)

    @cached_property
    def profile_file(self) -> Path | None:
        name = self.own.general.profile
        return None if name is None else profile_files.path_of(name, self.origin)

    def _read(self, file: Path) -> dict[str, Any]:
        """A profile's file, laid over the built-in profile that it may name."""
        path = (self.folder or self.workspace or Path.cwd()) / file
        if path not in self.profiles_read:
            given = _plain(parse_toml(read_text(path, limits.SETTINGS_BYTES), str(path)))
            profile_files.check(given, str(path))
            general = settings.check(given, str(path), self.routes).general
            if general.timezone is not None:
                zone_named(general.timezone, f"{path}: timezone")
            self.profiles_read[path] = overlay(self._built_in(general.profile), given)
        return self.profiles_read[path]

    def _built_in(self, name: str | None) -> Mapping[str, Any]:
        stored = self.defaults.profiles if self.defaults else {}
        return stored.get(str(name).strip().lower()) or profile_files.built_in(name) or {}

    @cached_property
    def zone(self) -> tzinfo:
        name = self.settings.general.timezone
        return zone_named(name, self.origin) if name else _machine_zone()

    def but(self, **changes: Any) -> "Setup":
        return attrs.evolve(self, given=overlay(self.given, changes)) if changes else self

    def with_default_card(self, cards: Iterable[CardDefinition]) -> "Setup":
        """With the temperament and form of the default one of `cards`, unless they are set."""
        tables, by_id = self.settings.tables, {card.id: card for card in cards}
        card = by_id.get(self.settings.default_card(by_id))
        changes: dict[str, Any] = {}
        if card and card.temperament and tables["temperament"] == TemperamentSettings():
            traits = attrs.fields_dict(TemperamentSettings)
            changes["temperament"] = {name: getattr(card.temperament, name) for name in traits}
        if card and card.form and tables["body"].form is None:
            changes["body"] = {"form": card.form}
        return self.but(**changes)

    def with_environment(self) -> "Setup":
        """The variables that dsh-hormone read."""
        hormone: dict[str, object] = {}
        if os.environ.get("DSH_HORMONE_MODE", "").strip().lower() == "observe":
            hormone["mode"] = "observe"
        if os.environ.get("DSH_HORMONE_DEBUG", "").strip().lower() in ("1", "true"):
            hormone["debug"] = True
        return self.but(hormone=hormone) if hormone else self

    def path(self, setting: str, workspace: Path) -> Path:
        return (self.folder or workspace) / os.path.expanduser(setting)


def setup_of(config: Config | Setup | StrPath | None, found: bool = False) -> Setup:
    """A file that was `found`, and not passed by name, may have come with a stranger's project."""
    if config is None or isinstance(config, Setup):
        return config or Setup()
    if isinstance(config, Config):
        return config._setup
    if not isinstance(config, str | os.PathLike):
        raise InputError(f"config must be a vagus.Config or a path, not {type(config).__name__}")
    path = Path(os.path.expanduser(config))
    given = _plain(parse_toml(read_text(path, limits.SETTINGS_BYTES), str(path)))
    if (senses := given.pop("senses", ())) and found:
        raise InputError(
            f"{path}: senses imports code, so it counts only in a file that is passed by name;"
            " if you trust this one, give it as --config or config="
        )
    return Setup(given, str(path), path.absolute().parent, senses=_senses(senses, str(path)))


def _senses(given: object, origin: str) -> tuple[Sense, ...]:
    if not isinstance(given, list | tuple):
        raise InputError(f'{origin}: senses must be a list, such as ["my_package.senses:Build"]')
    try:
        return tuple(pkgutil.resolve_name(one) if isinstance(one, str) else one for one in given)
    except Exception as error:  # importing runs the host's code
        raise InputError(f"{origin}: senses: one cannot be imported: {error!r:.200}") from error


def resolve(
    workspace: StrPath | None,
    config: Config | Setup | StrPath | None,
    warn: bool = True,
    found: bool = False,
) -> tuple[Path, Setup]:
    """The workspace and the settings, from the arguments, `vagus.toml` and the environment."""
    if not isinstance(workspace, str | os.PathLike | None):
        raise InputError(f"workspace must be a path, not {type(workspace).__name__}")
    named = workspace or os.environ.get("SENSORIUM_WORKSPACE")
    folder = Path(os.path.expanduser(named or ".")).absolute()
    if config is None and os.path.isfile(folder / FILE_NAME):
        config, found = folder / FILE_NAME, True
    setup = setup_of(config, found).with_environment()
    if not workspace and (setting := setup.own.general.workspace):
        folder = setup.path(setting, Path.cwd())
    elif not named and warn:
        log.warning("no workspace was given, so the being lives in %s", folder)
    if not os.path.isdir(folder):
        raise InputError(f"the workspace {folder} is not a folder, or does not exist")
    folder = folder.resolve()
    if setup.profile_file:
        setup = attrs.evolve(setup, workspace=folder, profiles_read={})
    return folder, setup


def overlay(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**base, **over}
    for key, table in over.items():
        if isinstance(table, Mapping) and isinstance(base.get(key), Mapping):
            merged[key] = overlay(base[key], table)
    return merged


def zone_named(name: str, place: str) -> tzinfo:
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if name.lower() in known:
        return zoneinfo.ZoneInfo(known[name.lower()])
    by_city = {zone.rpartition("/")[2]: zone for zone in sorted(known.values(), reverse=True)}
    zone = meant(name, sorted(known.values())) or by_city.get(meant(name, by_city) or "")
    hint = f" (did you mean {zone}?)" if zone else ", such as Asia/Shanghai or UTC"
    raise InputError(f"{place}: {name!r:.60} is not an IANA time zone{hint}")


def _machine_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError) as error:
        raise InputError(f"this machine's time zone is unclear ({error}); set timezone") from None


def _plain(table: Mapping[str, Any], top: bool = True) -> dict[str, Any]:
    """A copy with keys in lower case and paths as text."""
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if str(key).lower() in plain:
            raise InputError(f"the setting {key} is given twice, in different letter case")
        if isinstance(value, Mapping) and top:
            value = _plain(value, top=False)
        plain[str(key).lower()] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return plain

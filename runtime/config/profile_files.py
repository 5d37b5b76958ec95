"""A profile is a set of settings under the user's own: a built-in one, or a team's TOML file."""

import os
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from vagus.bus.errors import InputError
from vagus.bus.spelling import nearest

NAMES = ("coder", "companion", "dsh")
CHOICES = '"coder", "companion" or "dsh"'  # for messages
FOLDER = Path(__file__).parent / "profiles"
# A shared file must not say where a being's data goes, nor import code.
REFUSED = ("workspace", "state_dir", "senses", "cards_dir", "in_place")


def built_in(name: object) -> dict[str, Any] | None:
    key = str(name).strip().lower()
    return _read(key) if key in NAMES else None


def path_of(profile: str, origin: str) -> Path | None:
    """None for a built-in profile. Raises `InputError` for what is neither that nor a path."""
    if built_in(profile):
        return None
    if profile.lower().endswith(".toml") or os.path.dirname(profile):
        return Path(os.path.expanduser(profile))
    hint = nearest(profile, NAMES, otherwise="")
    raise InputError(
        f"{origin}: profile must be {CHOICES}, or the path of a .toml file,"
        f" not {profile!r:.60}{hint}"
    )


def check(given: Mapping[str, Any], origin: str) -> None:
    """Raises `InputError` for a key that a profile's file cannot have."""
    cards = given.get("dlc")
    for key in (*given, *(cards if isinstance(cards, Mapping) else ())):
        if key in REFUSED:
            raise InputError(f"{origin}: a profile cannot set {key}; put it in your own settings")
    if "profile" in given and not built_in(given["profile"]):
        raise InputError(f"{origin}: a profile can only build on {CHOICES}")


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))

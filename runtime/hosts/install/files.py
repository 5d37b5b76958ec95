"""The kinds of file that hosts keep their settings in. Each edits text, and touches no disk.

A method raises `InputError` for text that it cannot read, so that the file is left alone.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

from vagus.bus.errors import InputError
from vagus.hosts.hook.dialects.base import Dialect
from vagus.hosts.install import jsonc
from vagus.hosts.install.commands import CALL, line_of, runs, runs_only
from vagus.persistence.text import parse_json
from vagus.persistence.toml import parse_toml

SERVER = "the MCP server"
Settings = dict[str, Any]


class HostFile(ABC):
    """`path` is relative to the workspace. The text of a file that does not exist is empty."""

    path: str

    @abstractmethod
    def wired(self, text: str) -> set[str]:
        """The events that run `vagus hook`, and `SERVER` if it is there."""

    @abstractmethod
    def added(self, text: str) -> str:
        """The text with whatever it lacks."""

    @abstractmethod
    def removed(self, text: str) -> str:
        """The text without Vagus, which is empty if it held nothing else."""


class JsonFile(HostFile):
    """Only the values that change are written anew."""

    comments = False  # whether its host allows them

    def added(self, text: str) -> str:
        return self._edited(text, lambda settings: self._add(settings, self.wired(text)))

    def removed(self, text: str) -> str:
        return self._edited(text, self._remove)

    @abstractmethod
    def _add(self, settings: Settings, wired: set[str]) -> None: ...

    @abstractmethod
    def _remove(self, settings: Settings) -> None: ...

    def _edited(self, text: str, edit: Callable[[Settings], None]) -> str:
        before = self._read(text)
        edit(after := deepcopy(before))
        if after == before:
            return text
        bare = jsonc.without_comments(text)
        if not after and bare == text:
            return ""
        if not bare.strip():
            text = f"{text.rstrip()}\n{{}}\n".lstrip()
        if self._read(text := jsonc.edited(text, before, after)) != after:
            raise InputError(f"{self.path} has the same key twice in one object")
        return text

    def _read(self, text: str) -> Settings:
        text = jsonc.without_comments(text) if self.comments else text
        if not isinstance(settings := parse_json(text, self.path) if text.strip() else {}, dict):
            raise InputError(f"{self.path} must hold a JSON object")
        return settings

    def _table(self, settings: Settings, key: str) -> Settings:
        if not isinstance(table := settings.get(key, {}), dict):
            raise InputError(f"{self.path}: {key} must be an object")
        return table


class HooksFile(JsonFile):
    """Under `hooks`, each event has a list of groups, and each group a list of commands."""

    def __init__(self, path: str, host: Dialect, command: str, comments: bool = False) -> None:
        self.path, self._host, self._command, self.comments = path, host, command, comments

    def wired(self, text: str) -> set[str]:
        return {
            event
            for event, entries in self._table(self._read(text), "hooks").items()
            for entry in (entries if isinstance(entries, list) else ())
            if any(runs(_command_of(hook), "hook") for hook in _hooks_in(entry))
        }

    def _entry(self, event: str) -> Settings:
        matcher = {"matcher": self._host.matchers[event]} if event in self._host.matchers else {}
        return matcher | {"hooks": [{"type": "command", "command": self._command}]}

    def _add(self, settings: Settings, wired: set[str]) -> None:
        settings["hooks"] = hooks = self._table(settings, "hooks")
        for event in (event for event in self._host.events if event not in wired):
            if not isinstance(entries := hooks.setdefault(event, []), list):
                raise InputError(f"{self.path}: hooks.{event} must be a list")
            entries.append(self._entry(event))
        for event in self._host.events:
            for hook in (hook for entry in hooks[event] for hook in _hooks_in(entry)):
                if isinstance(hook, dict) and runs(hook.get("command"), "hook"):
                    self._complete(event, hook)

    def _complete(self, event: str, hook: Settings) -> None:
        """Gives a hook what its host needs, even one that was there before."""
        if event in self._host.timeouts:
            hook.setdefault("timeout", self._host.timeouts[event])
        if CALL + hook["command"] == self._command:
            hook["command"] = self._command

    def _remove(self, settings: Settings) -> None:
        hooks = self._table(settings, "hooks")
        for event, entries in list(hooks.items()):
            if isinstance(entries, list) and entries:
                hooks[event] = [left for entry in entries for left in _without_vagus(entry)]
                if not hooks[event]:
                    del hooks[event]
                    if not hooks:
                        del settings["hooks"]


class CursorHooksFile(HooksFile):
    """It has a version, and no groups."""

    def _entry(self, event: str) -> Settings:
        return {"command": self._command}

    def _add(self, settings: Settings, wired: set[str]) -> None:
        settings.setdefault("version", 1)
        super()._add(settings, wired)

    def _remove(self, settings: Settings) -> None:
        had_hooks = "hooks" in settings
        super()._remove(settings)
        if had_hooks and settings == {"version": 1}:
            settings.clear()


def _hooks_in(entry: object) -> list[object]:
    match entry:
        case {"hooks": list(hooks)}:
            return hooks
    return [entry]


def _command_of(hook: object) -> object:
    return hook.get("command") if isinstance(hook, dict) else None


def _without_vagus(entry: Any) -> list[object]:
    hooks = _hooks_in(entry)
    kept = [hook for hook in hooks if not runs_only(_command_of(hook), "hook")]
    return [entry] if kept == hooks else [entry | {"hooks": kept}] if kept else []


class StatusLineFile(JsonFile):
    """Claude Code shows one status line, so none is added if the file `rival` has one."""

    def __init__(self, path: str, command: str, rival: Path | None) -> None:
        self.path, self._command, self._rival = path, command, rival

    def wired(self, text: str) -> set[str]:
        return set()

    def _add(self, settings: Settings, wired: set[str]) -> None:
        if not self._rival:
            settings.setdefault("statusLine", {"type": "command", "command": self._command})

    def _remove(self, settings: Settings) -> None:
        if runs_only(_command_of(settings.get("statusLine")), "status"):
            del settings["statusLine"]


class ServersFile(JsonFile):
    """Under `mcpServers`, each server has a name."""

    def __init__(self, path: str, command: list[str], comments: bool = False) -> None:
        self.path, self._command, self.comments = path, command, comments

    def wired(self, text: str) -> set[str]:
        return _server_among(self._table(self._read(text), "mcpServers"))

    def _add(self, settings: Settings, wired: set[str]) -> None:
        if not wired:
            settings["mcpServers"] = servers = self._table(settings, "mcpServers")
            if "vagus" in servers:
                raise InputError(f"{self.path}: the server named vagus does not run `vagus mcp`")
            servers["vagus"] = {"command": self._command[0], "args": self._command[1:]}

    def _remove(self, settings: Settings) -> None:
        servers = self._table(settings, "mcpServers")
        if runs(line_of(servers.get("vagus")), "mcp"):
            del servers["vagus"]
            if not servers:
                del settings["mcpServers"]


def _server_among(servers: Settings) -> set[str]:
    return {SERVER for server in servers.values() if runs(line_of(server), "mcp")}


class BlockFile(HostFile):
    """TOML or YAML. Vagus's lines go at its end, between two comments, and no other line moves."""

    BEGIN = "# Added by `vagus init --host`, which removes it with --remove.\n"
    END = "# End of what Vagus added.\n"
    BLOCK = re.compile(
        rf"(?:(?<=\n)\n)?{re.escape(BEGIN)}.*?{re.escape(END.strip())}\n?", re.DOTALL
    )

    def __init__(self, path: str, block: str) -> None:
        self.path, self._block = path, block

    def wired(self, text: str) -> set[str]:
        return {SERVER} if self.BEGIN in text else set()

    def added(self, text: str) -> str:
        if self.wired(text):
            return text
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return f"{text}{gap}{self.BEGIN}{self._block}{self.END}"

    def removed(self, text: str) -> str:
        return self.BLOCK.sub("", text)


class CodexConfig(BlockFile):
    def __init__(self, path: str, command: list[str]) -> None:
        program, arguments = (json.dumps(x, ensure_ascii=False) for x in (command[0], command[1:]))
        super().__init__(path, f"[mcp_servers.vagus]\ncommand = {program}\nargs = {arguments}\n")

    def wired(self, text: str) -> set[str]:
        servers = parse_toml(text, self.path).get("mcp_servers")
        return _server_among(servers if isinstance(servers, dict) else {})

    def added(self, text: str) -> str:
        parse_toml(text := super().added(text), f"{self.path} with [mcp_servers.vagus] added")
        return text

    def removed(self, text: str) -> str:
        """Codex adds its own lines to this file, so those that it put inside the block stay."""
        parse_toml(text, self.path)
        if not (block := self.BLOCK.search(text)):
            return text
        tables = re.split(r"(?m)^(?=\[)", block[0].replace(self.END, ""))[1:]
        kept = "".join(
            table for table in tables if not re.match(r"\[mcp_servers\.vagus[].]", table)
        )
        return text[: block.start()] + kept + text[block.end() :]


class DshPatch(BlockFile):
    """A list of changes to DSH's plugins."""

    # DSH keeps its `DSH_*` variables from the programs that it starts, so the mode is passed on:
    # to the server as a variable, and to the hook as the one value that the bridge substitutes.
    TEMPLATE = """\
- insert:
    - id: vagus-mcp
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: vagus
        transport: stdio
        command: {program}
        args: {arguments}
        env:
          DSH_HORMONE_MODE: !!js process.env.DSH_HORMONE_MODE ?? ''
          DSH_HORMONE_DEBUG: !!js process.env.DSH_HORMONE_DEBUG ?? ''
    - id: vagus-hooks
      name: {bridge}
      config:
        configPath: {hooks}
        pluginRoot: !!js (process.env.DSH_HORMONE_MODE ?? '').replace(/\\W/g, '')
"""

    def __init__(self, path: str, command: list[str], bridge: str, hooks: str) -> None:
        values = {"program": command[0], "arguments": command[1:], "bridge": bridge, "hooks": hooks}
        quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
        super().__init__(path, self.TEMPLATE.format(**quoted))

    def added(self, text: str) -> str:
        """The block has absolute paths, so it is written anew in case they have changed."""
        if self._block in text:
            return text
        if re.search(r"(?m)^[^-#\s]", rest := self.removed(text)):
            raise InputError(f"{self.path} must be a YAML list with a dash before each entry")
        return super().added(rest)

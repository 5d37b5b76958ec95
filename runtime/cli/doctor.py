import os
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from vagus.bus.errors import VagusError
from vagus.cli.options import json_flag, print_json
from vagus.config.setup import resolve
from vagus.hosts.hook.dialects import DIALECTS, base
from vagus.hosts.hook.heard import last_heard
from vagus.hosts.hook.place import BeingPaths, find_place
from vagus.hosts.install import plan
from vagus.hosts.install.files import SERVER
from vagus.hosts.install.hosts import BY_HAND
from vagus.persistence.card_files import plain

# What to do about an event that is wired, but never came.
TO_CAUSE = {
    base.PROMPT: "send a prompt",
    base.TOOL: "have the agent use a tool",
    base.FAILED_TOOL: "have the agent run a command that fails",
    base.TURN_END: "let a turn end",
    base.SUBAGENT_END: "it comes only when a sub-agent ends",
    base.BROKEN_OFF: "it comes only when a turn breaks off",
    base.SESSION_END: "it comes only when a session is closed",
    base.COMPACTED: "it comes only when a conversation is compacted",
}


@click.command("doctor")
@click.option("--workspace", metavar="DIR", help="By default the project's folder.")
@click.option("--config", metavar="FILE", help="By default the workspace's vagus.toml.")
@json_flag
def command(workspace: str | None, config: str | None, as_json: bool) -> None:
    """Check which coding agents are wired, and which of their events have come."""
    place = find_place(workspace, config, os.curdir)  # the being that the hooks feed
    folder, setup = resolve(place.workspace, place.config, found=place.found)
    found = {name: _examine(DIALECTS[name], folder, place) for name in sorted(DIALECTS)}
    hosts = {name: host for name, host in found.items() if host}
    advice = []
    if not hosts:
        advice.append(f"No host is wired. Run: vagus init --host {'|'.join(found)}")
    elif not shutil.which("vagus"):
        advice.append(
            "`vagus` is not on this shell's PATH. A host that runs it by name needs that."
        )
    if setup.settings.tables["hormone"].mode == "observe":
        advice.append('The mode is "observe", so the model is given no line.')
    if as_json:
        print_json({"workspace": str(folder), "hosts": hosts, "advice": advice})
        return
    parts = [f"Workspace: {folder}", *(_describe(name, host) for name, host in hosts.items())]
    print(plain("\n\n".join([*parts, *advice])))


def _examine(host: base.Dialect, workspace: Path, place: BeingPaths) -> dict[str, Any] | None:
    """None for a host that is not wired and has sent nothing."""
    times = last_heard(place.state_dir, host.name)
    heard = {name: datetime.fromtimestamp(int(at), UTC) for name, at in sorted(times.items())}
    advice = []
    try:
        wired = plan.wired(host.name, workspace)
    except VagusError as error:
        wired, advice = set(), [f"{error}. So what is wired there is not known."]
    if not (wired or heard or advice):
        return None
    # An event that came is wired somewhere, as in the user's own settings.
    if missing := [name for name in (*host.events, SERVER) if name not in {*wired, *heard}]:
        advice.append(f"To wire {', '.join(missing)}, run: vagus init --host {host.name}")
    if wired and not heard:
        advice.append(f"No event has come. {BY_HAND[host.name]}")
    unknown = {name: at for name, at in heard.items() if name not in (*host.events, *host.unused)}
    if unknown:
        advice.append("Unknown events count as nothing. Unwire them, or upgrade Vagus.")
    return {
        "server": SERVER in wired,
        "events": {name: {"wired": name in wired, "last": heard.get(name)} for name in host.events},
        "unused": {name: at for name, at in heard.items() if name in host.unused},
        "unknown": unknown,
        "advice": advice + (plan.lacking(host.name, workspace) if wired else []),
    }


def _describe(name: str, host: dict[str, Any]) -> str:
    rows = [("MCP server", "wired" if host["server"] else "not wired", "")]
    for event, state in host["events"].items():
        never = f"never: {TO_CAUSE[DIALECTS[name].events[event]]}" if state["wired"] else "never"
        last = _when(state["last"]) if state["last"] else never
        rows.append((event, "wired" if state["wired"] else "not wired", last))
    for group in ("unused", "unknown"):
        rows += [(event, group, _when(at)) for event, at in host[group].items()]
    width = max(len(row[0]) for row in rows)
    lines = [f"{event:{width}}  {state:9}  {last}".rstrip() for event, state, last in rows]
    return "\n  ".join([DIALECTS[name].title, *lines, *host["advice"]])


def _when(at: datetime) -> str:
    return f"last at {at.astimezone():%Y-%m-%d %H:%M:%S}"

"""Which files each host reads, and what its user must still do by hand."""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from vagus.bus import limits
from vagus.bus.errors import InputError
from vagus.hosts.hook.dialects import DIALECTS
from vagus.hosts.install import commands, files
from vagus.hosts.install.commands import command_line
from vagus.persistence.text import parse_json, read_text

BRIDGE = "@deepseek-ai/dsh-hooks-claude-code"
DSH_HOOKS, DSH_PATCH = ".dsh/hooks.json", ".dsh/cordis.patch.yml"
CLAUDE_SETTINGS = ".claude/settings.json"
BY_HAND = {
    "claude-code": "Start Claude Code in this folder, and approve the server vagus when it asks.",
    "codex": "Start Codex in this folder, trust the folder, and approve the hooks under /hooks.",
    "gemini": "Start Gemini CLI in this folder, and trust the folder.",
    "cursor": "Open this folder in Cursor, trust it, and switch on the server vagus.",
    "dsh": f"Start DSH in this folder with: dsh --profile NAME --patch {DSH_PATCH}",
}


def files_of(host: str, workspace: Path, config: Path | None = None) -> list[files.HostFile]:
    """`config` is a settings file other than the workspace's own."""
    dialect, server = DIALECTS[host], command_line("mcp", config)
    # Cursor runs Claude Code's hooks too, and runs a command once if the two have the same.
    named = () if host in ("claude-code", "cursor") else ("--host", host)
    in_powershell = commands.ON_WINDOWS and host in ("gemini", "cursor")
    join = commands.for_powershell if in_powershell else shlex.join
    hook = join(command_line("hook", config, *named))
    match host:
        case "claude-code":
            status = shlex.join(command_line("status", config, "--line"))
            return [
                files.HooksFile(CLAUDE_SETTINGS, dialect, hook),
                files.StatusLineFile(CLAUDE_SETTINGS, status, other_status_line(workspace)),
                files.ServersFile(".mcp.json", server),
            ]
        case "codex":
            return [
                files.HooksFile(".codex/hooks.json", dialect, hook),
                files.CodexConfig(".codex/config.toml", server),
            ]
        case "gemini":
            return [
                files.HooksFile(".gemini/settings.json", dialect, hook, comments=True),
                files.ServersFile(".gemini/settings.json", server, comments=True),
            ]
        case "cursor":  # It need not start a server in the project's folder.
            return [
                files.CursorHooksFile(".cursor/hooks.json", dialect, hook),
                files.ServersFile(
                    ".cursor/mcp.json", [*server, "--workspace", "${workspaceFolder}"]
                ),
            ]
    server += ["--workspace", str(workspace)]
    bridge = str(find_bridge(workspace) or BRIDGE)
    return [
        files.HooksFile(DSH_HOOKS, dialect, hook + " --mode=${CLAUDE_PLUGIN_ROOT}"),
        files.DshPatch(DSH_PATCH, server, bridge, str(workspace / DSH_HOOKS)),
    ]


def other_status_line(workspace: Path) -> Path | None:
    """The file that gives Claude Code a status line of the user's own, which ours would hide."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))
    local = workspace / ".claude/settings.local.json"
    for path in filter(
        os.path.isfile, (local, workspace / CLAUDE_SETTINGS, home / "settings.json")
    ):
        with suppress(InputError):
            match parse_json(read_text(path, limits.SETTINGS_BYTES), path.name):
                case {"statusLine": {"command": command}}:
                    return None if commands.runs(command, "status") else path
    return None


def find_bridge(workspace: Path) -> Path | None:
    """DSH's bridge for hooks is a package of its own, installed beside DSH or in the project."""
    dsh = shutil.which("dsh")
    beside_dsh = [*Path(dsh).parents, *Path(dsh).resolve().parents] if dsh else []
    folders = (*beside_dsh, workspace, *workspace.parents)
    paths = (folder / "node_modules" / BRIDGE / "lib/index.js" for folder in folders)
    return next((path for path in paths if path.is_file()), None)

"""Which files each host reads, and what its user must still do by hand."""

import shlex
import shutil
from pathlib import Path

from vagus.hosts.hook.dialects import DIALECTS
from vagus.hosts.install import files
from vagus.hosts.install.commands import command_line

BRIDGE = "@deepseek-ai/dsh-hooks-claude-code"
DSH_HOOKS, DSH_PATCH = ".dsh/hooks.json", ".dsh/cordis.patch.yml"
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
    hook = shlex.join(command_line("hook", config, *named))
    match host:
        case "claude-code":
            return [
                files.HooksFile(".claude/settings.json", dialect, hook),
                files.ServersFile(".mcp.json", server),
            ]
        case "codex":
            return [
                files.HooksFile(".codex/hooks.json", dialect, hook),
                files.CodexConfig(".codex/config.toml", server),
            ]
        case "gemini":
            return [
                files.HooksFile(".gemini/settings.json", dialect, hook),
                files.ServersFile(".gemini/settings.json", server),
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


def find_bridge(workspace: Path) -> Path | None:
    """DSH's bridge for hooks is a package of its own, installed beside DSH or in the project."""
    dsh = shutil.which("dsh")
    beside_dsh = [*Path(dsh).parents, *Path(dsh).resolve().parents] if dsh else []
    folders = (*beside_dsh, workspace, *workspace.parents)
    paths = (folder / "node_modules" / BRIDGE / "lib/index.js" for folder in folders)
    return next((path for path in paths if path.is_file()), None)

"""How to start each host against the fake model, with its telemetry and update checks off.

Only the scratch home is written here. The project's files are those of `vagus init --host`.
"""

import json

from tests.real_hosts.model import Call

BRIEF = "Look for the missing file, thanks"
NO_KEY = "not-a-key"  # The fake model takes any.


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))


class ClaudeCode:
    delegate = Call("Agent", {"description": "Look", "prompt": BRIEF})

    def prepare(self, home, project, url):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": NO_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def command(self, prompt):
        return ["claude", "-p", prompt, "--permission-mode=default", "--allowedTools=Bash,Agent"]

    def shell(self, line):
        return Call("Bash", {"command": line})


class Codex:
    delegate = Call("spawn_agent", {"message": BRIEF}, "multi_agent_v1")

    def prepare(self, home, project, url):
        settings = f"""
            model = "fake"
            model_provider = "fake"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            model_providers.fake = {{ name = "fake", base_url = "{url}", wire_api = "responses" }}
            projects."{project}".trust_level = "trusted"
        """
        save(home / ".codex/config.toml", settings)
        return {}

    def command(self, prompt):
        # A person approves the hooks under /hooks. This flag is what Codex offers to a script.
        return ["codex", "exec", "--dangerously-bypass-hook-trust", prompt]

    def shell(self, line):
        return Call("exec_command", {"cmd": line})


class Gemini:
    delegate = Call("invoke_agent", {"agent_name": "generalist", "prompt": BRIEF})

    def prepare(self, home, project, url):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        save(home / ".gemini/settings.json", settings)
        save(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": NO_KEY}

    def command(self, prompt):
        return ["gemini", "--model", "gemini-2.5-flash", "--yolo", "--prompt", prompt]

    def shell(self, line):
        return Call("run_shell_command", {"command": line})


class Dsh:
    delegate = Call("subagent", {"description": "Look", "prompt": BRIEF})

    def prepare(self, home, project, url):
        return {"DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": NO_KEY, "DSH_TELEMETRY_DISABLED": "1"}

    def command(self, prompt):
        return ["dsh", "--profile", "headless", "--patch", ".dsh/cordis.patch.yml", prompt]

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})


PROGRAMS = {"claude-code": ClaudeCode(), "codex": Codex(), "gemini": Gemini(), "dsh": Dsh()}

"""The `vagus` command. Each subcommand is a module here, loaded only when it is wanted."""

import sys


def main() -> None:
    # The hook runs on every tool call, so it does without click.
    if sys.argv[1:2] == ["hook"] and not {"--help", "-h"} & set(sys.argv):
        from vagus.hosts.hook.main import main as hook

        sys.exit(hook(sys.argv[2:]))

    from vagus.cli.group import run

    sys.exit(run(sys.argv[1:]))

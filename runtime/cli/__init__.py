"""The `vagus` command. Each subcommand is a module here, loaded only when it is wanted."""

import gc
import sys

COLLECT_AFTER = 50_000  # new objects, in place of 700: a command makes many, and hardly a cycle


def main() -> None:
    # The hook runs on every tool call, so it does without click.
    if sys.argv[1:2] == ["hook"] and not {"--help", "-h"} & set(sys.argv):
        from vagus.hosts.hook.main import main as hook

        sys.exit(hook(sys.argv[2:]))

    gc.set_threshold(COLLECT_AFTER)
    if sys.argv[1:2] == ["status"] and "--line" in sys.argv:
        from vagus.cli.status_line import print_quickly

        if print_quickly(sys.argv[2:]):
            gc.freeze()
            sys.exit(0)

    from vagus.cli.group import run

    status = run(sys.argv[1:])
    gc.freeze()  # Python would otherwise search every object for cycles as it exits.
    sys.exit(status)

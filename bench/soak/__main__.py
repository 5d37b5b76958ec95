"""Runs the parts that are named as arguments, or all of them."""

import subprocess
import sys

PARTS = (
    "kills",
    "folders",
    "year",
    "workspaces",
    "scaling",
    "habitat_day",
    "habitat_kills",
    "habitat_files",
)


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in PARTS]:
        sys.exit(f"there is no part {unknown[0]!r}; the parts are {', '.join(PARTS)}")
    failed = []
    for name in names or PARTS:
        print(f"\n== {name}", flush=True)
        # In a process of its own, as some parts measure memory and one forks.
        code = f"from bench.soak.{name} import main; main()"
        if subprocess.run([sys.executable, "-c", code]).returncode:
            failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

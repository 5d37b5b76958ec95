import json
import os
import random
import shutil
import subprocess
import sys
import time
import tracemalloc

import pytest

import vagus
from tests.runtime.live.workspace.folders import LONG_AGO, paths_of, pulse_of, scan, write
from vagus.actors.senses.workspace_pulse import PulseSettings
from vagus.bus import limits
from vagus.live.workspace.index import Index

SKIPPED = [
    ".git",
    ".dsh",
    "node_modules",
    ".cache",
    "dist",
    "build",
    ".venv",
    "venv",
    "__pycache__",
]
TREE = [
    "a.py", "a.log", "keep.log", "x y", "!a", "doc/out", "a.log.d/f", "out/x.py", "out/keep.log",
    "out/sub/y.py", "src/out/z.py", "src/a.log", "src/b.py", "src/deep/c.py", "源码/说明.md",
]  # fmt: skip
LINES = [
    "*", "**", "*/", "**/", "/*", "/**", "**/*", "!*/", "!*.py", "*.log", "!keep.log", "out",
    "out/", "/out", "out/*", "out/**", "out/**/", "**/out/**", "!out/", "!out/sub/", "**/deep",
    "!out/keep.log", "!out/**/*.py", "src/**/c.py", "!/src", "!src/", "src/*", "src/*/", "a.lo?",
    "!src/b.py", "[a-b].py", "*.py  ", " a.py", "x\\ y", "\\!a", "#a.py", "", "源码/",
    "[", "[z-a]", "\\", "!",
]  # fmt: skip


def test_the_usual_folders_are_skipped_at_any_depth_but_files_of_those_names_count(root):
    write(root, *(f"{parent}{name}/file" for name in SKIPPED for parent in ("", "a/b/")))
    write(root, "scripts/build")
    assert paths_of(scan(root).recent) == {"scripts/build"}


@pytest.mark.skipif(not shutil.which("git"), reason="it compares with git")
def test_gitignore_means_what_it_means_to_git(root):
    write(root, *TREE)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    listing = ["git", "ls-files", "--others", "-z", "--exclude-per-directory=.gitignore"]
    chance = random.Random(1)
    for _ in range(300):
        lines = chance.sample(LINES, chance.randint(1, 4))
        (root / ".gitignore").write_text("\n".join(lines), "utf-8")
        listed = subprocess.check_output(listing, cwd=root, encoding="utf-8")
        assert paths_of(scan(root).recent) == set(listed.split("\0")[:-1]), lines


@pytest.mark.skipif(not shutil.which("git"), reason="it compares with git")
@pytest.mark.parametrize("in_a_worktree", [False, True])
def test_gitignores_in_subfolders_and_the_excludes_count_as_in_git(root, tmp_path, in_a_worktree):
    clone = tmp_path / "clone" if in_a_worktree else root
    git = [
        "git",
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@a",
        "-c",
        f"core.excludesFile={os.devnull}",
    ]
    subprocess.run([*git, "init", "--quiet", clone], check=True)
    if in_a_worktree:
        for command in (["commit", "--allow-empty", "-qm", "a"], ["worktree", "add", "-q", root]):
            subprocess.run([*git, *command], cwd=clone, check=True)
    names = ["a.py", "b.py", "x.log", "src/a.py", "src/b.py", "logs/a"]
    write(root, *(folder + name for folder in ("", "pkg/", "pkg/src/pkg/") for name in names))
    rules = [
        clone / ".git/info/exclude",
        *(root / f / ".gitignore" for f in ("", "pkg", "pkg/src")),
    ]
    lines = ["*.py", "!a.py", "/a.py", "!/b.py", "src/b.py", "logs/", "!logs/", "*.log", "/pkg"]
    chance, listing = random.Random(2), [*git, "ls-files", "--others", "--exclude-standard"]
    for _ in range(100):
        for path in rules:
            path.write_text("\n".join(chance.sample(lines, chance.randint(0, 2))))
        listed = subprocess.check_output(listing, cwd=root, text=True).split()
        assert scan(root).file_count == len(listed) + in_a_worktree  # whose .git is a file


def test_gitignore_as_windows_saves_it(root):
    write(root, "logs/a", "b.tmp", "c.py")
    (root / ".gitignore").write_bytes(b"\xef\xbb\xbflogs/\r\n\r\n# caf\xe9\r\n*.tmp\r\n")
    assert paths_of(scan(root).recent) == {".gitignore", "c.py"}


def test_no_link_is_followed(root, tmp_path):
    write(tmp_path, "outside/file", "project/src/a.py")
    links = {"out": "../outside", "file": "../outside/file", "src/up": "..", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    files = scan(root)
    assert (files.file_count, paths_of(files.recent)) == (1, {"src/a.py"})


@pytest.mark.skipif(sys.platform == "win32", reason="there are no named pipes")
def test_nothing_is_opened_so_a_pipe_holds_nothing_up(root):
    os.mkfifo(root / "pipe")
    os.mkfifo(root / ".gitignore")
    assert scan(root).file_count == 0


async def test_mtimes_in_the_future_are_not_activity(root, opened):
    write(root, "next-hour", age=-3_600)
    write(root, "next-decade", age=-10 * 365 * 86_400)
    write(root, "earlier", age=7_200)
    async with opened() as being:
        pulse = await pulse_of(being)
    assert (pulse.activity_level, pulse.recent_changes, pulse.file_count) == (0, (), 3)
    assert pulse.quiet_minutes == pytest.approx(120, abs=1)


@pytest.mark.parametrize("mtime", [0, -86_400])
async def test_mtimes_at_1970_or_before_are_just_old(root, opened, mtime):
    write(root, "epoch")
    os.utime(root / "epoch", (mtime, mtime))
    async with opened() as being:
        pulse = await pulse_of(being)
        assert (await being.call("sense_time_sense"))["reading"]["last_activity_at"] < "1971"
    assert pulse.quiet_minutes == pytest.approx(time.time() / 60, abs=2)


async def test_a_first_start_rebuilds_the_past_day_from_mtimes(root):
    write(root, *(f"src/{n}.py" for n in range(20)), age=3 * 3_600)
    write(root, *(f"docs/{n}.md" for n in range(10)), age=9 * 3_600)
    async with vagus.open_being(root):
        pass
    samples = json.loads((root / ".dsh/sensory/pulse_samples.json").read_text())["samples"]
    assert [sample["a"] for sample in samples if sample["a"]] == [0.5] * 15 + [1.0] * 15


@pytest.mark.parametrize(("limit", "count"), [("WORKSPACE_FILES", 10), ("WORKSPACE_FOLDERS", 27)])
async def test_too_large_a_workspace_reads_truncated(root, opened, monkeypatch, limit, count):
    write(root, *(f"{folder}/{n}" for folder in range(12) for n in range(3)))
    assert not scan(root).truncated
    monkeypatch.setattr(limits, limit, 10)
    async with opened() as being:
        pulse = await pulse_of(being)
    assert (pulse.truncated, pulse.file_count) == (True, count)


def test_memory_does_not_grow_with_old_files(root):
    def kept():
        tracemalloc.start()
        index, now = Index(root, list), time.time()
        index.scan_all(now - 1_800, now, lambda: None)
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size, index.files(now - 1_800, now, PulseSettings(), True).file_count

    write(root, *(f"{folder}/0" for folder in range(20)), age=LONG_AGO)
    few, _ = kept()
    write(root, *(f"{folder}/{n}" for folder in range(20) for n in range(100)), age=LONG_AGO)
    many, count = kept()
    assert count == 2_000
    assert many - few < 2_000 * 4

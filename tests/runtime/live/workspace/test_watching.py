import logging
import os
import platform
import shutil
import threading
import time
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
import trio
import watchfiles.main

import vagus
from tests.runtime.live.workspace.folders import (
    LONG_AGO,
    on_linux,
    pulse_of,
    until_seen,
    until_watched,
    write,
)
from vagus.bus import limits
from vagus.live.workspace import watcher

pytestmark = on_linux


async def settle(being, root, *others):
    """Returns once the watcher has looked again at all its folders, as it does when it starts."""
    write(root, "probe")
    await until_seen(being, "probe", *others)
    (root / "probe").unlink()
    await until_seen(being, *others)


async def test_files_in_a_new_subfolder_are_activity(root, opened):
    paths = [f"new/deeper/{n}.py" for n in range(20)]
    async with opened() as being:
        await settle(being, root)
        write(root, *paths)
        assert (await until_seen(being, *paths)).activity_level == 1


async def test_an_ignored_folder_is_never_watched(root, opened, tmp_path):
    write(root, "src/a.py", "node_modules/p/i.js", "src/logs/x", "../outside/x", age=LONG_AGO)
    (root / ".gitignore").write_text("logs/\n")
    (root / "link").symlink_to(tmp_path / "outside")
    async with opened(state_dir="var/being") as being:
        await until_watched(root, ".", "src", "var")
        write(root, "src/node_modules/q/i.js", "lib/logs/y", "lib/b.py", "link/y")
        await until_seen(being, ".gitignore", "lib/b.py")
        await until_watched(root, ".", "src", "var", "lib")


async def test_an_edit_of_gitignore_counts_at_once(root, opened):
    write(root, "logs/a", "b.py")
    async with opened() as being:
        await settle(being, root, "logs/a", "b.py")
        (root / ".gitignore").write_text("logs/\n")
        await until_seen(being, ".gitignore", "b.py")
        await until_watched(root, ".")
        (root / ".gitignore").unlink()
        await until_seen(being, "logs/a", "b.py")
        await until_watched(root, ".", "logs")


@pytest.mark.parametrize("trees", [False, True], ids=["by folder", "as on macOS and Windows"])
async def test_an_edit_and_a_gitignore_deep_down_count_at_once(root, opened, monkeypatch, trees):
    monkeypatch.setattr(watcher, "WATCHES_TREES", trees)
    write(root, "app/out/a.js", "app/src/b.py", age=LONG_AGO)
    async with opened() as being:
        await settle(being, root)
        write(root, "app/out/a.js", "app/src/b.py", "node_modules/i.js")
        await until_seen(being, "app/out/a.js", "app/src/b.py")
        (root / "app/.gitignore").write_text("*.js\n")
        await until_seen(being, "app/.gitignore", "app/src/b.py")


async def test_under_wsl_folders_are_watched_and_not_polled(root, opened, monkeypatch):
    monkeypatch.setattr(watchfiles.main, "_auto_force_polling", lambda: True)
    async with opened():
        await until_watched(root, ".")


def test_a_drive_of_windows_is_left_to_polling_under_wsl(monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    assert not watcher.Watcher(Path("/mnt/c/project"), print, bool).needs([""])
    assert watcher.Watcher(Path("/home/me/project"), print, bool).needs([""]) == {""}


async def test_folders_are_followed_through_renaming_and_deletion(root, opened):
    write(root, "old/sub/a.py")
    async with opened() as being:
        await settle(being, root, "old/sub/a.py")
        (root / "old").rename(root / "new")
        await until_seen(being, "new/sub/a.py")
        write(root, "new/sub/b.py")
        await until_seen(being, "new/sub/a.py", "new/sub/b.py")
        shutil.rmtree(root / "new")
        assert (await until_seen(being)).file_count == 0


@pytest.mark.parametrize("remove", [shutil.rmtree, lambda path: path.rename(path / "../../gone")])
async def test_a_folder_that_is_replaced_is_watched_anew(root, opened, remove):
    write(root, "out/sub/a")
    async with opened() as being:
        await settle(being, root, "out/sub/a")
        remove(root / "out")
        write(root, "out/sub/b")
        await until_seen(being, "out/sub/b")
        await until_watched(root, ".", "out", "out/sub")


async def test_a_folder_replaced_by_a_link_is_not_followed(root, opened, tmp_path):
    write(root, "out/a", "../outside/secret")
    async with opened() as being:
        await settle(being, root, "out/a")
        shutil.rmtree(root / "out")
        (root / "out").symlink_to(tmp_path / "outside")
        await until_seen(being)
        await until_watched(tmp_path, "project")


async def test_a_workspace_that_is_deleted_and_made_again(root, opened, monkeypatch, tmp_path):
    starts, start = [], watchfiles.main.RustNotify
    monkeypatch.setattr(watchfiles.main, "RustNotify", lambda *a: starts.append(a) or start(*a))
    write(root, "a")
    async with opened(state_dir=tmp_path / "state") as being:
        await settle(being, root, "a")
        shutil.rmtree(root)
        await until_seen(being)
        await trio.sleep(0.5)
        write(root, "b")
        await until_seen(being, "b")
    assert len(starts) <= 3


async def test_names_that_are_not_utf8(root, opened, caplog):
    async with opened() as being:
        await settle(being, root)
        write(root, os.fsdecode(b"caf\xe9"), os.fsdecode(b"\xff/inner"))
        await until_seen(being, "caf?", "?/inner")
        await until_watched(root, ".")
        write(root, os.fsdecode(b"\xff/later"))
        await until_seen(being, "caf?", "?/inner", "?/later")
    assert not caplog.records


async def test_files_appear_in_folders_beyond_those_watched(root, opened, monkeypatch):
    monkeypatch.setattr(limits, "WATCHED_FOLDERS", 2)
    write(root, "cold/a", "warm/a", age=LONG_AGO)
    os.utime(root / "cold", (0, 0))
    async with opened() as being:
        await until_watched(root, ".", "warm")
        write(root, "cold/b")
        await until_seen(being, "cold/b")
        await until_watched(root, ".", "cold")


async def test_at_the_limit_of_watches_the_pulse_scans_and_says_so(root, opened, monkeypatch):
    start = watchfiles.main.RustNotify

    def start_at_the_limit(paths, *options):
        if not options[-1]:  # told to ignore refused permissions, it ignores this as well
            raise OSError(f"OS file watch limit reached. about {paths}")
        return start([], *options)

    async with opened() as being, being.subscribe("runtime/fault") as faults:
        await settle(being, root)
        monkeypatch.setattr(watchfiles.main, "RustNotify", start_at_the_limit)
        write(root, "src/a.py")
        with trio.fail_after(20):
            fault = await anext(faults)
        assert fault.source == "watcher"
        assert fault.error == "OS file watch limit reached; the pulse goes on by scanning"
        assert "scanned" in (await being.call("sense_workspace_pulse"))["notes"]
        write(root, "src/b.py")
        await until_seen(being, "src/a.py", "src/b.py")


async def test_without_watches_edits_are_found_and_watching_is_tried_again(root, monkeypatch):
    def refuse(*_):
        raise RuntimeError("Error creating recommended watcher: Too many open files")

    async def until_notes(scanned):
        with trio.fail_after(20):
            while ("scanned" in (await being.call("sense_workspace_pulse"))["notes"]) != scanned:
                await trio.sleep(0.05)

    def skip_to_just_before_a_sample():
        nonlocal ahead
        ahead += (-3 - time.time() - ahead) % 120

    ahead = 0
    write(root, "a.py", age=LONG_AGO)
    monkeypatch.setattr(watchfiles.main, "RustNotify", refuse)
    async with vagus.open_being(root, clock=lambda: time.time() + ahead) as being:
        await until_notes(scanned=True)
        write(root, "a.py")
        skip_to_just_before_a_sample()
        await until_seen(being, "a.py")
        monkeypatch.undo()
        await trio.sleep(2)  # past that sample
        skip_to_just_before_a_sample()
        await until_notes(scanned=False)
        await until_watched(root, ".")


async def test_the_hosts_log_is_not_filled_with_file_events(root, opened, caplog):
    caplog.set_level(logging.INFO)
    async with opened() as being:
        await settle(being, root)
    assert not caplog.records


async def test_many_beings_share_a_few_threads_and_leave_no_descriptor(tmp_path):
    def descriptors():
        return len(os.listdir("/proc/self/fd"))

    before, threads = descriptors(), threading.active_count()
    roots = [tmp_path / str(n) for n in range(2 * limits.WATCHERS)]
    async with AsyncExitStack() as stack:
        for root in roots:
            root.mkdir()
            last = await stack.enter_async_context(vagus.open_being(root))
        write(roots[-1], "a.py")
        await until_seen(last, "a.py")
        assert (await pulse_of(last)).file_count == 1
        assert threading.active_count() - threads <= limits.WATCHERS + 12
        assert descriptors() - before <= 2 * len(roots) + 4 * limits.WATCHERS + 12
    with trio.fail_after(20):
        while descriptors() > before:
            await trio.sleep(0.05)

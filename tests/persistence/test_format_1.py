"""`format-1/` holds two workspaces as a crash left them, in the middle of a checkpoint.

Users have such files. Never write the samples again: a new format gets new ones beside them.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from bench.soak import tally
from vagus import FileStore
from vagus.config.setup import setup_of
from vagus.history.audit import audit
from vagus.testing import World

SAMPLES = Path(__file__).parent / "format-1"


def values_of(now):
    affect, needs, hormones = now.affect_core, now.need_tension, now.hormone
    needs = needs.connection, needs.stimulation, needs.resolution
    return {
        "affect": [affect.valence, affect.arousal, affect.dominance],
        "needs": [need.saturation for need in needs],
        "hormones": [hormones.cortisol, hormones.energy, hormones.dopamine, hormones.boredom],
        "lingering": now.residue_trace.lingering,
        "samples": now.workspace_pulse.samples,
        "next urge": now.silence_gate.next_urge_not_before,
    }


@pytest.mark.parametrize("name", ["plain", "in-place"])
async def test_a_sample_opens_with_all_that_it_holds(name, tmp_path, caplog):
    workspace = shutil.copytree(SAMPLES / name, tmp_path / name)
    settings = workspace / "vagus.toml"  # The next urge is that of the defaults of that time.
    settings.write_text('profile = "dsh"\n' + settings.read_text())
    expected, store = (
        json.loads((workspace / "expected.json").read_bytes()),
        FileStore(workspace / "state"),
    )
    async with World(expected["at"], workspace=workspace, store=store).open_being() as being:
        found = await tally.marks(being, store)
        if "values" in expected:
            found["values"] = values_of(await being.snapshot())
        await being.card().restore((await being.card().backups())[0])
        found["first backup"] = await being.card().state()
    assert json.loads(msgspec.json.encode(found)) | {"at": expected["at"]} == expected
    assert not caplog.text


def test_its_journal_can_be_replayed():
    found = audit(FileStore(SAMPLES / "plain/state"), setup_of(SAMPLES / "plain/vagus.toml"))
    assert (found.damaged, found.notes) == (False, ())
    assert (f"{found.start:%T}", f"{found.end:%T}") == ("10:00:07", "11:25:07")

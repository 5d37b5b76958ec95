import shutil

from tests.support import refusal, vagus, vagus_json
from vagus.actors.dlc.library import BUNDLED

TICKS_IN_A_DAY = 720 + 11 * 288
BRIEFLY = ("--days", 1, "--runs", 1, "--beings", 3)


def test_it_counts_a_day_of_ticks_and_stores_nothing(workspace):
    shutil.copytree(BUNDLED, workspace / "cards")
    (workspace / "vagus.toml").write_text("[dlc]\nin_place = true")
    before = sorted(workspace.rglob("*"))
    figures = vagus_json("bench", *BRIEFLY, "--workspace", workspace)
    assert (figures["ticks"], figures["beings"]) == (TICKS_IN_A_DAY, 3)
    assert figures["ticks_per_second"].keys() == {"live", "live_unheard", "batched", "crowd"}
    assert 0 < figures["turn_ms"]["median"] <= figures["turn_ms"]["p99"]
    assert min(figures["at_rest"].values()) > 0
    assert sorted(workspace.rglob("*")) == before


def test_it_uses_the_workspaces_settings_and_answers_in_words(workspace):
    (workspace / "vagus.toml").write_text('disabled = ["unresolved_weight", "dlc"]')
    done = vagus("bench", *BRIEFLY, "--workspace", workspace)
    assert done.stdout.startswith(f"{TICKS_IN_A_DAY - 2 * 288:,} ticks a run")
    for answer in ("One being runs", "A crowd of 3 runs", "ms as a rule", "% of a core"):
        assert answer in done.stdout


def test_no_days_is_refused(workspace):
    assert "--days" in refusal(vagus("bench", "--days", 0, "--workspace", workspace))

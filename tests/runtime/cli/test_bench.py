from tests.support import refusal, vagus, vagus_json

TICKS_IN_A_DAY = 720 + 11 * 288


def test_it_counts_a_day_of_ticks_and_stores_nothing(workspace):
    figures = vagus_json("bench", "--days", 1, "--runs", 1, "--workspace", workspace)
    assert figures["ticks"] == TICKS_IN_A_DAY
    assert figures["ticks_per_second"].keys() == {"live", "live_unheard", "batched"}
    assert not (workspace / ".dsh").exists()


def test_it_uses_the_workspaces_settings(workspace):
    (workspace / "vagus.toml").write_text('disabled = ["unresolved_weight", "dlc"]')
    done = vagus("bench", "--days", 1, "--runs", 1, "--workspace", workspace)
    assert done.stdout.startswith(f"{TICKS_IN_A_DAY - 2 * 288:,} ticks a run")


def test_no_days_is_refused(workspace):
    assert "--days" in refusal(vagus("bench", "--days", 0, "--workspace", workspace))

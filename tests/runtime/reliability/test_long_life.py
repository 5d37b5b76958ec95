"""The quick form of the simulated year: past the journal's days, a being stops growing."""

from bench.soak import year


def test_memory_and_files_level_off():
    early, late = year.live((3, 2), journal_days=1, starts=1)
    assert late.memory <= 1.05 * early.memory
    assert late.files <= 1.1 * early.files
    assert late.card_memory > 1.5 * early.card_memory

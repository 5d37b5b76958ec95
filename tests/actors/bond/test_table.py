from random import Random

import pytest

from vagus.actors.bond import table
from vagus.actors.bond.growth import Bond

IDS = ["", "a", "aa", "a\n", "ÿ", "水獭", *map(str, range(300))]


def test_it_holds_what_a_dict_would_and_drops_the_lowest_rank():
    rng, bonds, model = Random(1), {}, {}
    for step in rng.sample(range(5_000), 5_000):
        speaker, before = rng.choice(IDS), (bonds, dict(bonds))
        if rng.random() < 0.2:
            bonds = table.remove(bonds, speaker)
            model.pop(speaker, None)
        else:
            if speaker not in model:
                bonds = table.with_room(bonds, 200)
                if len(model) == 200:
                    del model[min(model, key=lambda name: model[name].rank)]
            model[speaker] = Bond(1, step, affection=rng.random(), rank=step)
            bonds = table.put(bonds, speaker, model[speaker])
        assert table.find(bonds, speaker) == model.get(speaker)
        assert before[0] == before[1]
    assert dict(table.bonds_in(bonds.values())) == model
    assert table.size(bonds) == len(model) > 190
    assert table.table_of(model.items(), bonds) == bonds


@pytest.mark.parametrize("bucket", [(b"", b"a\xff"), (b"\xfe" * table.ROW.size, b"a\xff")])
def test_damaged_rows_are_refused(bucket):
    with pytest.raises(ValueError, match="bond"):
        table.check({"00": tuple(map(memoryview, bucket))})

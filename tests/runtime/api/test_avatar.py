from itertools import pairwise, product

import pytest

import vagus
from vagus.testing import World

PRESETS = {"happy", "angry", "sad", "relaxed", "surprised", "neutral"}


def weights(valence, arousal, dominance=0.55, mask=0.0):
    affect = {"valence": valence, "arousal": arousal, "dominance": dominance}
    return vagus.avatar({"affect_core": affect, "face": {"mask_score": mask}})


@pytest.mark.parametrize(
    ("state", "strongest"),
    [
        ((0.05, 0.35), "neutral"),
        ((0.7, 0.7), "happy"),
        ((0.5, 0.2), "relaxed"),
        ((-0.6, 0.8, 0.7), "angry"),
        ((-0.6, 0.3, 0.3), "sad"),
        ((0.0, 0.95), "surprised"),
        ((-0.6, 0.8, 0.7, 0.5), "neutral"),
    ],
)
def test_the_strongest_weight_is_the_look_on_the_face(state, strongest):
    found = weights(*state)
    assert max(found, key=found.get) == strongest


def test_weights_add_up_to_one_and_never_jump():
    for others, axis in product(product((0.1, 0.4, 0.9), repeat=3), range(4)):
        steps = range(-100 if axis == 0 else 0, 101)
        path = [weights(*others[:axis], step / 100, *others[axis:]) for step in steps]
        assert all(min(w.values()) >= 0 and abs(sum(w.values()) - 1) < 0.003 for w in path)
        assert max(abs(a[k] - b[k]) for a, b in pairwise(path) for k in PRESETS) < 0.07


async def test_it_takes_a_snapshot_even_one_without_affect():
    async with World().open_being() as being:
        await being.emit(vagus.Feel(0.9, 0.6))
        snapshot = await being.snapshot()
    assert vagus.avatar(snapshot).keys() == PRESETS and vagus.avatar(snapshot)["happy"] > 0.5
    assert vagus.avatar({})["neutral"] == 1
    with pytest.raises(vagus.InputError, match="snapshot"):
        vagus.avatar(being)

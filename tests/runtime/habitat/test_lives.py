"""A call can tell a being from an erased one that had its id."""

from tests.runtime.habitat.support import PRAISE, opened, sql
from vagus.api.being import runner_of
from vagus.api.blocking import awaitable
from vagus.live.waiters import finish


def life_of(habitat, name):
    def call(engine):
        yield from ()
        return engine.life

    return finish(runner_of(awaitable(habitat.being(name))).run(call))


def test_a_life_lasts_until_the_being_is_erased_or_replaced(habitat_url):
    with opened(habitat_url) as habitat, opened(habitat_url) as other:
        habitat.being("ann").emit(PRAISE)
        first = life_of(habitat, "ann")
        other.configure("ann", language="zh")
        other.being("ann").emit(PRAISE)
        assert life_of(habitat, "ann") == first
        exported = other.export("ann")
        other.erase("ann")
        assert life_of(habitat, "ann") is None
        other.being("ann").emit(PRAISE)
        second = life_of(habitat, "ann")
        other.import_("ann", exported)
        assert len({None, 0, first, second, life_of(habitat, "ann")}) == 5


def test_a_being_of_an_earlier_release_has_one_too(habitat_url):
    with opened(habitat_url) as habitat:
        habitat.being("ann").emit(PRAISE)
        sql(habitat_url, "DELETE FROM vagus_files WHERE path = 'life'")
        habitat.being("ann").emit(PRAISE)
        assert life_of(habitat, "ann") == 0

import pytest

from vagus.bus.errors import InputError
from vagus.persistence.sizes import check_not_vast


def test_what_is_held_many_times_counts_each_time_though_it_is_walked_once():
    value, size = {"key": "text", "n": 255}, 2 + 3 + 4 + 1 + 2
    for _ in range(20):
        value, size = [value] * 10, 10 + 10 * size
    check_not_vast(value, "it", size)
    with pytest.raises(InputError, match="it takes more than"):
        check_not_vast(value, "it", size - 1)

import random

import pytest

from tests.fuzzing.campaign import SAMPLES, crash_of
from tests.fuzzing.mutation import mutate
from tests.fuzzing.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_reads_or_refuses_whatever_it_is_given(name):
    target, dice = TARGETS[name], random.Random(0)
    seeds = target.seeds(SAMPLES)
    for _ in range(300):
        data = mutate(dice, seeds)
        assert crash_of(target, data) is None, data

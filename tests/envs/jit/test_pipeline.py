"""The compiler that optimises each function once."""

import gc

import numba
import numpy as np
import pytest

from fogline.envs.jit.compiler import inline, shared
from fogline.envs.jit.pipeline import EntryCompiler


@inline
def doubled(number):
    return 2 * abs(number)


@shared
def tripled(number):
    return doubled(number) + number


def fill(numbers):
    numbers[0] = tripled(numbers[1]) + doubled(numbers[1])


@pytest.mark.parametrize("options", [{"pipeline_class": EntryCompiler, "_nrt": False}, {}], ids=["ours", "a user's"])
def test_a_helper_has_machine_code_only_within_its_callers(options):
    numbers = np.array([0, 3])
    numba.njit(**options)(fill)(numbers)
    assert numbers[0] == 15
    assert not any(each.library._compiled for helper in (doubled, tripled) for each in helper.overloads.values())


def test_the_collector_is_left_as_it_was_even_after_an_error():
    before = gc.get_threshold()
    with pytest.raises(numba.TypingError):
        numba.njit(pipeline_class=EntryCompiler)(lambda number: number.missing)(1)
    assert gc.get_threshold() == before

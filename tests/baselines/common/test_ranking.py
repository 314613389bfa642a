import numpy as np
import pytest

from fogline.baselines.common.ranking import argmax_first, argmax_last, argmin_first


@pytest.mark.parametrize("choices", [1, 2, 8, 9, 130])
def test_the_best_and_its_place_are_numpys_with_ties_and_negative_numbers(choices):
    values = np.random.default_rng(choices).integers(-3, 4, (choices, 5, 40), dtype=np.int16)
    assert np.array_equal(argmin_first(values), [values.min(axis=0), values.argmin(axis=0)])
    assert np.array_equal(argmax_first(values), [values.max(axis=0), values.argmax(axis=0)])
    assert np.array_equal(argmax_last(values), [values.max(axis=0), choices - 1 - values[::-1].argmax(axis=0)])

"""The arithmetic of the response curves."""

import pytest

from fogline.baselines.utility.curves import HalfLife, Logistic, Ramp, quest, wait
from fogline.envs.support.errors import InputError


@pytest.mark.parametrize(
    ("curve", "given", "expected"),
    [
        (Ramp(2, 6), [0, 2, 3, 6, 9], [0, 0, 0.25, 1, 1]),
        (Ramp(6, 2), [0, 3, 9], [1, 0.75, 0]),
        (Ramp(0, 4, power=2), [-4, 2], [0, 0.25]),
        (Logistic(5, 2), [-1e6, 5, 6, 1e6], [0, 0.5, 0.880797, 1]),
        (HalfLife(4, floor=0.2), [0, 4, 8, 1000], [1, 0.6, 0.4, 0.2]),
    ],
)
def test_curve_values(curve, given, expected):
    assert curve(given).tolist() == pytest.approx(expected, abs=1e-6)


def test_quest_climbs_sharply_and_drops_to_zero_near_the_objective():
    climb = [quest(progress, False) for progress in (-1.0, 0.0, 0.5, 0.9, 2.0)]
    assert climb == pytest.approx([0, 0, 0.0625, 0.6561, 1])
    assert quest(0.99, near=True) == 0


def test_wait_is_one_only_when_achieved_and_near():
    assert [wait(achieved, near) for achieved in (True, False) for near in (True, False)] == pytest.approx(
        [1, 0.001, 0.001, 0.001]
    )


def test_bare_wait_beats_bare_quest_until_progress_is_018():
    assert quest(0.17, near=False) < wait(False, False) < quest(0.18, near=False)


@pytest.mark.parametrize(
    "build", [lambda: Ramp(1, 1), lambda: Ramp(0, 1, 0), lambda: HalfLife(0), lambda: HalfLife(1, 2)]
)
def test_a_degenerate_curve_is_refused(build):
    with pytest.raises(InputError):
        build()

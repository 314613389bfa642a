"""A player's data does not make its ghost worse than `oracle`, which has none."""

import pytest

from fogline.baselines.phantom import Phantom, make_oracle, phantom_of
from fogline.baselines.phantom.likeness import record_games
from fogline.baselines.phantom.standing_in import stand_in_score
from fogline.training import evaluate


def against_rush(policy, scenario, games):
    result = evaluate(policy, "rush", scenario, games, seed=1, threads=1)
    assert result.illegal == 0
    return result.score


@pytest.fixture(scope="module")
def ghost():
    return phantom_of(record_games("skirmish", "goap", "goap", 12, seed=1), "goap")


def test_the_ghost_of_12_games_of_goap_beats_rush(ghost):
    assert against_rush(ghost, "skirmish", 64) >= max(0.75, against_rush("oracle", "skirmish", 64))


def test_it_stands_in_better_than_the_oracle(ghost):
    assert stand_in_score(lambda _: ghost, "goap", "goap", 64) > stand_in_score(lambda _: "oracle", "goap", "goap", 64)


def test_a_phantom_that_takes_over_midway_does_as_well_as_the_oracle():
    def taking_over(monitor):
        return Phantom(monitor, oracle=make_oracle().oracle)

    own, oracle = (stand_in_score(make, "goap", "goap", 500, tick=25) for make in (taking_over, lambda _: "oracle"))
    assert own >= oracle


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["duel", "skirmish", "control", "raid"])
@pytest.mark.parametrize("recorded_against", ["goap", "utility", "rush"])
def test_in_other_scenarios_and_from_other_games_too(scenario, recorded_against):
    ghost = phantom_of(record_games(scenario, "goap", recorded_against, 12, seed=1), "red")
    standard_error = 0.03  # of a difference between two scores of 400 games
    assert against_rush(ghost, scenario, 400) >= against_rush("oracle", scenario, 400) - standard_error

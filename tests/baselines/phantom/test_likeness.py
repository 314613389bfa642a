"""A phantom is nearest its own player, among players that can be told apart at all."""

import numpy as np
import pytest

from fogline.baselines.phantom.likeness import Likeness, likeness

PLAYERS = ("goap-v0", "utility-v0", "rush-v0", "random-v0")
CLEAR = [[0.0, 0.1, 0.5], [0.1, 0.0, 0.5], [0.5, 0.5, 0.0]]
MUDDLED = [[0.1, 0.0, 0.5], [0.1, 0.0, 0.5], [0.5, 0.5, 0.0]]  # the first is taken for the second


def test_a_phantom_may_be_taken_only_for_a_player_whom_its_own_is_taken_for():
    ghosts = np.array([MUDDLED, [[0.2, 0.3, 0.1], *CLEAR[1:]]])
    assert Likeness(np.array([CLEAR, CLEAR]), ghosts).recognised[:, 0].tolist() == [False, False]
    assert Likeness(np.array([CLEAR, MUDDLED]), ghosts).recognised[:, 0].tolist() == [True, False]


def test_a_phantom_is_nearest_its_own_player():
    players = ("utility-v0", "rush-v0")
    found = likeness("duel-v0", players, "rush-v0", versions=("v1", "v2"), games=24, replays=8, samples=1, seed=1)
    assert found.apart.sum() == 2
    assert found.recognised.all()


@pytest.mark.slow
@pytest.mark.parametrize(("scenario", "pairs"), [("skirmish-v0", 5), ("control-v0", 6)])
def test_every_phantom_is_nearest_its_own_player(scenario, pairs):
    found = likeness(scenario, PLAYERS, "utility-v0", versions=("v1", "v2"), games=400, replays=50, samples=3, seed=1)
    assert np.triu(found.apart).sum() >= pairs
    assert found.recognised[0].all()
    # A `phantom-v2` improvises its fights, so it may be taken for a player whose mix is within 0.1 of its own player's.
    own = np.diagonal(found.ghosts[1])[:, None]
    assert (own < found.ghosts[1])[found.fresh.mean(axis=0) > 0.1].all()

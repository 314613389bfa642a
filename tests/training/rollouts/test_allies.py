"""Training beside `allies`."""

import numpy as np
import pytest
from staging import scenario_on
from tiny_training import torch  # noqa: F401
from watched_training import REFERENCE, SELF_PLAY, by_tick, watched

from fogline import envs, training
from fogline.envs.actions import FACE

APART = scenario_on("\n".join(["1" + "." * 18 + "2"] * 3), clock=4)  # Nobody gets hurt, so every unit can always turn.
TRUTH = ("team.action", "enemies.action")


class Turning:
    def __init__(self, direction):
        self.action = FACE + direction

    def act(self, state):
        assert state.shape[1] == 1 or not state.private
        return np.full(state.shape, self.action)


def actions_of(rollout):
    """(ticks, worlds, learners, units): what each unit of the learner's team, and each enemy, did at a tick.

    The truth shows that a tick later, so a game's last tick is left out.
    """
    return [by_tick(rollout, ("truth", name))[1:][~rollout.over[:-1, 0]] for name in TRUTH]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"learners": 2},
        {"seat": 1, "memory": 4},
        {"learners": 2, "vision": "private"},
        SELF_PLAY,
        SELF_PLAY | {"learners": 2, "vision": "private"},
        *({"algo": getattr(training, algo.upper()), "learners": 2} for algo in REFERENCE),
    ],
    ids=str,
)
def test_allies_play_the_rest_of_the_team_and_give_no_samples(tmp_path, settings):
    small = {"opponent": "idle", "worlds": 4, "truth": TRUTH, "look": lambda _, batch: batch.slots}
    seen = watched(tmp_path, APART, allies=Turning(3), **small | settings)
    learners, teams = settings.get("learners", 1), 2 if "maps" in settings else 1
    (rollout,) = seen.rollouts
    assert seen.run.steps == len(rollout.places) == 8 * 4 * teams * learners
    assert set(np.concatenate(seen.batches)) == set(range(learners))

    team, enemies = actions_of(rollout)
    assert (team[..., learners:] == FACE + 3).all()
    assert (enemies[..., learners:] == (FACE + 3 if teams == 2 else 0)).all()
    chosen = by_tick(rollout, "actions")[:-1][~rollout.over[:-1, 0]]
    assert (team[:, :, ::learners, :learners].reshape(chosen.shape) == chosen).all()


def test_one_of_a_list_is_drawn_for_each_game(tmp_path):
    often, seldom = Turning(1), Turning(5)
    small = {"opponent": "idle", "worlds": 64, "horizon": 16, "minibatch": 4096, "truth": TRUTH}
    team, _ = actions_of(watched(tmp_path, APART, allies=[often, seldom, often, often], **small).rollouts[0])
    by_game = team[:, :, 0, 1:].reshape(4, 3, 64, 2)  # games, ticks, worlds, allies
    assert not np.ptp(by_game, axis=(1, 3)).any()
    drawn = by_game[:, 0, :, 0]
    assert set(drawn.ravel()) == {often.action, seldom.action}
    assert (drawn == seldom.action).mean() == pytest.approx(1 / 4, abs=0.08)
    assert np.ptp(drawn, axis=0).any()
    assert np.ptp(drawn, axis=1).all()


def test_in_a_league_the_selves_have_allies_and_a_baseline_plays_its_whole_team(tmp_path):
    league = {"opponent": "league", "baselines": [Turning(6)], "snapshot_every": 1, "maps": "fixed", "map_count": None}
    seen = watched(tmp_path, APART, updates=30, allies=Turning(3), worlds=2, horizon=4, truth=TRUTH, **league)
    assert len(set(seen.run.history.opponent)) == 3
    for rollout, opponent in zip(seen.rollouts, seen.run.history.opponent, strict=True):
        team, enemies = actions_of(rollout)
        assert (team[..., 1:] == FACE + 3).all()
        assert (enemies[..., 1:] == FACE + (3 if opponent in ("self", "past selves") else 6)).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"allies": "rush", "learners": 3}, "leaves no unit to an ally"), ({"learners": 2}, "needs allies")],
)
def test_learners_and_allies_must_fill_the_team(tmp_path, settings, cause):
    with pytest.raises(envs.InputError, match=cause):
        watched(tmp_path, APART, **settings)

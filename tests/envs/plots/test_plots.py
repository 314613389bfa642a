"""The figures show what the replay holds."""

import numpy as np
import pytest
from staging import Fight

from fogline import envs
from fogline.envs import plots


@pytest.fixture(scope="module")
def chase():
    """Red runs a cell and kills blue, explaining itself."""
    fight = Fight("1.2\n.#.", units={"health": 10})
    recorder = envs.Recorder(fight.arena, players=[r"$\nonsense{$", "idle"])
    for action, name, near in [("run E", "_Chase", 0.2), ("idle", "_Chase", 0.4), ("jab", "Attack", 0.9)]:
        recorder.explain(0, [{"action": name, "scores": {"_Chase": 0.5, "Attack": near, "Flee": 0}, "plan": ["hunt"]}])
        fight.play(action)
    return recorder.replay()


def counts(figure):
    assert figure._repr_png_().startswith(b"\x89PNG")
    return [axes.images[0].get_array().filled(0).tolist() for axes in figure.axes if axes.images]


def test_positions_count_the_living_over_all_games(chase):
    assert counts(plots.positions([chase, chase])) == [[[2, 6, 0], [0, 0, 0]], [[0, 0, 6], [0, 0, 0]]]


def test_deaths_lie_where_units_fell(chase):
    assert counts(plots.deaths(chase, team="blue")) == [[[0, 0, 1], [0, 0, 0]]]
    assert counts(plots.deaths(chase, team=0)) == [[[0, 0, 0], [0, 0, 0]]]


def stretches(figure):
    assert figure._repr_png_()
    bars = figure.axes[0].collections
    return [(bar.get_label(), *path.get_extents().intervalx) for bar in bars for path in bar.get_paths()]


def test_the_timeline_shows_actions_or_else_what_was_executed(chase):
    assert stretches(plots.action_timeline(chase)) == [("_Chase", 0, 2), ("Attack", 2, 3), ("idle", 0, 3)]
    assert stretches(plots.action_timeline(chase, "red", "executed")) == [("run", 0, 1), ("idle", 1, 2), ("cast", 2, 3)]
    assert stretches(plots.action_timeline(chase, show="plan")) == [("hunt", 0, 3)]


def test_utility_curves_have_a_lane_for_each_action_that_ever_scores(chase):
    figure = plots.utility_curves(chase, "red_0")
    assert [axes.get_ylabel() for axes in figure.axes] == ["_Chase", "Attack"]
    np.testing.assert_allclose(figure.axes[1].patches[0].get_data().values, [0.2, 0.4, 0.9])
    assert stretches(figure)[0][1:] == (0, 2)


def test_what_cannot_be_plotted_is_refused(chase):
    elsewhere = envs.record("idle", max_cycles=1)
    for call, cause in [
        (lambda: plots.positions([chase, elsewhere]), "games on one map"),
        (lambda: plots.deaths([]), "needs a Replay"),
        (lambda: plots.utility_curves(chase, 1), r"no utility scores for blue_0 \(idle-v0\)"),
        (lambda: plots.utility_curves(chase, "red0"), "did you mean 'red_0'"),
        (lambda: plots.action_timeline(chase, show="goal"), "holds no 'goal'"),
    ]:
        with pytest.raises(envs.InputError, match=cause):
            call()

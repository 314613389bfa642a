"""What every trick owes in every scenario: legal, repeatable play on its own knowledge."""

import numpy as np
import pytest
from staging import Fight, seated

from fogline import envs
from fogline.baselines.gauntlet import Camper, Sentry
from fogline.baselines.gauntlet.tricks import TRICKS
from fogline.envs.actions import CAST
from fogline.envs.support.errors import InputError

NAMES = [*TRICKS, "tricks"]


def game(name, seeds, policy, ticks=25, **options):
    """(ticks, worlds, units): the actions of a policy that plays every team."""
    arena = envs.Arena(name, len(seeds), threads=1, **options)
    arena.reset(seed=seeds)
    seating, history = seated(arena, policy), []
    for _ in range(ticks):
        history.append(seating.act())
        assert not arena.step(history[-1]).illegal.any()
    return np.array(history)


@pytest.mark.parametrize("name", envs.scenario_names())
@pytest.mark.parametrize(
    "options",
    [{}, {"vision": "private"}, *(pytest.param({"maps": maps}, marks=pytest.mark.slow) for maps in ("train", "test"))],
    ids=str,
)
def test_a_game_is_legal_and_the_same_at_any_batch_size(name, options):
    ticks = 3 if "vision" in options else 20  # Under private sight, each session is decided apart.
    alone, among = (game(name, seeds, "tricks", ticks, **options) for seeds in ([7], [*range(20, 43), 7]))
    assert np.array_equal(alone[:, 0], among[:, -1])
    assert not np.array_equal(alone[:, 0], among[:, 0])


@pytest.mark.parametrize("name", ["skirmish", "control"])
def test_a_game_is_the_same_on_both_back_ends(name):
    games = [game(name, [*range(24)], "tricks", maps="test", backend=backend) for backend in ("numpy", "numba")]
    assert np.array_equal(*games)


@pytest.mark.parametrize(("trick", "vision"), [("tricks", "fog"), ("tricks", "private"), ("ambusher", "private")])
def test_a_session_acts_as_it_would_alone_on_its_own_events(trick, vision):
    arena, policy = envs.Arena("skirmish", 24, vision=vision, threads=1), envs.make_policy(trick)
    team, seating = arena.teams[1], seated(arena, "rush")
    own = envs.TeamWorldState.blank(arena.scenario, 1, 24, session=2)
    team.sessions[2].subscribe(own.fold)
    arena.reset(seed=3)
    fought = False
    for _ in range(30):
        actions = seating.act()
        actions[:, team.units] = policy.act(team.world_state)
        assert np.array_equal(policy.act(own), actions[:, own.units])
        fought |= (actions[:, own.units] >= CAST).any()
        arena.step(actions)
    assert fought


@pytest.mark.parametrize("trick", NAMES)
@pytest.mark.parametrize(
    ("drawing", "mode"),
    [("12", "elimination"), ("1.*.2\n1....", "control"), ("1*.+.*2", "raid")],
    ids=["two cells", "one point", "a corridor"],
)
def test_a_trick_plays_on_odd_maps_with_other_kits(trick, drawing, mode):
    fight = Fight(drawing, mode=mode)
    seating = seated(fight.arena, trick)
    for _ in range(10):
        assert not fight.arena.step(seating.act()).illegal.any()


@pytest.mark.parametrize("trick", NAMES)
def test_a_state_with_no_worlds_gets_no_actions(trick):
    arena = envs.Arena("skirmish", 2, threads=1)
    arena.reset(seed=0)
    assert envs.make_policy(trick).act(arena.teams[0].world_state.select(worlds=np.zeros(2, bool))).shape == (0, 3)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Camper(depth=17), "depth"),
        (lambda: Sentry(posts=1.5), "posts"),
        (lambda: Sentry(spin=np.zeros(3)), "spin"),
        (lambda: Sentry(nook=np.int16([0, 99])), "nook"),
        (lambda: Sentry(nook=np.int16([0, 1])).act(Fight("1.2").state()), "nook has 2 values"),
        (lambda: envs.make_policy("sentry:hard"), "sentry"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(build, cause):
    with pytest.raises(InputError, match=cause):
        build()

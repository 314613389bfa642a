"""Nothing that an entrant keeps from one side of a game tells it about the other."""

import sys
import threading
from itertools import combinations
from types import ModuleType

import numpy as np
import pytest

from fogline import envs
from fogline.envs.policies.seeds import seed_for
from fogline.training import evaluate, tournament
from fogline.training.evaluation.schedule import make_schedule


def short(name):
    return envs.load_scenario(name).override(clock=2, zone=False)


class Spy:
    """Stands still, and notes each game's start in the object, and in the class."""

    starts: list

    def __init__(self, seed=0):
        self.seed, self.own = seed, []

    def act(self, state):
        if state.restarted.all():
            self.own.append(state.team)
            Spy.starts.append((self, state, state.key.copy(), np.column_stack([state.me.kit, state.site])))
        return np.zeros(state.shape, int)


@pytest.fixture(autouse=True)
def starts(monkeypatch):
    module = ModuleType("spies")
    module.Spy, module.spy = Spy, Spy()
    monkeypatch.setitem(sys.modules, "spies", module)
    monkeypatch.setattr(Spy, "starts", [], raising=False)
    return Spy.starts


@pytest.mark.parametrize("form", ["object", "spies:Spy", "spies:spy"])
@pytest.mark.parametrize(("scenario", "seats"), [("raid", 2), ("royale", 12)])
def test_no_object_plays_two_seats_even_against_itself_or_in_a_tournament(starts, form, scenario, seats):
    for play, sides in (
        (lambda spy: evaluate(spy, "idle", short(scenario), 6), 1),
        (lambda spy: evaluate(spy, spy, short(scenario), 6), 2),
        (lambda spy: tournament({"a": spy, "b": spy, "idle": "idle"}, short(scenario), 6), 4),
    ):
        starts.clear()
        play(Spy() if form == "object" else form)
        assert [len(spy.own) for spy, *_ in starts] == [1] * seats * sides


def test_the_object_itself_plays_the_last_side():
    spy, other = Spy(), Spy()
    evaluate(spy, other, short("duel"), 2)
    assert (spy.own, other.own) == ([1], [0])


def test_what_was_noted_by_row_as_red_is_not_the_enemy_of_that_row_as_blue(starts):
    result = evaluate(Spy(), "idle", short("raid"), 200)
    (_, _, red_keys, red_secrets), (_, _, blue_keys, _) = starts
    arena = envs.Arena(short("raid"), 100)
    red, blue = (team.world_state for team in arena.teams)
    arena.reset(seed=result.game_seeds[::2])
    games = [blue.key.tolist().index(key) for key in blue_keys]
    assert not (red_keys == red.key[games]).any()
    assert (red_secrets == np.column_stack([red.me.kit, red.site])[games]).all(axis=1).mean() < 0.1
    assert not set(red_keys) & set(blue_keys)


@pytest.mark.parametrize(("teams", "games"), [(2, 4), (2, 6), (2, 100), (3, 60), (4, 36)])
def test_no_seed_has_the_same_row_in_two_arrangements(teams, games):
    schedule = make_schedule(teams, games, seed=0)
    rounds = list(schedule.rounds(["a", "b"]))
    assert sorted(np.concatenate(rounds)) == list(range(games))
    assert not any((schedule.seeds[a] == schedule.seeds[b]).any() for a, b in combinations(rounds, 2))


def test_another_pair_has_the_same_games_in_other_rows(starts):
    tournament({"a": Spy(), "b": "idle", "c": "idle"}, short("duel"), 200)
    first, second = (keys for _, state, keys, _ in starts if state.team == 0)
    assert set(first) == set(second)
    assert (first == second).mean() < 0.1


def test_a_state_that_was_kept_shows_nothing_of_the_other_side(starts):
    evaluate(Spy(), "idle", short("raid"), 20)
    (_, red, keys, _), (_, blue, _, _) = starts
    assert not red.same_arena(blue)
    np.testing.assert_array_equal(red.key, keys)


def test_copies_share_only_the_parts_that_cannot_be_copied(starts):
    spy = Spy()
    spy.lock, spy.library = threading.Lock(), np
    evaluate(spy, "idle", short("duel"), 2)
    assert [(each.own, each.lock) for each, *_ in starts] == [([0], spy.lock), ([1], spy.lock)]


def test_an_object_that_cannot_be_copied_at_all_plays_one_side_at_most():
    class Connection(Spy):
        def __reduce_ex__(self, protocol):
            raise TypeError("it is open")

    with pytest.raises(envs.InputError, match=r"'Connection' cannot be copied.*module:factory"):
        evaluate(spy := Connection(), "idle", short("duel"), 2)
    evaluate(spy, "idle", short("duel"), 2, swap_sides=False)
    assert spy.own == [0]


def test_copies_keep_the_arena_and_the_subscribers_that_on_arena_gave_them(starts):
    spy = Spy()

    def wire(arena):
        spy.arena, spy.heard = arena, []
        arena.broker.subscribe(spy.heard.extend, kinds="start")

    evaluate(spy, "idle", short("duel"), 2, on_arena=wire)
    (twin, state, *_), _ = starts
    assert twin is not spy
    assert state.same_arena(twin.arena.teams[0].world_state)
    assert len(twin.heard) == 4


@pytest.mark.parametrize("seed", [0, 7])
def test_a_factory_gets_a_seed_that_does_not_pick_the_games(starts, seed):
    result = evaluate("spies:Spy", "idle", short("duel"), 20, seed)
    tournament(["spies:Spy", "idle"], short("duel"), 20, seed)
    (given,) = {spy.seed for spy, *_ in starts}
    assert not set(make_schedule(2, 20, given).seeds) & set(result.game_seeds)
    assert given != seed_for("spies:Spy", seed + 1)


def test_shipped_policies_and_checkpoints_keep_the_seed_itself(tmp_path):
    specs = ["random", "Utility:easy", "goap-v0", "fogline.baselines.rush:Rush", tmp_path, str(tmp_path)]
    assert [seed_for(spec, 7) for spec in specs] == [7] * len(specs)


@pytest.mark.parametrize("name", ["utility", "goap", "phantom"])
def test_a_copied_bot_plays_as_one_given_by_name(name):
    scenario = envs.load_scenario("duel").override(clock=40)
    assert evaluate(envs.make_policy(name), "rush", scenario, 4) == evaluate(name, "rush", scenario, 4)

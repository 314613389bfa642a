import copy
import pickle
import sys

import numpy as np
import pytest
from shapes import NARROW, WIDE
from staging import BACKENDS, Fight, seated

from fogline import envs
from fogline.envs.actions import CAST, IDLE, RUN
from fogline.envs.policies.handicaps import LEVELS
from fogline.training import evaluate


class Spy:
    """Notes what it is shown, and plays one action."""

    def __init__(self, action=IDLE):
        self.action, self.seen = action, []

    def act(self, state):
        self.seen.append({name: np.array(getattr(state.roster, name)[0]) for name in ("x", "health", "seen")})
        self.masks, self.distances = state.masks.copy(), state.enemies.distance.copy()
        return np.full(state.shape, self.action)


class Eager:
    """Casts whenever its masks allow."""

    def act(self, state):
        casts = np.arange(state.rules.num_actions) >= CAST
        noise = np.stack([state.random(purpose=action) for action in range(state.rules.num_actions)], axis=-1)
        return np.where(state.masks, noise + casts, -1).argmax(axis=-1)


def played(arena, *policies, ticks=40):
    seating, actions = seated(arena, *policies), []
    arena.reset(seed=0)
    for _ in range(ticks):
        actions.append(seating.act())
        assert not arena.step(actions[-1]).illegal.any()
    return np.array(actions)


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_enemy_is_seen_where_it_was_and_an_own_unit_where_it_is(backend):
    fight, spy = Fight("1.......2\n" + "." * 9, backend, vision="full"), Spy()
    policy = envs.handicap(spy, delay=2)
    for _ in range(4):
        policy.act(fight.state())
        fight.play("run E", "run W")
    assert [each["x"].tolist() for each in spy.seen] == [[0, 8], [1, 8], [2, 8], [3, 7]]
    assert [each["seen"][1] for each in spy.seen] == [0, 1, 2, 3]  # It takes what it sees for the present.
    assert spy.distances[0, 0, 0] == 4


def test_a_delayed_cast_hits_the_unit_that_was_meant_though_the_slots_have_changed():
    fight = Fight("1..2..\n....2.", vision="full", units={"kit": "ranger"})
    spy = Spy()
    policy = envs.handicap(spy, delay=2)
    for _ in range(2):
        policy.act(fight.state())
        fight.play("idle", "run E", "run W")
    spy.action = fight.action(0, "shot 0")
    assert policy.act(fight.state()).item() == fight.action(0, "shot 1")


def test_a_cast_at_one_that_has_left_its_range_is_masked():
    fight, spy = Fight("12....", vision="full"), Spy()
    policy, jab = envs.handicap(spy, delay=3), fight.action(0, "jab")
    policy.act(fight.state())
    assert spy.masks[0, 0, jab]
    fight.play("idle", "run E")
    policy.act(fight.state())
    assert (spy.distances[0, 0, 0], spy.masks[0, 0, jab]) == (1, False)


def test_a_new_game_is_not_shown_the_last():
    arena, spy = envs.Arena("duel", vision="full", max_cycles=4, backend="numpy"), Spy()
    played(arena, envs.handicap(spy, delay=3), "rush", ticks=8)
    assert [each["x"][1] for each in spy.seen[4:]] == [spy.seen[4]["x"][1]] * 4
    assert spy.seen[4]["seen"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        (WIDE, {}),
        (NARROW, {}),
        ("royale", {"vision": "full"}),
        ("ctf", {"vision": "private", "radio": True}),
        ("skirmish", {"kits": "test", "vision": "private"}),
    ],
)
def test_a_delayed_policy_makes_no_illegal_choice_and_plays_alike_on_both_back_ends(scenario, options):
    def game(backend):
        policies = (envs.handicap(each, delay=3, mistakes=0.1, temperature=1.5) for each in (Eager(), "goap"))
        return played(envs.Arena(scenario, 6, backend=backend, max_cycles=30, **options), *policies)

    first, second = map(game, BACKENDS)
    assert np.array_equal(first, second)
    assert (first % envs.Arena(scenario, **options).rules.num_actions >= CAST).any()


@pytest.mark.parametrize("bot", ["goap", "phantom", "champion"])
def test_without_a_weakness_it_plays_as_the_policy_does(bot):
    plain, wrapped = (played(envs.Arena("skirmish", 2), each, "rush") for each in (bot, envs.handicap(bot)))
    assert np.array_equal(plain, wrapped)


@pytest.mark.parametrize("weakness", [{"delay": 4}, {"mistakes": 0.3}, {"temperature": 3}])
@pytest.mark.parametrize("bot", ["goap", "champion"])
def test_each_weakness_costs_games(bot, weakness):
    result = evaluate(envs.handicap(bot, **weakness), bot, "skirmish", games=60, threads=1)
    assert result.score < 0.3
    assert result.illegal == 0


def shares_of(policy, actions):
    arena = envs.Arena("duel", 4000, backend="numpy")
    arena.reset(seed=0)
    state = arena.teams[0].world_state
    chosen = policy.act(state)
    assert np.take_along_axis(state.masks, chosen[..., None], axis=2).all()
    return [(chosen == action).mean() for action in actions], state.masks.sum(axis=2).mean()


def test_mistakes_are_random_legal_actions():
    (idle,), legal = shares_of(envs.handicap("idle", mistakes=0.2), [IDLE])
    assert idle == pytest.approx(0.8 + 0.2 / legal, abs=0.02)


@pytest.mark.parametrize(("temperature", "share"), [(0, 1), (0.5, 16 / 17), (2, 2 / 3)])
def test_a_temperature_divides_the_logits_of_a_policy_with_probabilities(temperature, share):
    class Torn(Spy):
        def act(self, state):
            self.probabilities = np.zeros(state.masks.shape)
            self.probabilities[..., [IDLE, RUN + 16]] = 0.8, 0.2
            return super().act(state)

    shares, _ = shares_of(envs.handicap(Torn(), temperature=temperature), [IDLE, RUN + 16])
    assert shares == pytest.approx([share, 1 - share], abs=0.02)


def test_each_team_and_session_has_its_own_copy_of_a_users_object():
    spy = Spy()
    played(envs.Arena("skirmish", vision="private", backend="numpy"), envs.handicap(spy, delay=1), ticks=3)
    assert len(spy.seen) == 3


def test_a_copy_and_a_snapshot_keep_what_it_has_yet_to_perceive():
    arena, policy = envs.Arena("skirmish", 4), envs.handicap("goap", delay=4, mistakes=0.1)
    played(arena, policy, ticks=14)
    world, memory = arena.snapshot(), policy.snapshot()

    def goes_on(player):
        arena.restore(world)
        seating = seated(arena, player)
        return [arena.step(actions := seating.act()) and actions for _ in range(6)]

    copies = [copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))]
    expected = goes_on(policy)
    policy.restore(memory)
    assert all(np.array_equal(goes_on(each), expected) for each in (*copies, policy))


def test_it_explains_as_its_policy_does_and_names_what_it_did_instead():
    fight, policy = Fight("1....2"), envs.handicap("utility", mistakes=1)
    action = policy.act(fight.state()).item()
    (told,) = policy.explain(0)
    assert "scores" in told
    assert fight.action(0, told["handicap"]) == action
    assert not hasattr(envs.handicap(Spy()), "explain")


@pytest.mark.parametrize(
    ("name", "versioned"),
    [("goap:easy", "goap-v1:easy"), ("Utility:Medium", "utility-v1:medium-v1"), ("goap-v0:easy", "goap-v0:easy")],
)
def test_a_level_is_one_handicap_for_all(name, versioned):
    bot, _, level = name.lower().partition(":")
    assert envs.policy_name(name) == envs.make_policy(name).name == envs.policy_name(versioned) == versioned
    games = [name, versioned, envs.handicap(bot, **vars(LEVELS[level])), bot]
    *alike, plain = (played(envs.Arena("duel", 4), each, "rush") for each in games)
    assert all(np.array_equal(alike[0], each) for each in alike[1:])
    assert not np.array_equal(alike[0], plain)


def test_a_factory_still_gets_a_level_as_its_argument(monkeypatch):
    monkeypatch.setitem(sys.modules, "spies", sys.modules[__name__])
    assert envs.make_policy("spies:Spy:easy").action == "easy"


@pytest.mark.parametrize(
    "bad", [{"delay": -1}, {"delay": 1.5}, {"mistakes": 2}, {"mistakes": "few"}, {"temperature": float("nan")}]
)
def test_a_bad_value_is_refused_by_name(bad):
    with pytest.raises(envs.InputError, match=f"{next(iter(bad))} must be"):
        envs.handicap("rush", **bad)

"""Seating a policy, and what it remembers."""

import numpy as np
import pytest

from fogline import envs


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda o, m: 1 / 0, r"'mine' raised ZeroDivisionError: .* \(test_seating.py, line \d+\)"),
        (lambda o, m: np.zeros(3, int), r"'mine' returned bad actions.*shape \(3, 3\)"),
        (lambda o, m: np.full((3, 3), 99), "action 99 of blue_0"),
    ],
)
def test_a_seated_policy_that_fails_is_named(arena, function, cause):
    seating = envs.Seating(arena)
    seating.seat(function, 1, name="mine")
    with pytest.raises(envs.InputError, match=cause):
        seating.act()


def test_a_seating_takes_a_teams_name_and_refuses_other_teams_and_masks(arena):
    seating = envs.Seating(arena)
    assert seating.seat("idle", "Blue").state.team == 1
    for team, cause in ((2, "from 0 to 1"), (-1, "from 0 to 1"), ("green", "choose from: red, blue")):
        with pytest.raises(envs.InputError, match=cause):
            seating.seat("idle", team)
    with pytest.raises(envs.InputError, match="bool mask"):
        seating.act(worlds=[0, 1, 2])


def test_each_session_and_world_can_have_its_own_policy(arena):
    seating = envs.Seating(arena)
    seating.seat(lambda o, m: np.full(m.shape[:2], 17), 1)
    seating.seat(lambda o, m: np.full(m.shape[:2], 18), 1, sessions=[0, 2], worlds=[2, 0])
    actions = seating.act(worlds=np.array([False, True, True]))
    assert actions.tolist() == [[0] * 6, [0, 0, 0, 17, 17, 17], [0, 0, 0, 18, 17, 18]]


def test_memory_follows_worlds_through_selections_and_forgets_finished_games(arena):
    memory, state, counts = envs.Memory({"calls": 0}, acted=np.int8(0)), arena.teams[0].world_state, []
    for worlds in ([0, 1, 2], [2, 0], [2], [1, 2, 0], [0, 1, 2]):
        shown = state.select(worlds, sessions=[2, 0])
        fields = memory.load(shown)
        fields.calls += 1
        fields.acted = fields.acted + 1
        memory.store(shown, fields)
        assert np.array_equal(fields.acted[:, 1], fields.calls)
        counts.append(fields.calls.tolist())
        arena.step(np.zeros((3, 6), int))
    assert counts == [[1, 1, 1], [2, 2], [3], [2, 4, 3], [1, 1, 1]]


class Roll:
    """Reads what only one session's state has, and keeps its notes in one list."""

    def __init__(self):
        self.notes = [{}]

    def act(self, state):
        self.known = (state.roster.seen >= 0).sum(axis=1)
        self.notes[0]["slot"] = state.slots.item()
        return np.full(state.shape, 1 + state.slots.item())

    def explain(self, world):
        self.notes[0]["world"] = world
        return self.notes


def private_seating():
    arena = envs.Arena("skirmish", 2, vision="private", backend="numpy")
    arena.reset(seed=0)
    return envs.Seating(arena)


def test_under_private_sight_any_policy_is_asked_and_heard_once_per_session():
    seating = private_seating()
    seat, silent = seating.seat(Roll(), 0, sessions=[2, 0]), seating.seat("idle", 1)
    actions = seating.act()
    assert actions.tolist() == [[1, 0, 3, 0, 0, 0]] * 2
    assert seat.explanations(0) == [{"slot": 2, "world": 0}, {"slot": 0, "world": 0}]
    assert silent.explanations(0) is None
    with pytest.raises(envs.InputError, match="explained=1"):
        seat.explanations(1)
    seat.act(actions, explained=1)
    assert seat.explanations(1) == [{"slot": 2, "world": 1}, {"slot": 0, "world": 1}]


def test_under_private_sight_a_broken_explain_stops_only_those_who_ask_for_it():
    seating, policy = private_seating(), Roll()
    policy.explain = lambda world: 1 / 0
    seat = seating.seat(policy, 0)
    assert seating.act()[0, :3].tolist() == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        seat.explanations(0)


def test_under_private_sight_each_session_has_its_own_memory_of_a_world():
    seating = private_seating()
    seating.arena.step(seating.act())
    team, memory = seating.arena.teams[1].world_state, envs.Memory(per_world={"plan": -1})
    first, second, _ = team.apart()
    kept = memory.load(second)
    kept.plan[:] = [7, 8]
    memory.store(second, kept)
    memory.store(first, memory.load(first))
    assert (memory.load(first).plan.tolist(), memory.load(second.select([1, 0])).plan.tolist()) == ([-1, -1], [8, 7])
    with pytest.raises(envs.InputError, match=r"state\.apart\(\)"):
        memory.load(team)


class Remembering:
    """Faces the way `first` says, and notes every team that it has met."""

    def __init__(self):
        self.first, self.teams = 17, set()

    def answer(self, teams, shape):
        self.teams |= teams
        return np.full(shape, self.first + len(self.teams) - 1)


class RememberingBot(Remembering):
    def act(self, state):
        return self.answer({state.team}, state.shape)


class RememberingFunction(Remembering):
    def __call__(self, observations, masks):
        return self.answer({observations.shape[1]}, masks.shape[:2])  # The teams' seats differ in size.


@pytest.mark.parametrize("kind", [RememberingBot, RememberingFunction])
def test_an_object_seated_for_two_teams_has_a_memory_for_each_and_follows_its_owner(arena, kind):
    seating, player = envs.Seating(arena), kind()
    seating.seat(player, 0)
    seating.seat(player, 1, sessions=[0, 1])
    for _ in range(2):
        assert seating.act()[0].tolist() == [17, 17, 17, 17, 17, 0]
    assert len(player.teams) == 1
    player.first = 20
    assert seating.act()[0].tolist() == [20, 20, 20, 20, 20, 0]


def test_an_object_seated_for_two_teams_still_snapshots_the_memory_of_both(arena):
    class Counting:
        memory = None

        def act(self, state):
            kept = self.memory.load(state)
            kept.calls += 1
            self.memory.store(state, kept)
            return kept.calls

    seating, player = envs.Seating(arena), Counting()
    player.memory = envs.Memory(calls=0)
    seating.seat(player, 0), seating.seat(player, 1)
    arena.step(seating.act())
    saved = player.memory.snapshot()
    assert (seating.act() == 2).all()
    player.memory.restore(saved)
    assert (seating.act() == 2).all()


def test_under_private_sight_each_session_has_its_own_copy_of_an_object():
    class Noting(Remembering):
        def act(self, state):
            return self.answer(set(state.slots.tolist()), state.shape)

        def explain(self, world):
            return [{"sessions": sorted(self.teams)}]

    arena = envs.Arena("skirmish", vision="private")
    seating = envs.Seating(arena)
    seat = seating.seat(player := Noting(), 0)
    arena.reset(seed=0)
    for first in (17, 20):
        player.first = first
        assert seating.act()[0, :3].tolist() == [first] * 3
    assert seat.explanations() == [{"sessions": [session]} for session in range(3)]

"""What a mod can do, in staged fights on both back ends."""

import copy
import pickle

import numpy as np
import pytest
from staging import BACKENDS, Fight, fingerprint, seated

from fogline import envs
from fogline.envs import GoalKind, InputError


class Does(envs.Mod):
    """Calls a function each tick, and another when a game starts."""

    def __init__(self, each_tick=None, at_start=None, **declared):
        vars(self).update(declared, _each_tick=each_tick, _at_start=at_start)

    def start(self, world):
        if self._at_start:
            self._at_start(world)

    def tick(self, world):
        if self._each_tick:
            self._each_tick(world)


class Regeneration(envs.Mod):
    def tick(self, world):
        world.units.health[(world.units.health > 0) & (world.units.health < 50)] += 1


class Empty(envs.Mod):
    def tick(self, world):
        pass


class Counter(envs.Mod):
    own_columns = {"ticks": "world", "hurt": "unit", "dice": 3}

    def tick(self, world):
        world.own.ticks += 1
        world.own.hurt += world.units.taken
        world.own.dice[:] = np.floor(world.random("dice", 3) * 1000)


def setting(table, column, value, at=...):
    def change(world):
        getattr(getattr(world, table), column)[at] = value

    return change


@pytest.fixture(params=BACKENDS)
def fight(request):
    def staged(drawing, *mods, **settings):
        made = Fight(drawing, request.param, options={"mods": mods}, **settings)
        made.heard = []
        made.arena.broker.subscribe(made.heard.extend)
        return made

    return staged


def kinds_told(fight, team):
    return [event.kind.name.lower() for event in fight.heard if event.team == team]


def test_a_change_is_seen_in_the_same_step_and_no_tick_runs_at_a_reset(fight):
    duel = fight("1.2", Regeneration(), units={"health": [10, 60]})
    assert duel.health == [10, 60]
    duel.play(times=3)
    assert duel.health == [13, 60]
    assert duel.state().me.health[0, 0] == 13


@pytest.mark.parametrize("name", ["duel", "control", "raid"])
def test_an_empty_mod_changes_nothing(name):
    arenas, heard = [envs.Arena(name, 4, max_cycles=30, mods=mods) for mods in (None, [Empty()])], ([], [])
    for arena, events in zip(arenas, heard, strict=True):
        arena.broker.subscribe(events.append)
        arena.reset(seed=3)
    seating = seated(arenas[0], "rush")
    for _ in range(70):
        actions = seating.act()
        for arena in arenas:
            arena.step(actions)
        assert fingerprint(arenas[0]) == fingerprint(arenas[1])
    plain, modded = map(envs.Events.concatenate, heard)
    assert np.array_equal(plain.id, modded.id)
    assert np.array_equal(plain.payload, modded.payload)


def test_a_unit_that_is_brought_to_no_health_dies_before_the_game_is_judged(fight):
    duel = fight("1.2", Does(setting("units", "health", 0, (0, 1))))
    step = duel.play()
    assert (step.terminated[0], step.winner[0], step.rewards[0].tolist()) == (True, 0, [1, -1])
    assert kinds_told(duel, 0).count("death") == 1


def test_it_then_waits_for_its_respawn_and_counts_in_a_deathmatch(fight):
    def smite(world):
        world.units.health[world.match.tick == 1, 1] = 0

    duel = fight("12", Does(smite), respawn=3, units={"carrying": 1})
    duel.play("idle", "slam")
    assert (duel.health[1], duel.windup[1], duel.carrying) == (0, 0, [1, 0])
    assert duel.state().scores.tolist() == [[1, 0]]
    duel.play(times=2)
    assert duel.health == [100, 0]
    duel.play()
    assert duel.health == [100, 100]


def test_damage_is_felt_credited_and_rewarded(fight):
    def burn(world):
        world.damage(np.array([[0, 30, 60, 60]]), by=np.array([[-1, 0, 0, -1]]))

    teams = fight("11.22", Does(burn), rewards={"damage": 0.2})
    step, red, blue = teams.play(), teams.state(0), teams.state(1)
    assert teams.health == [100, 70, 40, 40]
    assert (red.me.dealt.tolist(), red.me.taken.tolist()) == ([[60, 0]], [[0, 30]])  # An ally's damage earns nothing.
    assert blue.me.taken.tolist() == [[60, 60]]
    assert step.reward_components[0, :, 1] == pytest.approx([0.2 * 30 / 200, -0.2 * 120 / 200])
    step = teams.play()
    assert (red.me.kills.tolist(), step.winner[0]) == ([[1, 0]], 0)


def test_a_mod_can_finish_what_a_skill_began_and_both_have_the_kill(fight):
    teams = fight("112.2", Does(lambda world: world.damage([[0, 0, 95, 0]], by=0)))
    teams.play("idle", "jab")
    assert (teams.health[2], teams.kills) == (0, [1, 1, 0, 0])


def test_a_second_life_in_the_same_tick_is_no_death(fight):
    def revive(world):
        world.units.health[world.units.died] = 20

    duel = fight("12", Does(revive), units={"health": [100, 5]})
    assert not duel.play("jab").terminated[0]
    assert duel.health == [100, 20]
    assert not {"death", "respawn"} & set(kinds_told(duel, 0))


def test_a_mod_can_move_a_unit(fight):
    duel = fight("1..2", Does(setting("units", "x", 2, (0, 0))))
    duel.play()
    assert duel.state().me.x[0, 0] == 2
    assert duel.can(0, "jab")


def test_columns_can_be_assigned_and_swapped(fight):
    def swap(world):
        world.units.health, world.units.mana = world.units.mana, world.units.health
        world.units.potions = world.units.potions[:, ::-1]

    duel = fight("1.2", Does(swap), units={"health": 20, "potions": [1, 0]})
    duel.play()
    assert (duel.health, duel.mana, duel.potions) == ([50, 50], [20, 20], [0, 1])


@pytest.mark.parametrize(("winner", "ranks"), [(1, [1, 0]), (-1, [0, 0]), (None, [0, 1])])
def test_a_mod_can_end_the_game(fight, winner, ranks):
    duel = fight("1.2", Does(lambda world: world.end(world.match.tick == 2, winner)), units={"health": [90, 10]})
    assert not duel.play().terminated[0]
    assert duel.play().ranks[0].tolist() == ranks
    duel.arena.reset(seed=1)
    assert not duel.arena.step([[0, 0]]).terminated[0]


def test_a_mod_scores_in_a_mode_that_has_no_score(fight):
    scores = iter([[0, 4], [0, 0], [900, 500]])
    duel = fight("1.2", Does(lambda world: setting("sides", "score", next(scores))(world)), objective={"score": 5})
    for expected in ([0, 4], [0, 0]):
        assert not duel.play().terminated[0]
        assert duel.state().scores.tolist() == [expected]
    step = duel.play()
    assert step.winner[0] == 0
    assert all(map(duel.arena.observation_space.contains, step.observations[0]))


def test_a_mod_with_goals_is_the_mode(fight):
    def set_goals(world):
        world.goals.cell[:, 0, 1], world.goals.kind[:, 0, 1], world.goals.radius[:, 0, 1] = 2, GoalKind.WORK, 0
        world.goals.cell[:, 1, 0], world.goals.owner[:, 1, 0] = 0, 1

    def pay_work(world):
        world.sides.score[:] += world.by_team(world.units.worked)

    mod = Does(pay_work, set_goals, goal_names=("camp", "mine"))
    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    duel = fight(".1.2.", mod, respawn=5, teams=teams, units={"health": [100, 5]})
    red, blue = duel.state(0).goals, duel.state(1).goals
    assert (red.present.tolist(), red.cell[0, 0], red.number[0, 0]) == ([[True, False, False]], 2, 1)
    assert (blue.cell[0, 0], blue.kind[0, 0], blue.owner[0, 0]) == (4, GoalKind.STAND, 1)  # in its own frame
    assert not duel.can(0, "interact")
    duel.play("run E")
    duel.play("jab")  # A kill no longer scores.
    duel.play("interact", times=2)
    assert duel.state().scores.tolist() == [[2, 0]]


def test_an_event_reaches_its_team_alone_with_cells_in_its_frame(fight):
    def tell(world):
        world.publish("order", world.match.tick == 1, team=1, cell=1, urgency=7)
        world.publish("order", world.match.tick == 1, team=1, cell=0, urgency=8)

    teams = [{"name": "red", "size": 1}, {"name": "blue", "size": 1, "rotation": 180}]
    duel = fight("1...2", Does(tell, event_fields={"order": ("cell", "urgency")}), teams=teams)
    duel.play(times=3)
    order = duel.state(1).latest("order")
    assert (order.tick[0], order.cell[0], order.urgency[0]) == (1, 4, 8)
    assert duel.state(0).latest("order").tick[0] == -1
    assert [kinds_told(duel, team).count("mod") for team in (0, 1)] == [0, 2]
    duel.arena.reset(seed=0)
    assert duel.state(1).latest("order").tick[0] == -1


@pytest.mark.parametrize(("vision", "sees"), [("private", [1, 0, 0, 0, 0]), ("full", [1, 1, 0, 1, 1])])
def test_a_cell_is_seen_by_the_living_who_face_it_from_near_enough_and_through_no_wall(fight, vision, sees):
    found = []
    mod = Does(lambda world: found.append(world.sees(np.array([5]))))
    units = {"facing": ["E", "W", "E", "NE", "W"], "health": [9, 9, 0, 9, 9]}
    fight("111..........2\n#############.\n..1...........", mod, vision=vision, units=units).play()
    assert found[-1].tolist() == [sees]


@pytest.mark.parametrize(("vision", "told"), [("private", [-1, 0]), ("fog", [0, 0])])
def test_an_event_for_a_session_is_its_own_under_private_sight(fight, vision, told):
    mod = Does(at_start=lambda world: world.publish("hint", team=0, session=1), event_fields={"hint": ()})
    sessions = fight("11.2", mod, vision=vision).arena.teams[0].sessions
    assert [session.world_state.latest("hint").tick[0] for session in sessions] == told


@pytest.mark.parametrize("backend", BACKENDS)
def test_own_columns_are_reset_saved_and_copied_with_the_world(backend):
    arena = envs.Arena("duel", 3, backend=backend, mods=[Counter()], max_cycles=5)
    idle, own = np.zeros((3, 2), int), arena.own_columns()
    arena.reset(seed=0)
    arena.step(idle)
    saved, twins = arena.snapshot(), [copy.deepcopy(arena), pickle.loads(pickle.dumps(arena))]
    for each in (arena, *twins):
        each.step(idle)
    assert own.ticks.tolist() == [2, 2, 2]
    assert fingerprint(arena) == fingerprint(twins[0]) == fingerprint(twins[1])
    arena.restore(saved)
    arena.reset(worlds=[True, False, False])
    assert own.ticks.tolist() == [0, 1, 1]
    for _ in range(4):
        arena.step(idle)
    assert own.ticks.tolist() == [4, 0, 0]


def test_random_numbers_depend_on_the_game_and_not_on_the_batch():
    def dice(seeds):
        arena = envs.Arena("duel", len(seeds), mods=[Counter(), Counter()])
        arena.reset(seed=seeds)
        rolls = []
        for _ in range(2):
            arena.step(np.zeros((len(seeds), 2), int))
            rolls += [arena.own_columns(mod).dice.copy() for mod in (0, 1)]
        return np.hstack(rolls)

    assert np.array_equal(dice([5, 6, 7])[1], dice([6])[0])
    assert len(set(dice([5, 6]).ravel())) > 20


def test_random_cells_can_be_reached_and_cover_the_map(fight):
    drawn = set()
    duel = fight("1.#.\n.2#.\n..#.", Does(lambda world: drawn.update(world.random_cell("c", 50).ravel().tolist())))
    duel.play(times=2)
    assert drawn == {0, 1, 4, 5, 8, 9}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_world_that_has_ended_stands_still(backend):
    def hurry(world):
        world.end(world.ids == 0)
        world.damage(1)
        world.publish("late", team=0)
        world.sides.score[:] += 1

    arena = envs.Arena("duel", 2, backend=backend, autoreset=False, mods=[Does(hurry, event_fields={"late": ()})])
    arena.reset(seed=0)
    for _ in range(3):
        arena.step(np.zeros((2, 2), int))
    assert arena.world.sides.score[:, 0].tolist() == arena.teams[0].world_state.latest("late").tick.tolist() == [1, 3]
    assert arena.world.units.taken[0].tolist() == [1, 1]


def heal_and(change):
    def both(world):
        world.units.health[:] = 77
        change(world)

    return both


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (setting("units", "health", 2**40, (2, 1)), r"made world 2 impossible: units.health\[2, 1\] is 1099511627776"),
        (setting("units", "x", -1, (1, 0)), r"made world 1 impossible: units.x\[1, 0\] is -1"),
        (setting("units", "windup", 1, (2, 0)), r"made world 2 impossible: units.skill\[2, 0\]"),
        (setting("match", "tick", 0, 1), r"made world 1 impossible: match.tick\[1\] is 0, but must be 1"),
        (setting("sides", "score", -1, (1, 1)), r"sides.score\[1, 1\] is -1"),
        (setting("goals", "cell", 10**6, 2), r"goals.cell\[2, 0, 0\]"),
        (lambda world: (setting("units", "x", 5, 1)(world), setting("units", "y", 5, 1)(world)), "world 1 .*units.x"),
        (lambda world: world.units.helth, "helth.*did you mean 'health'"),
        (lambda world: 1 / 0, r"raised ZeroDivisionError.*test_mod_world.py"),
        (lambda world: world.damage(0.5), "whole numbers"),
        (lambda world: world.damage(1, by=2), "`by`"),
        (lambda world: world.end([1, 0, 0]), "bool mask"),
        (lambda world: world.end(True, winner=2), "winner"),
        (lambda world: world.publish("other"), "unknown event"),
        (lambda world: world.publish("note", size=10**6), "size of the event 'note'"),
        (lambda world: world.publish("note", np.ones((3, 17), bool), size=1), "at most 16 events"),
        (lambda world: setattr(world.units, "alive", False), "units.alive can only be read"),
        (lambda world: setattr(world, "score", 5), "world.score cannot be set"),
        (lambda world: world.own, "declares own_columns"),
        (lambda world: world.by_team(np.arange(2)), r"by_team\(\) needs an array"),
        (lambda world: world.steps(-1, 0), "cells"),
    ],
)
def test_a_fault_is_named_and_the_tick_is_played_without_the_mod(backend, change, cause):
    mod = Does(heal_and(change), goal_names=("hill",), event_fields={"note": ("size",)})
    arena = envs.Arena("duel", 3, backend=backend, mods=[mod])
    arena.reset(seed=0)
    with pytest.raises(InputError, match=f"mod 'Does' .*{cause}"):
        arena.step(np.zeros((3, 2), int))
    assert (arena.world.match.tick == 1).all()
    assert (arena.world.units.health != 77).all()
    mod._each_tick = None
    arena.step(np.zeros((3, 2), int))


def test_an_events_cell_must_be_on_the_map(fight):
    with pytest.raises(InputError, match="cell of the event 'here' is 3, which is off the map"):
        fight("1.2", Does(at_start=lambda world: world.publish("here", cell=3), event_fields={"here": ("cell",)}))


def test_a_goal_in_a_wall_is_refused(fight):
    with pytest.raises(InputError, match=r"goals.cell\[0, 0, 0\] is 1, but 1, 0 is in a wall"):
        fight("1#2\n...", Does(at_start=setting("goals", "cell", 1), goal_names=("hill",)))


@pytest.mark.parametrize(
    "write",
    [
        lambda units, value: setattr(units, "health", units.health * 0 + value),
        lambda units, value: units.health.__setitem__(slice(None), np.full((1, 2), value)),
        lambda units, value: units.health[0].__setitem__([True, True], value),
        lambda units, value: units.health.fill(value),
        lambda units, value: np.put(units.health, [0, 1], value),
        lambda units, value: np.putmask(units.health, units.alive, value),
        lambda units, value: np.place(units.health, units.alive, vals=value),
        lambda units, value: np.minimum.at(units.health, 0, value),
    ],
)
def test_a_fraction_is_refused_and_a_rounded_float_is_taken(write):
    def health_after(value):
        duel = Fight("1.2", "numpy", options={"mods": [Does(lambda world: write(world.units, value))]})
        duel.play()
        return duel.health

    assert health_after(7.0) == [7, 7]
    with pytest.raises(InputError, match=r"whole numbers, not 7\.5.*test_mod_world.py, line"):
        health_after(7.5)


def test_what_is_computed_from_a_column_is_ordinary():
    def halve(world):
        health = world.units.health
        assert (type(health + 1), type(health.sum())) == (np.ndarray, np.int64)
        shares = health.astype(float)
        shares[:] = 0.5
        health[:] = health * shares

    duel = Fight("1.2", "numpy", options={"mods": [Does(halve)]})
    duel.play()
    assert duel.health == [50, 50]


def test_a_mods_points_last_in_control_and_are_refused_in_a_raid():
    def bonus(world):
        world.sides.score[world.match.tick == 1, 0] += 1

    def scores(name, **declared):
        arena = envs.Arena(name, backend="numpy", mods=[Does(bonus, **declared)])
        arena.reset(seed=0)
        for _ in range(2):
            arena.step(np.zeros((1, arena.num_units), int))
        return arena.world.sides.score[0].tolist()

    assert scores("control") == scores("raid", goal_names=("hill",)) == [1, 0]
    with pytest.raises(InputError, match=r"mod 'Does' says: a raid's score .* cannot be changed"):
        scores("raid")

"""Whatever a mod writes, the process lives, the back ends agree, and nothing reaches another team."""

import numpy as np
import pytest
from doc_samples import ROOT
from secrecy import assert_equal, check_rebuilt_from_events, observed
from staging import BACKENDS, fingerprint, seated

from fogline import envs
from fogline.envs.world.checks import EDITABLE, GOAL_COLUMNS

COLUMNS = [(table, name) for table, names in (EDITABLE | {"goals": GOAL_COLUMNS}).items() for name in names]
EXTREMES = [-(2**63), -(2**31), -32769, -2, 127, 128, 4096, 32767, 65536, 2**32, 2**63 - 1]
SCENARIOS = ["duel", "control", "raid", "royale", ROOT / "examples/heroes.toml"]


class Vandal(envs.Mod):
    """Mostly small values, which may well pass, and now and then a wild one."""

    event_fields = {"noise": ("cell", "level")}

    def __init__(self, seed, with_goals):
        self.generator, self.goal_names = np.random.default_rng(seed), ("a", "b", "c", "d") * with_goals

    def number(self):
        return int(self.generator.choice(EXTREMES) if self.generator.random() < 0.1 else self.generator.integers(-1, 4))

    def start(self, world):
        self.tick(world)

    def tick(self, world):
        generator = self.generator
        for _ in range(generator.integers(1, 3)):
            table, name = COLUMNS[generator.integers(len(COLUMNS))]
            if (table != "goals" or self.goal_names) and (column := getattr(getattr(world, table), name)).size:
                at, number = tuple(generator.integers(column.shape)), np.array(self.number()).astype(column.dtype)
                column[at] = np.add(number, column[at]) if generator.random() < 0.5 else number
        some = generator.random(len(world)) < 0.5
        match generator.integers(8):
            case 0:
                world.damage(generator.integers(60, size=world.units.x.shape), by=self.number())
            case 1:
                world.end(some & (generator.random() < 0.2), self.number())
            case 2:
                world.publish("noise", some, self.number(), self.number(), cell=self.number(), level=self.number())
            case 3 if self.goal_names:
                world.goals.cell[:] = world.random_cell("goals", *world.goals.cell.shape[1:])
            case 4:
                world.units.health[~world.units.alive] = 1
            case 5:
                unit = generator.integers(world.rules.num_units)
                world.units.y[:, unit], world.units.x[:, unit] = np.divmod(world.random_cell("jump"), world.rules.side)
            case 6:
                at = 0, generator.integers(world.rules.num_units)
                world.units.skill[at], world.units.target[at] = self.number(), self.number()
                world.units.windup[at] = 1


def attempt(call, *arguments):
    """The refusal, if there is one."""
    try:
        call(*arguments)
    except envs.InputError as error:
        return str(error)
    return None


@pytest.mark.parametrize("seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 100))])
def test_random_writes_are_refused_or_played_alike_on_both_back_ends(seed):
    generator, scenario = np.random.default_rng(seed), SCENARIOS[seed % len(SCENARIOS)]
    options = {"vision": ("private", "fog") if seed % 3 == 0 else None, "max_cycles": 40}
    arenas = [envs.Arena(scenario, 3, backend=each, mods=[Vandal(seed, seed % 2)], **options) for each in BACKENDS]
    refusals = [{attempt(arena.reset, seed) for arena in arenas}]
    for _ in range(70):
        masks = arenas[0]._batch.knowledge.masks
        actions = (generator.random(masks.shape) * masks).argmax(axis=-1)
        refusals.append({attempt(arena.step, actions) for arena in arenas})
        assert fingerprint(arenas[0]) == fingerprint(arenas[1])
        assert abs(arenas[0]._batch.knowledge.observations).max() <= 8
    assert all(len(same) == 1 for same in refusals)
    causes = [cause for (cause,) in refusals if cause]
    assert 10 < len(causes) < 60
    assert all(cause.startswith("mod 'Vandal'") and " raised " not in cause for cause in causes)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))])
def test_the_bots_play_on_in_whatever_world_a_mod_leaves(seed):
    options = {"vision": ("private", "fog"), "radio": {"symbols": seed}, "max_cycles": 40}
    arena = envs.Arena(SCENARIOS[seed % len(SCENARIOS)], 3, mods=[Vandal(seed, seed % 2)], **options)
    seating = seated(arena, "goap", ("utility", "rush", "tricks", "phantom")[seed % 4])
    attempt(arena.reset, seed)
    played = [attempt(arena.step, seating.act()) is None for _ in range(60)]
    assert sum(played) > 10


class Whisperer(envs.Mod):
    """Gives the first team goals and events that depend on `secret`, and the others the same whatever it is."""

    event_fields = {"tip": ("cell", "level"), "gong": ()}
    goal_names = ("here", "there")

    def __init__(self, secret=0, session=None):
        self.secret, self.session = secret, session

    def tick(self, world):
        own = f"secret {self.secret}"
        often = world.random(own, 3) < 0.5
        world.publish("tip", often, 0, self.session, cell=world.random_cell(own, 3), level=self.secret)
        world.publish("gong", world.random("gong") < 0.3)
        world.goals.cell[:] = world.random_cell("all", 1, 2)
        if self.session is None:
            world.goals.cell[:, 0] = np.where(often[:, :2], world.random_cell(own, 2), -1)
            world.goals.progress[:, 0] = self.secret


def all_that_it_gets(secret, backend, team, session, vision, spoilt=False):
    """What one knower gets, in games that differ only in what the first team, or its first session, hears."""
    teller = None if team else 0
    arena = envs.Arena("skirmish", 3, backend=backend, vision=vision, radio=True, mods=[Whisperer(secret, teller)])
    arena.broker._routes[0, 1] = arena.rules.knower(team, session) if spoilt else -1
    heard, got, state = [], [], arena.teams[team].world_state.select(sessions=session)
    arena.broker.subscribe(heard.append, team, session=session)
    arena.reset(seed=0)
    talk, ours = np.random.default_rng(secret), arena.rules.team_of == 0
    for _ in range(8):
        step = arena.step(np.zeros((3, 6), int), talk.integers(9, size=(3, 6)) * ours * (team > 0))
        got += [heard[-1].id, heard[-1].payload, step.rewards[:, state.units], state.messages, *observed(arena, state)]
        got += [state.latest("tip").tick.copy(), state.goals.cell]
    return got


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("knower", [(1, None, "fog"), (1, 2, ("fog", "private")), (0, 1, "private")])
def test_messages_goals_and_private_events_reach_nobody_else(backend, knower):
    assert_equal(*(all_that_it_gets(secret, backend, *knower) for secret in (1, 2)))
    with pytest.raises(AssertionError):
        assert_equal(*(all_that_it_gets(secret, backend, *knower, spoilt=True) for secret in (1, 2)))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("vision", "session"), [("fog", None), (("private", "full"), 1)])
def test_what_a_mod_tells_is_rebuilt_from_a_subscription_alone(backend, vision, session):
    arena = envs.Arena("skirmish", 3, backend=backend, max_cycles=9, vision=vision, mods=[Whisperer(3)], reward="dense")
    check_rebuilt_from_events(arena, 12, session=session)

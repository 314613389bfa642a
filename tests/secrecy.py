"""What the tests of secrecy share: all that a knower gets, and sight by plain geometry."""

import functools
import math

import numpy as np
from staging import seated

from fogline import envs
from fogline.envs.arena.task import Observer
from fogline.envs.rewards import dense
from fogline.envs.scenario import WALL

BOTS = ("random", "rush", "utility", "goap", "phantom", "oracle")
FELT = ("dealt", "taken", "healed", "kills")
VIEWS = ("slots", "entities", "grid")


def observed(arena, state):
    """Every built-in observation of a state, and what it knows of effects, as a list of arrays."""
    views = [Observer(name, arena.rules)(state) for name in VIEWS]
    effects = [state.team_sizes, *(known for each in state.apart() for known in (each.statuses, each.pickups.ready))]
    return [*effects, *(array for view in views for array in (view.values() if isinstance(view, dict) else [view]))]


def assert_equal(ours, theirs):
    for mine, other in zip(ours, theirs, strict=True):
        assert np.array_equal(mine, other)


def check_rebuilt_from_events(arena, ticks, team=0, session=None):
    """A team's state, or one session's, and for a team its rewards too."""
    heard, live = [], arena.teams[team].world_state.select(sessions=session)
    arena.broker.subscribe(heard.append, team=team, session=session)
    rebuilt = envs.TeamWorldState.blank(arena.scenario, team, arena.num_worlds, session)
    seating, own = seated(arena, "rush"), live.units
    step = arena.reset(seed=1)
    for _ in range(ticks):
        events = heard.pop()
        events = events[(events.team == team) & (session is None or events.session == session)]
        if (events.tick > 0).any():
            rebuilt.fold(events[events.tick > 0])
            ended = step.terminated | step.truncated
            assert np.array_equal(rebuilt.observations[ended], step.final_observations[ended][:, own])
            if session is None:
                assert np.array_equal(rebuilt.reward_components, step.reward_components[:, team])
                assert np.array_equal(dense(rebuilt), step.rewards[:, own])
        if (events.tick == 0).any():
            rebuilt.fold(events[events.tick == 0])
        assert_equal(observed(arena, rebuilt), observed(arena, live))
        assert_equal(*([getattr(state.me, name) for name in FELT] for state in (rebuilt, live)))
        assert_equal((rebuilt.observations, rebuilt.masks), (step.observations[:, own], step.masks[:, own]))
        step = arena.step(seating.act())


def surely_unseen(scenario, terrain, watchers, x, y):
    """By plain geometry and with a margin, apart from the game's own tables."""
    for wx, wy, facing in watchers:
        length = math.hypot(x - wx, y - wy)
        off = abs((math.degrees(math.atan2(x - wx, wy - y)) - 45 * facing + 180) % 360 - 180)
        steps = np.linspace(0, 1, 40)
        line_x, line_y = wx + steps * (x - wx), wy + steps * (y - wy)
        inside = (abs(line_x - line_x.round()) < 0.45) & (abs(line_y - line_y.round()) < 0.45)
        walled = (inside & (terrain[line_y.round().astype(int), line_x.round().astype(int)] == WALL)).any()
        outside = length > scenario.sight.radius + 1 or (
            length > scenario.sight.near + 1 and off > scenario.sight.cone / 2 + 1
        )
        if not (walled or outside):
            return False
    return True


@functools.cache
def loaded_bot(name):
    bot = envs.make_policy(name)
    return bot, bot.snapshot() if hasattr(bot, "snapshot") else None


def fresh_bot(name):
    """With a blank memory, but loaded only once."""
    bot, blank = loaded_bot(name)
    if blank is not None:
        bot.restore(blank)
    return bot


def gets(arena, actions, team, session):
    heard, state = [], arena.teams[team].world_state.select(sessions=session)
    with arena.broker.subscribe(heard.append, team=team, session=session):
        step = arena.step(actions)
    assert not step.terminated.all()
    events = heard[0][~step.terminated[heard[0].world]]  # At the end, health breaks ties in public.
    results = [array[:, state.units] for array in (step.observations, step.masks, step.rewards, step.illegal)]
    known = [*observed(arena, state), *(getattr(state.me, name) for name in FELT), step.reward_components[:, team]]
    bots = [fresh_bot(name).act(state) for name in BOTS]
    return [events.id, events.payload, *(array[~step.terminated] for array in (*results, *known, *bots))]

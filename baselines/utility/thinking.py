"""The compiled tick of a utility policy: every Action scores, the orchestrator picks, and the pick executes."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import NO_CELL, Agent, next_world, perceive, roll
from fogline.baselines.common.casting import if_legal
from fogline.baselines.common.compiled import ZERO, at, boxed, call, f32, inline, signed
from fogline.baselines.common.kits import ARCHETYPES
from fogline.baselines.common.minds import Stamped, outdated
from fogline.baselines.utility.orchestrator import LONGEST_RUN, NO_ACTION, choose
from fogline.baselines.utility.records import NOTES
from fogline.baselines.utility.routines import ALIVE, ALWAYS, IN_A_FIGHT, LEAVE, PERFORM, RATE, SETTINGS, WHEN
from fogline.baselines.utility.sensing import follow
from fogline.envs.actions import IDLE, INTERACT
from fogline.envs.support.columns import Array, Column, T, Table

SCORING, ACTING = 1, 2  # The stages. Actions in NumPy take their turn between them.
_OWN = len(ARCHETYPES)


class Mind(Stamped[T]):
    active = runtime = Column()  # the running Action, and the ticks for which it has been executed
    switches = Column(np.int32)
    goal = length = Column()  # the end of its journey, and the farthest that it has been from there


class Decision(Table[T]):
    before = active = Column(np.int8)  # the Action of the last tick, and of this one
    fumbled = Column(np.bool_)
    switches = Column(np.int32)


class Conduct(Table[T]):
    stages = reaction = Column(np.int64)
    casts = Column(np.int64)  # a bit for each that it may use
    clumsiness = Column(np.float32)  # INTERACT over the share of ticks that it fumbles, or 0


def deliberate(
    fields: Any,
    conduct: Array,
    table: Array,
    standings: Array,
    weights: Array,
    orders: Array,
    order_of: Array,
    minds: Array,
    notes: Array,
    scores: Array,
    decisions: Array,
    actions: Array,
) -> None:
    """The rows of `weights` are each archetype's, the Actions' own, and the weightings. `order_of` is by session."""
    agent, how = boxed(fields), conduct[0]
    while next_world(agent):
        for column in range(len(agent.sessions)):
            perceive(agent, agent.sessions[column])
            agent.casts &= how.casts
            follow(agent, orders[agent.row, order_of[column]])
            mind, own = minds[agent.world, agent.slot], notes[agent.world, agent.slot]
            rated, decision = scores[agent.row, column], decisions[agent.row, column]
            if how.stages & SCORING:
                _recall(agent, mind, own)
            agent.progress = f32(mind.length - agent.way) / f32(max(mind.length, 1))
            if how.stages & SCORING:
                _score(agent, table, weights, own, rated)
            if how.stages & ACTING:
                weighting, alive = at(_OWN + 1 + agent.order.weighting), f32(agent.me.alive)
                for action in range(len(rated)):
                    rated[action] *= weights[weighting, action] * alive
                decision.before = mind.active
                picked = choose(standings, rated, signed(mind.active), mind.runtime) if alive else NO_ACTION
                _switch(agent, how, mind, picked, table, own)
                actions[agent.row, column] = _act(agent, how, mind, decision, table, own)
                decision.active, decision.switches = mind.active, mind.switches


@inline
def _run(agent: Agent, table: Array, notes: Array, action: int, column: int) -> float:
    """The result of an Action's routine in that column of the table, or 0 if it has none."""
    routine, settings = table[at(action), at(column)], table[at(action), at(SETTINGS + agent.archetype)]
    return call(routine, settings, notes[at(action)], agent) if routine else ZERO


@inline
def _score(agent: Agent, table: Array, weights: Array, notes: Array, scores: Array) -> None:
    circumstance = IN_A_FIGHT if agent.known else ALIVE if agent.me.alive else ALWAYS
    archetype = at(agent.archetype)
    for action in range(len(scores)):
        score = _run(agent, table, notes, action, signed(RATE)) if table[action, WHEN] <= circumstance else ZERO
        scores[action] = score * weights[archetype, action] * weights[_OWN, action]


@inline
def _recall(agent: Agent, mind: Mind, notes: Array) -> None:
    if outdated(mind, agent):
        mind.active, mind.runtime, mind.switches, mind.goal = NO_ACTION, 0, 0, NO_CELL
        for action in range(len(notes)):
            for note in range(NOTES):
                notes[action, note] = 0
    goes_on = mind.goal == agent.order.cell and agent.me.alive > 0
    mind.goal, mind.length = agent.order.cell, max(mind.length * goes_on, agent.way)


@inline
def _switch(agent: Agent, how: Conduct, mind: Mind, picked: int, table: Array, notes: Array) -> None:
    """One that is stunned or winding up has nothing to decide."""
    active = signed(mind.active)
    attentive = agent.able and (how.reaction == 1 or mind.runtime >= how.reaction or active == NO_ACTION)
    picked = picked if attentive or not agent.me.alive else active
    if picked != active:
        if active != NO_ACTION:
            _run(agent, table, notes, active, signed(LEAVE))
        mind.switches += active != NO_ACTION and picked != NO_ACTION
        mind.active, mind.runtime = picked, 0


@inline
def _act(agent: Agent, how: Conduct, mind: Mind, decision: Decision, table: Array, notes: Array) -> int:
    active, action = signed(mind.active), IDLE
    if agent.able and active != NO_ACTION:
        action = signed(_run(agent, table, notes, active, signed(PERFORM)))
    mind.runtime += mind.runtime < LONGEST_RUN
    # A fumble is an aimless step or turn, or a moment's daze.
    aimless = f32(roll(agent, 1)) * f32(2**-24) * how.clumsiness if how.clumsiness else f32(INTERACT)
    decision.fumbled = aimless < INTERACT
    if decision.fumbled:
        action = signed(aimless)
    return if_legal(agent, action)

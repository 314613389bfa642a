"""`skill_features`, for chosen rows of an arena's arrays."""

import numpy as np

from fogline.agents.networks.numba.ramps import (
    facing_in,
    frame_toward,
    ramps_of,
    turned,
    unit_vector,
    write_bearings,
)
from fogline.agents.networks.skill_features import (
    CLOSE_CELLS,
    CONTEST,
    CROWD,
    FIRST_AT,
    GATES,
    GATES_AT,
    KIT_AT,
    LATE,
    OWN_WIDTH,
    PRESENT_AT,
    REACHES,
    SOFTNESS,
    SOON,
    SUMS_AT,
    TABLES,
    WAY_AT,
)
from fogline.envs.jit.compiler import at, inline, kernel
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.entities_v1_fields import GOALS, ME, PLACES, SKILLS, UNITS
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.limits import MAX_TARGETS

_ME, _UNIT, _SKILL, _GOAL, _PLACE, _GOAL_WIDTH = ME.at, UNITS.at, SKILLS.at, GOALS.at, PLACES.at, GOALS.width
# What turns a field into its integer
_CELLS, _TICKS, _COUNT, _KITS = 1 / UNITS.scale[[_UNIT.dx, _UNIT.cooldown, _UNIT.casting, _UNIT.kit]]
_ZERO, _HALF, _ONE, _SOFTNESS, _SOON, _LATE, _CLOSE = np.array(
    [0, 0.5, 1, SOFTNESS, SOON, LATE, CLOSE_CELLS], np.float32
)
_me_ramps, _body_ramps, _goal_ramps = (ramps_of(TABLES[key]) for key in ("me", "body", "goals"))
_unit_ramps, _place_ramps = (ramps_of(TABLES[key]) for key in ("units", "places"))
_BODY_AT = len(TABLES["me"].least)
_GOALS_AT = _BODY_AT + len(TABLES["body"].least)


def write_skill_features(observations: dict[str, Array], book: Array, rows: Array, out: dict[str, Array]) -> None:
    given = [observations[key] for key in ("me", "enemies", "allies", "skills", "places")]
    goals = observations["goals"].reshape(len(observations["goals"]), observations["goals"].shape[1] * _GOAL_WIDTH)
    features = [out[key] for key in ("own", "enemies", "allies", "places", "frame", "target_slots")]
    _write(tuple(map(read_only, [*given, goals, book])), rows, tuple(features))


@kernel
def _write(observations: tuple[Array, ...], rows: Array, out: tuple[Array, ...]) -> None:
    me, enemies, allies, skills, places, goals, book = observations
    own, enemy_rows, ally_rows, place_rows, frames, target_slots = out
    for number in range(len(rows)):
        row = at(rows[number])
        x, y = goals[row, _GOAL.dx], goals[row, _GOAL.dy]
        if enemies[row, 0, _UNIT.present]:
            x, y = enemies[row, 0, _UNIT.dx], enemies[row, 0, _UNIT.dy]
        frames[number] = frame = frame_toward(x, y)
        target_slots[number] = min(max(int(me[row, _ME.target_slots] * _COUNT), 1), MAX_TARGETS)
        _me_ramps(frame, me[row], own[number])
        _body_ramps(frame, allies[row, 0], own[number, _BODY_AT:])
        _goal_ramps(frame, goals[row], own[number, _GOALS_AT:])

        own_facing, sums = facing_in(frame, allies[row, 0], _UNIT.facing_x), own[number, SUMS_AT:]
        _blank(sums)
        for side in range(2):
            units, features = (allies[row], ally_rows[number]) if side else (enemies[row], enemy_rows[number])
            for place in range(len(units)):
                unit = units[place]
                if unit[_UNIT.distance]:
                    _add_to_sums(frame, unit, goals[row], sums[side * (CROWD + CONTEST) :])
                if place < len(features) and not unit[_UNIT.present]:
                    _blank(features[place])
                elif place < len(features):
                    _unit(frame, unit, own_facing, place == 0, len(book), features[place])
                    is_self = side == 1 and place == 0
                    distance = (enemies[row, 0] if is_self else unit)[_UNIT.distance] * _CELLS
                    _gates(unit, book[at(features[place, KIT_AT])], skills[row], is_self, distance, features[place])
        for feature in range(OWN_WIDTH - SUMS_AT):
            sums[feature] = _SOFTNESS * sums[feature] / (_SOFTNESS + abs(sums[feature]))

        for place in range(place_rows.shape[1]):
            if places[row, place, _PLACE.present]:
                _place_ramps(frame, places[row, place], place_rows[number, place])
            else:
                _blank(place_rows[number, place])


@inline
def _blank(values: Array) -> None:
    for value in range(len(values)):
        values[value] = 0


@inline
def _unit(frame: int, unit: Array, own_facing: tuple[float, float], first: bool, kits: int, out: Array) -> None:
    dx, dy = turned(frame, unit[_UNIT.dx] * _CELLS, unit[_UNIT.dy] * _CELLS)
    out[PRESENT_AT], out[FIRST_AT], out[KIT_AT] = 1, first, min(max(int(unit[_UNIT.kit] * _KITS), 0), kits - 1)
    write_bearings(dx, dy, facing_in(frame, unit, _UNIT.facing_x), own_facing, out[WAY_AT:])
    _unit_ramps(frame, unit, out[FIRST_AT + 1 :])


@inline
def _gates(unit: Array, kit: Array, own_skills: Array, is_self: bool, distance: float, out: Array) -> None:
    for slot in range(len(kit)):
        present, wait = kit[slot, _SKILL.present], unit[_UNIT.cooldown + slot] * _TICKS
        unready = max(min(wait / _SOON, _ONE), _ONE - own_skills[slot, _SKILL.ready] if is_self else _ZERO)
        in_reach = min(max((kit[slot, _SKILL.range] * _CELLS - distance) * _HALF + _ONE, _ZERO), _ONE)
        gates = out[at(GATES_AT + slot * GATES) :]
        gates[0], gates[1], gates[2] = present, present * unready, present * min(wait / _LATE, _ONE)
        gates[3] = present if unit[_UNIT.casting] * _COUNT == slot + 1 else _ZERO
        gates[4] = present * in_reach * (_ONE - unready) if distance > 0 else _ZERO


@inline
def _add_to_sums(frame: int, unit: Array, goals: Array, sums: Array) -> None:
    """The crowd and the contest of a unit's side."""
    dx, dy = turned(frame, unit[_UNIT.dx], unit[_UNIT.dy])
    (x, y), health = unit_vector(dx * _CELLS, dy * _CELLS), unit[_UNIT.health]
    for reach in range(len(REACHES)):
        mass = health * max(_ONE - unit[_UNIT.distance] * _CELLS / REACHES[reach], _ZERO)
        sums[3 * reach] += mass
        sums[3 * reach + 1] += mass * x
        sums[3 * reach + 2] += mass * y
    for slot in range(OBJECTIVE_SLOTS):
        goal = goals[slot * _GOAL_WIDTH :]
        mine = max(abs(goal[_GOAL.dx]), abs(goal[_GOAL.dy])) * _CELLS
        theirs = max(abs(goal[_GOAL.dx] - unit[_UNIT.dx]), abs(goal[_GOAL.dy] - unit[_UNIT.dy])) * _CELLS
        sums[CROWD + 2 * slot] += goal[_GOAL.present] * min(max((mine - theirs + _ONE) * _HALF, _ZERO), _ONE)
        sums[CROWD + 2 * slot + 1] += goal[_GOAL.present] * health * max(_ONE - theirs / _CLOSE, _ZERO)

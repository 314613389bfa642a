"""`team_features`, for chosen rows of an arena's arrays."""

import numpy as np

from fogline.agents.networks.numba.ramps import (
    facing_in,
    frame_toward,
    ramps_of,
    turned,
    unit_vector,
    write_bearings,
)
from fogline.agents.networks.team_features import (
    BEARINGS_AT,
    CLOSE_CELLS,
    CONTEST,
    CROWD,
    CROWD_AT,
    REACHES,
    SOFTNESS,
    TABLES,
)
from fogline.envs.jit.compiler import at, inline, kernel
from fogline.envs.knowledge.records import OBJECTIVE_SLOTS
from fogline.envs.observations.fields import CASTER_ROW, FIXED_ROWS, OBJECTIVES, UNITS
from fogline.envs.support.columns import Array

_UNIT, _GOAL, _CELLS = UNITS.at, OBJECTIVES.at, np.float32(1 / UNITS.scale[UNITS.at.dx])
_ZERO, _ONE, _SOFTNESS = np.array([0, 1, SOFTNESS], np.float32)
_FADING, _HALF, _CLOSE_FADING = 1 / REACHES, np.float32(0.5), np.float32(1 / CLOSE_CELLS)
_GOAL_WIDTH = OBJECTIVES.width
_me_ramps, _objective_ramps = (ramps_of(TABLES[key]) for key in ("me", "objectives"))
_skill_ramps, _unit_ramps = (ramps_of(TABLES[key]) for key in ("skills", "units"))
_OBJECTIVES_AT = len(TABLES["me"].least)
_SKILLS_AT = _OBJECTIVES_AT + len(TABLES["objectives"].least)


def write_team_features(observations: dict[str, Array], rows: Array, out: dict[str, Array]) -> None:
    goals, skills = (observations[key].reshape(len(observations[key]), -1) for key in ("objectives", "skills"))
    _write(observations["me"], observations["units"], goals, skills, rows, out["own"], out["units"], out["frame"])


@kernel
def _write(
    me: Array, units: Array, goals: Array, skills: Array, rows: Array, own: Array, unit_features: Array, frames: Array
) -> None:
    for number in range(len(rows)):
        row, out = at(rows[number]), own[number]
        x, y = goals[row, _GOAL.dx], goals[row, _GOAL.dy]
        if units[row, 0, _UNIT.present]:
            x, y = units[row, 0, _UNIT.dx], units[row, 0, _UNIT.dy]
        frames[number] = frame = frame_toward(x, y)
        _me_ramps(frame, me[row], out)
        _objective_ramps(frame, goals[row], out[_OBJECTIVES_AT:])
        _skill_ramps(frame, skills[row], out[_SKILLS_AT:])
        _units(frame, units[row], unit_features[number], out[CROWD_AT:])
        _contest(units[row], goals[row], out[CROWD_AT + CROWD :])
        for feature in range(CROWD_AT, CROWD_AT + CROWD + CONTEST):
            out[feature] = _SOFTNESS * out[feature] / (_SOFTNESS + abs(out[feature]))


@inline
def _units(frame: int, units: Array, unit_features: Array, crowd: Array) -> None:
    own = facing_in(frame, units[CASTER_ROW], _UNIT.facing_x)
    for feature in range(CROWD):
        crowd[feature] = 0
    for place in range(len(units)):
        unit = units[place]
        if not unit[_UNIT.present]:
            for feature in range(unit_features.shape[1] if place < FIXED_ROWS else 0):
                unit_features[place, feature] = 0
            continue
        dx, dy = turned(frame, unit[_UNIT.dx] * _CELLS, unit[_UNIT.dy] * _CELLS)
        x, y = unit_vector(dx, dy)
        distance = unit[_UNIT.distance] * _CELLS
        for reach in range(len(_FADING) if distance else 0):
            mass = unit[_UNIT.health] * max(_ONE - distance * _FADING[reach], _ZERO)
            start = at(3 * reach + (0 if unit[_UNIT.enemy] else CROWD // 2))
            crowd[start] += mass
            crowd[at(start + 1)] += mass * x
            crowd[at(start + 2)] += mass * y
        if place < FIXED_ROWS:
            _unit_ramps(frame, unit, unit_features[place])
            facing = facing_in(frame, unit, _UNIT.facing_x)
            write_bearings(dx, dy, facing, own, unit_features[place, BEARINGS_AT:])


@inline
def _contest(units: Array, goals: Array, out: Array) -> None:
    for feature in range(CONTEST):
        out[feature] = 0
    for slot in range(OBJECTIVE_SLOTS):
        goal = goals[slot * _GOAL_WIDTH :]
        x, y = goal[_GOAL.dx], goal[_GOAL.dy]
        mine = max(abs(x), abs(y)) * _CELLS
        for place in range(len(units) if goal[_GOAL.present] else 0):
            unit = units[place]
            if unit[_UNIT.distance]:
                theirs = max(abs(x - unit[_UNIT.dx]), abs(y - unit[_UNIT.dy])) * _CELLS
                start = at(4 * slot + (0 if unit[_UNIT.enemy] else 2))
                out[start] += min(max((mine - theirs + _ONE) * _HALF, _ZERO), _ONE)
                out[at(start + 1)] += unit[_UNIT.health] * max(_ONE - theirs * _CLOSE_FADING, _ZERO)

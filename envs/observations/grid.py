"""The `grid` observation: channels over the cells around a unit, and a vector for what no cell shows."""

from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.builtin import BuiltIn
from fogline.envs.observations.fields import (
    CHANNELS,
    FADING,
    GRID_ME,
    IN_SIGHT,
    PATCH_RADIUS,
    PATCH_SIDE,
    DictLayout,
    Fields,
    grid_me,
)
from fogline.envs.observations.layout import NUM_FEATURES, OBJECTIVE
from fogline.envs.observations.observed import Observed
from fogline.envs.observations.viewpoint import Viewpoint, viewpoints
from fogline.envs.scenario import COVER, WALL
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules, per_rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call

_AT = CHANNELS.at
_PATCH_BOUND = np.broadcast_to(CHANNELS.bound[:, None, None], (CHANNELS.width, PATCH_SIDE, PATCH_SIDE))


class Grid(BuiltIn):
    """`"grid"` is a `Dict` of two float32 arrays: an image of the cells around the unit, and a vector.

    **`grid`** is (9, 11, 11): channels, y and x in the team's frame, with the unit in the middle.
    `arena.layout["grid.CHANNEL"]` is a channel's index. A channel is 0 except as follows:

    - `wall`, `cover`: 1 on such terrain. Everything beyond the map is wall.
    - `door`: 1 on a closed door and -1 on an open one, as last seen.
    - `sight`: 1 where a unit would be seen now, by the team or, under private sight, by the session. It goes by the
      doors as last seen, and by sight as statuses have changed it. A hidden enemy may stand there unseen.
    - `ally`, `enemy`: 1 on a unit in sight. On a remembered one it is (32 - age) / 64, and at least 1/64.
    - `health`: that unit's health / 128. Where several share a cell, it is that of the one in sight, or else the
      greatest.
    - `objective`: 1 on the objective in slot 0, and 0.5 on the others.
    - `zone`: 1 on cells outside the safe zone that are not walls.

    **`me`** has 111 values in the built-in scenarios: the `me` of
    [`entities`][fogline.envs.observations.entities.Entities], and the slices below, with a value for each slot of
    [`slots`][fogline.envs.observations.slots]. They tell whom a cast would aim at, and lead to objectives beyond the
    grid.

    | slots | flags and signs | other fields, and what they are divided by |
    |---|---|---|
    | 4 | `enemy_known`, `enemy_visible`, `enemy_clear` | `enemy_dx`, `enemy_dy` by 8 |
    | 3 | `ally_present` | `ally_dx`, `ally_dy` by 8 |
    | 3 | `objective_present`, `objective_heading_x`, `objective_heading_y` | `objective_path` by 16 |
    | 3 | `objective_owner` | `objective_progress` by 100 |

    In another scenario, the enemy and ally slices have its number of slots, and `cooldown_4` and on follow at the end.
    A dead unit's grid and slots are all 0. This observation shows no statuses, areas or tiles.
    """

    name = "grid"
    reads_features = True
    layout = DictLayout({"grid": CHANNELS, "me": GRID_ME})

    def own_layout(self, rules: Rules) -> DictLayout:
        me, _ = _me(rules)
        return self.layout if me is GRID_ME else DictLayout({"grid": CHANNELS, "me": me})

    def own_bounds(self, rules: Rules) -> dict[str, Array]:
        return {"grid": _PATCH_BOUND, "me": _me(rules)[0].bound}

    def writer(self, knowledge: Observed, units: Array, out: dict[str, Array]) -> "Call":
        from fogline.envs.observations.numba.grid import writer

        rules, (me, slotted) = knowledge.rules, _me(knowledge.rules)
        tables = me.scale, _ground(rules), _cones(rules), slotted, *knowledge.packed_features()
        return writer(knowledge, units, [out["me"], out["grid"]], *tables)

    def write_in_numpy(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array]) -> None:
        rules, (me, slotted) = knowledge.rules, _me(knowledge.rules)
        everywhere, corner = np.arange(len(worlds)), _margin(rules) - PATCH_RADIUS
        for who, sessions in viewpoints(knowledge, worlds, units):
            patches = np.lib.stride_tricks.sliding_window_view(_whole_map(who), (PATCH_SIDE, PATCH_SIDE), axis=(2, 3))
            for place, unit in sessions:
                features, x, y = who.features(unit), who.roster.x[:, unit], who.roster.y[:, unit]
                patch = patches[everywhere, :, y + corner, x + corner]
                goal_y, goal_x = np.divmod(features[:, OBJECTIVE.cell], rules.side)
                near = (np.maximum(abs(goal_x - x), abs(goal_y - y)) <= PATCH_RADIUS) & (who.now.goals > 0)
                patch[near, _AT.objective, (goal_y - y + PATCH_RADIUS)[near], (goal_x - x + PATCH_RADIUS)[near]] = 2
                patch *= who.roster.alive[:, unit, None, None, None]
                out["grid"][:, place] = patch * CHANNELS.scale[:, None, None]
                out["me"][:, place] = np.hstack([who.me(unit), features[:, slotted]]) * me.scale


@per_rules
def _me(rules: Rules) -> tuple[Fields, Array]:
    """The fields of `me`, and where those beyond ME lie in `Viewpoint.features`."""
    fields, borrowed = grid_me(rules.target_slots, rules.skill_slots)
    return fields, np.array([index for name in borrowed for index in appendix_of(rules).indices(name, NUM_FEATURES)])


def _margin(rules: Rules) -> int:
    """How far maps are padded, so that no patch and no line of sight leaves them."""
    return max(PATCH_RADIUS, rules.game.reach)


@per_rules
def _ground(rules: Rules) -> Array:
    """(boards, 3, y, x), padded: walls, cover, and the distance from the zone's centre of what is no wall."""
    padding = ((0, 0), *[(_margin(rules),) * 2] * 2)
    terrain = np.pad(rules.terrain, padding, constant_values=WALL)
    ring = np.pad(rules.cells.ring.reshape(rules.terrain.shape), padding)
    return np.ascontiguousarray(np.stack([terrain == WALL, terrain == COVER, ring * (terrain != WALL)], 1), np.int16)


@per_rules
def _cones(rules: Rules) -> Array:
    """(sight radii, facings, cells in view, 2): the line to each, and how far on it lies in a flat, padded map.

    A cone with fewer cells than the others repeats some. Only the radii that a unit can have are filled in.
    """
    reach = rules.game.reach
    dy, dx = (axis.ravel() for axis in np.mgrid[-reach : reach + 1, -reach : reach + 1])
    lines = {
        (int(rules.sight_radius(statuses)), facing): np.flatnonzero(rules.in_view(dx, dy, np.array(facing), statuses))
        for statuses in map(np.array, (0, *(1 << np.flatnonzero(rules.statuses.sight))))
        for facing in range(8)
    }
    line = np.zeros((reach + 1, 8, max(map(len, lines.values()))), np.intp)
    for cone, each in lines.items():
        line[cone] = np.resize(each, line.shape[2])
    return np.stack([line, dy[line] * (rules.side + 2 * _margin(rules)) + dx[line]], axis=-1).astype(np.int32)


def _whole_map(who: Viewpoint) -> Array:
    """(worlds, channels, y, x), padded: all that a knower's sessions see alike."""
    rules, now, roster, margin = who.rules, who.now, who.roster, _margin(who.rules)
    wall, cover, ring = np.moveaxis(_ground(rules)[now.board], 1, 0)
    planes = np.zeros((len(wall), CHANNELS.width, *wall.shape[1:]), np.int16)
    planes[:, _AT.wall], planes[:, _AT.cover], planes[:, _AT.sight] = wall, cover, rules.teams.full_vision[who.team]
    planes[:, _AT.zone] = (ring > now.zone[:, None, None]) & (rules.game.zone_damage > 0)
    flat, cell = planes.reshape(*planes.shape[:2], wall.shape[1] ** 2), rules.cell(roster.x, roster.y)

    def padded(cell: Array) -> Array:
        return (cell // rules.side + margin) * wall.shape[2] + cell % rules.side + margin

    world, door = np.nonzero(np.arange(rules.boards.door_cell.shape[1]) < rules.boards.doors[now.board, None])
    closed = now.closed[world] >> door & 1
    flat[world, _AT.door, padded(rules.boards.door_cell[now.board[world], door])] = 2 * closed - 1
    world, goal = np.nonzero(np.arange(now.goal_cell.shape[1]) < now.goals[:, None])
    flat[world, _AT.objective, padded(now.goal_cell[world, goal])] = 1

    radius = rules.sight_radius(roster.statuses)
    for seer in range(who.own.start, who.own.stop):
        lines, steps = np.moveaxis(_cones(rules)[radius[:, seer], roster.facing[:, seer]], -1, 0)
        clear = rules.clear_line(rules.place(now.board, cell[:, seer])[:, None], lines, now.closed[:, None])
        world, line = np.nonzero(clear & who.visible[:, seer, None])
        flat[world, _AT.sight, padded(cell[world, seer]) + steps[world, line]] = 1

    world, unit = np.nonzero(who.known)
    spot, health, visible = padded(cell[world, unit]), roster.health[world, unit], who.visible[world, unit]
    mark = np.where(visible, IN_SIGHT, np.maximum(FADING - who.age[world, unit], 1))
    np.maximum.at(flat, (world, np.where(who.enemy[unit], _AT.enemy, _AT.ally), spot), mark)
    np.maximum.at(flat, (world, _AT.health, spot), health)
    flat[world[visible], _AT.health, spot[visible]] = health[visible]  # It hides those remembered on its cell.
    return planes

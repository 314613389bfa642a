"""Where a team can camp, stand guard and lie in wait, worked out once from each map."""

from functools import cache
from typing import NamedTuple

import numpy as np

from fogline.baselines.common.navigation import walk
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import CONTROL
from fogline.envs.tables.rules import Rules, per_rules

STOPS = 17  # along a road, of which the middle one is at the centre
LAIRS = 9  # along the enemy's way
NOOKS = 4  # ways to stand on a post
_ALL = 100  # percent
# By shyness: a lair would rather be this many steps farther off than be seen for one tick.
_STEALTH = np.array([8, 8, 32])
SHYNESS = len(_STEALTH)
_OUT_OF_REACH = 2**40  # more than any cost
_PASSING = 3  # steps
_HUDDLE = 4  # A lair is judged by this many cells, if the team has as many units.
_OUTPOST = 3  # steps from the centre to a post beside it, on a map with no objectives


class Places(NamedTuple):
    """Cells in one team's frame. A last axis of `members` has a cell of its own for each unit of the team."""

    home: Array  # (maps, members)
    centre: Array  # (maps, members)
    road: Array  # (maps, STOPS, members): from home, by the centre, to the next team's home
    flanks: Array  # (maps, 2): the corners to the left and the right of the road
    posts: Array  # (maps, posts, NOOKS, members): the objectives, nearest to home first, or else round the centre
    lairs: Array  # (maps, haunts, SHYNESS, LAIRS, members): a haunt for each post in `control`, and else only one
    lookouts: Array  # (maps, haunts, LAIRS): the cell of the enemy's way that each lair watches
    trails: Array  # (maps, cells, 8): where to look for an enemy who was heard from there, in each direction
    around: Array  # (maps, cells, members): for home, the centre and the objectives, where to stand


@per_rules
def places_of(rules: Rules, team: int) -> Places:
    """The places on every map that the scenario may draw."""
    frames, survey = rules.frames, cache(lambda *ground: _Survey(rules, team, *ground).places())  # Maps may repeat.
    found = list(map(survey, frames.board[:, team], frames.home[:, team], frames.rival_home[:, team]))
    return Places(**{name: np.array([each[name] for each in found], np.int16, order="C") for name in found[0]})


class _Survey:
    """One map, as one team has it."""

    def __init__(self, rules: Rules, team: int, board: Array, home: Array, rival: Array) -> None:
        self.rules, self.members = rules, int(rules.teams.size[team])
        self.board, self.home, self.rival = board, home, rival
        self.centre = rules.boards.centre[board]
        self.cells = np.arange(rules.num_cells, dtype=np.int16)
        self.y, self.x = np.divmod(self.cells, rules.side)
        self.apart = rules.path(board, self.cells, self.cells[:, None])[0].astype(np.int32)  # (goals, cells) steps
        huddle = min(self.members, _HUDDLE)
        self.huddles = (self.apart * len(self.cells) + self.cells).argpartition(huddle - 1)[:, :huddle]
        self.reachable = self.steps(self.home) < NO_PATH
        # Whoever stands in a doorway shuts out his own team.
        self.doorway = (rules.cells.door_bit[board] | rules.cells.doors_beside[board]) > 0
        objectives = rules.boards.objective_cell[board, : rules.boards.objectives[board]]
        self.objectives = objectives[self.steps(self.home)[objectives].argsort(kind="stable")]

    def places(self) -> dict[str, Array]:
        around = np.repeat(self.cells[:, None], self.members, axis=1)
        for cell in (self.home, self.centre, *self.objectives):
            around[cell] = self.crowd(cell)
        legs = self.way(self.home, self.centre), self.way(self.centre, self.rival)
        road = [*_spaced(legs[0], STOPS // 2 + 1), *_spaced(legs[1], STOPS // 2 + 1)[1:]]
        flanks = self.flanks()
        outposts = [self.centre, *(self.way(self.centre, flank)[: _OUTPOST + 1][-1] for flank in flanks)]
        posts = np.resize(self.objectives, self.rules.num_points) if len(self.objectives) else np.array(outposts)
        return {
            "home": around[self.home],
            "centre": around[self.centre],
            "road": self.crowd(np.array(road)),
            "flanks": flanks,
            "posts": np.array([self.nooks(post) for post in posts]),
            "around": around,
            **self.ambushes(posts),
        }

    def steps(self, goal: Array) -> Array:
        """(cells,): how far each cell is from `goal`."""
        return self.apart[goal].astype(np.int64)

    def way(self, start: Array, goal: Array) -> Array:
        """The cells of a shortest path, with both its ends; only the start, if there is no path."""
        following, cells = walk(self.rules, self.board, self.cells, goal).tolist(), [int(start)]
        while following[cells[-1]] != cells[-1]:
            cells.append(following[cells[-1]])
        return np.array(cells, np.int16)

    def cheapest(self, cost: Array) -> Array:
        """(..., members): the cells of least cost (..., cells) that the team can reach."""
        keys = (cost + ~self.reachable * _OUT_OF_REACH) * len(self.cells) + self.cells
        least = np.sort(np.partition(keys, self.members - 1)[..., : self.members])
        return least % len(self.cells)

    def crowd(self, cell: Array) -> Array:
        """(..., members): the nearest cells."""
        return self.cheapest(2 * self.steps(cell) + 3 * self.doorway)

    def nooks(self, post: Array) -> Array:
        """(NOOKS, members): on a post's middle, at its back, at its front, and where the fewest lines lead."""
        steps, from_rival = self.steps(post), self.steps(self.rival)
        beyond = np.maximum(steps - self.rules.game.radius, 0)
        lines = (self.rules.packed.sight[self.board] == 0).sum(axis=1)
        likings = (steps, -from_rival, from_rival, lines)
        return np.array([self.cheapest((2 * beyond + self.doorway) * 2 * NO_PATH + liking) for liking in likings])

    def flanks(self) -> Array:
        """(2,): the cells farthest to either side of the line from home to the centre."""
        ahead_x, ahead_y = (int(axis[self.centre] - axis[self.home]) for axis in (self.x, self.y))
        leftward = ahead_y * self.x.astype(np.int64) - ahead_x * self.y.astype(np.int64)
        # Out of the rooms and dead ends, which cost more steps than they lie aside.
        detour = (self.steps(self.home) + self.steps(self.rival)) * max(abs(ahead_x), abs(ahead_y))
        return np.array([self.cheapest(detour - 2 * side * leftward)[0] for side in (1, -1)])

    def ambushes(self, posts: Array) -> dict[str, Array]:
        """In `control` on the last steps to each point, and else from the centre to the team's nearest site or home."""
        if self.rules.game.mode == CONTROL:
            ways = [self.way(self.rival, post) for post in posts]
            stops = [np.maximum(len(way) - 1 - np.arange(LAIRS), 0) for way in ways]
            sweeps = [self.sweep(self.rival, post) for post in posts]
        else:
            end = next((cell for cell in self.objectives if cell != self.centre), self.home)
            far, near = self.way(self.rival, self.centre), self.way(self.centre, end)
            ways, stops = [np.concatenate([far[:-1], near])], [len(far) - 1 + _spaced(np.arange(len(near)), LAIRS)]
            sweeps = [np.concatenate([self.sweep(self.rival, self.centre), self.sweep(self.centre, end)])]
        return {
            "lairs": np.array(list(map(self.lairs, ways, stops, sweeps))),
            "lookouts": np.array([way[each] for way, each in zip(ways, stops, strict=True)]),
            "trails": self.trails(self.objectives if len(self.objectives) else ways[0]),
        }

    def lairs(self, way: Array, stops: Array, sweep: Array) -> Array:
        """(SHYNESS, LAIRS, members): huddles near each stop of the enemy's way.

        The boldest can't be seen until the enemy is at the stop, the next until it has passed, and the last never.
        """
        racing = self.rules.game.mode != CONTROL  # There the team has taken the point before it hides.
        resting, running = _so_far(sweep), _so_far(self.race(sweep) if racing else sweep)
        risks = np.broadcast_arrays(resting[stops], running[np.minimum(stops + _PASSING, len(sweep))], running[-1])
        late = np.maximum(self.steps(self.home) - stops[:, None], 0) * racing
        cost = self.steps(way[stops]) + late + np.stack(risks) * _STEALTH[:, None, None] // _ALL + self.doorway
        middles = self.cheapest(cost + sum(cost[..., cells] for cells in self.huddles.T))[..., 0]
        return self.cheapest(cost + 3 * self.steps(middles))

    def race(self, sweep: Array) -> Array:
        """(steps, cells): how much of a sweep sees a unit that runs from home to each cell, and stays there."""
        at, risks = np.full_like(self.cells, self.home), np.zeros_like(sweep)
        for step, seen in enumerate(sweep):
            risks[step], at = seen[at], walk(self.rules, self.board, at, self.cells)
        return risks

    def trails(self, ends: Array) -> Array:
        """(cells, 8): which of `ends` is nearest to where a runner in each direction comes into earshot."""
        reach = self.rules.game.run_noise / np.hypot(DX[:8], DY[:8], dtype=float)
        x, y = (
            axis[:, None] + np.rint(step[:8] * reach).astype(np.int32) for axis, step in ((self.x, DX), (self.y, DY))
        )
        return ends[((x[..., None] - self.x[ends]) ** 2 + (y[..., None] - self.y[ends]) ** 2).argmin(axis=-1)]

    def sweep(self, start: Array, goal: Array) -> Array:
        """(steps, cells): the percent of the runners on all shortest paths who see each cell, with the doors open."""
        rules, come = self.rules, self.steps(start)
        lane = self.cells[(come + self.steps(goal) == come[goal]) & (come < come[goal]) & (come[goal] < NO_PATH)]
        facing = rules.path(self.board, lane, goal)[1]
        offset = rules.offset(self.x - self.x[lane, None], self.y - self.y[lane, None])
        clear = rules.clear_line(rules.place(self.board, lane[:, None]), offset, np.zeros((), np.uint32))
        sees = clear & (rules.packed.cone[offset] >> facing[:, None] & 1 > 0)
        ranks = [sees[come[lane] == step] for step in np.unique(come[lane])]
        return np.array([rank.sum(axis=0) * _ALL // len(rank) for rank in ranks], np.int64).reshape(-1, len(self.cells))


def _so_far(values: Array) -> Array:
    """The sums of the first 0, 1, 2 and more rows."""
    return np.pad(values, ((1, 0), (0, 0))).cumsum(axis=0)


def _spaced(values: Array, count: int) -> Array:
    """`count` of the values at even distances, from the first to the last."""
    return values[(2 * np.arange(count) * (len(values) - 1) + count - 1) // (2 * count - 2)]

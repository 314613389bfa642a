"""Where a team can camp, stand guard and lie in wait, worked out once from each map."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fogline.baselines.common.navigation import walk
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import Rules

STOPS = 17  # along a road, of which the middle one is at the centre
LAIRS = 9  # along the enemy's way
NOOKS = 4  # ways to stand on a post
_PASSING = 2  # steps beyond a lookout for which its lair must stay unseen
_OUTPOST = 3  # steps from the centre to a post beside it, on a map with no objectives


@dataclass(frozen=True)
class Places:
    """Cells in one team's frame. A last axis of `members` has a cell of its own for each unit of the team."""

    home: Array  # (maps, members)
    centre: Array  # (maps, members)
    road: Array  # (maps, STOPS, members): from home, by the centre, to the next team's home
    flanks: Array  # (maps, 2): the corners to the left and the right of the road
    posts: Array  # (maps, posts, NOOKS, members): the objectives, nearest to home first, or else round the centre
    lairs: Array  # (maps, LAIRS, members)
    lookouts: Array  # (maps, LAIRS): the cell of the enemy's way that each lair watches
    trails: Array  # (maps, LAIRS, 8): where on that way an enemy was, whose steps died away in each direction
    around: Array  # (maps, cells, members): for home, the centre and the objectives, where to stand


@lru_cache(maxsize=16)
def places_of(rules: Rules, team: int) -> Places:
    """The places on every map that the scenario may draw."""
    found = [_Survey(rules, team, number).places() for number in range(len(rules.maps))]
    return Places(**{name: np.array([each[name] for each in found], np.int16) for name in found[0]})


class _Survey:
    """One map, as one team has it."""

    def __init__(self, rules: Rules, team: int, number: int) -> None:
        self.rules, self.members = rules, int(rules.teams.size[team])
        self.board = board = rules.frames.board[number, team]
        self.home, self.rival = rules.frames.home[number, team], rules.frames.rival_home[number, team]
        self.centre = rules.boards.centre[board]
        self.cells = np.arange(rules.num_cells, dtype=np.int16)
        self.y, self.x = np.divmod(self.cells, rules.side)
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
        posts = np.resize(self.objectives, self.rules.num_points) if len(self.objectives) else outposts
        return {
            "home": around[self.home],
            "centre": around[self.centre],
            "road": np.array([self.crowd(stop) for stop in road]),
            "flanks": flanks,
            "posts": np.array([self.nooks(post) for post in posts]),
            "around": around,
            **self.ambushes(),
        }

    def steps(self, goal: Array) -> Array:
        """(cells,): how far each cell is from `goal`."""
        return self.rules.path(self.board, self.cells, goal)[0].astype(np.int64)

    def way(self, start: Array, goal: Array) -> Array:
        """The cells of a shortest path, with both its ends; only the start, if there is no path."""
        following, cells = walk(self.rules, self.board, self.cells, goal).tolist(), [int(start)]
        while following[cells[-1]] != cells[-1]:
            cells.append(following[cells[-1]])
        return np.array(cells, np.int16)

    def cheapest(self, cost: Array) -> Array:
        """(members,): the cells of least cost that the team can reach."""
        return np.resize(np.lexsort((cost, ~self.reachable)), self.members)

    def crowd(self, cell: Array) -> Array:
        """(members,): the nearest cells."""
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

    def ambushes(self) -> dict[str, Array]:
        """Cells beside the enemy's way that it doesn't see as it runs by, and that the team can reach first."""
        rules, end = self.rules, self.objectives[0] if len(self.objectives) else self.home
        end = self.home if end == self.centre else end
        near_half = self.way(self.centre, end)
        way = np.concatenate([self.way(self.rival, self.centre), near_half])
        first, second = self.sweep(self.rival, self.centre), self.sweep(self.centre, end)
        stops = _spaced(np.arange(len(near_half)), LAIRS)
        lairs, trails = [], []
        for stop in stops:
            seen = first[-1] + second[min(stop + _PASSING, len(second) - 1)]
            late = np.maximum(self.steps(self.home) - self.steps(self.rival)[near_half[stop]], 0)
            cost = 2 * self.steps(near_half[stop]) + 10 * (seen > 0) + np.minimum(seen, 10) + 2 * late + self.doorway
            lair = self.cheapest(cost)[0]
            lairs.append(self.cheapest(cost + 2 * self.steps(lair)))  # The team keeps together.
            reach = rules.game.run_noise / np.hypot(DX[:8], DY[:8], dtype=float)
            x, y = self.x[lair] + np.rint(DX[:8] * reach), self.y[lair] + np.rint(DY[:8] * reach)
            trails.append(way[((self.x[way] - x[:, None]) ** 2 + (self.y[way] - y[:, None]) ** 2).argmin(axis=1)])
        return {"lairs": np.array(lairs), "lookouts": near_half[stops], "trails": np.array(trails)}

    def sweep(self, start: Array, goal: Array) -> Array:
        """(steps, cells): from how many places a team that runs by any shortest path has seen each cell so far."""
        rules, come = self.rules, self.steps(start)
        lane = self.cells[(come + self.steps(goal) == come[goal]) & (come < NO_PATH)]
        lane = lane[come[lane].argsort(kind="stable")]
        facing = rules.path(self.board, lane, goal)[1]
        offset = rules.offset(self.x - self.x[lane, None], self.y - self.y[lane, None])
        shut = ~np.bitwise_or.reduce(rules.cells.door_bit[self.board, lane])
        clear = rules.clear_line(rules.place(self.board, lane[:, None]), offset, shut)
        seen = np.cumsum(clear & (rules.packed.cone[offset] >> facing[:, None] & 1 > 0), axis=0)
        return seen[np.diff(come[lane], append=NO_PATH) > 0] if len(lane) else np.zeros((1, len(self.cells)), int)


def _spaced(values: Array, count: int) -> Array:
    """`count` of the values at even distances, from the first to the last."""
    return values[(2 * np.arange(count) * (len(values) - 1) + count - 1) // (2 * count - 2)]

"""What the squads know of themselves and the enemy. Arrays are (squads, worlds) unless they say otherwise.

Under private sight each session works this out alone, and a squad is those of its members that it has lately seen.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.navigation import stride, walk
from fogline.baselines.common.ranking import argmax_first, argmin_first
from fogline.baselines.goap.routes import way_round
from fogline.baselines.utility.objectives import Search, freshest_sighting, lair, quarry, raid_goal, rivals
from fogline.baselines.utility.senses import Senses
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import CONTROL, ELIMINATION, RAID

MOST_SQUADS = 4
_DEAD = np.int16(8000)  # added to a distance, or to its square, to leave a unit out


@dataclass(frozen=True, kw_only=True)
class Doctrine:
    """The numbers by which squads read a situation. Distances are in cells, and times in ticks."""

    huddle: float = 8  # a squad is gathered within this of its leader
    contact: float = 6  # and in contact within this of an enemy in sight
    approach: float = 3  # and near its target within this many steps
    memory: float = 12  # how long an enemy is taken to be where it was last seen
    touch: float = 4  # and an ally, under private sight
    outmatched: float = 2.0  # the enemy's health over ours, around the squad, that is too much
    healthy: float = 0.7  # the share of health that needs no rest
    wariness: float = 25  # how long a raid's runner keeps away from where the enemy was last seen
    guess: float = 3  # how stale a sighting its first guess at the enemy counts as
    fear: float = 6.0  # how many steps further it goes to avoid one step near there
    remnant: float = 0  # with this many enemies left, or fewer, the screen joins the errand
    # How squads share out control points, each in steps of the way that it is worth:
    prize: float = 12  # a point to be won
    theirs: float = 2  # and more if the enemy owns it
    guard: float = 4  # each enemy near a point of ours, up to two
    resistance: float = 5  # against each enemy near a point by which the squads sent there are outnumbered
    crowding: float = 5  # against each member already sent there, beyond the enemies near it
    loyalty: float = 2  # for the point that it is going to already
    vicinity: float = 6  # how near a point an enemy counts
    central: float = 0.0  # for each step that a point is nearer to home


def squad_sizes(mode: int, size: int) -> tuple[int, ...]:
    """How a team splits: to cover several points, into a screen and a runner, or into squads of five or so."""
    if mode == RAID:
        return (size - size // 4, size // 4) if size >= 4 else (size,)
    count = min(size, 3) if mode == CONTROL else min(max(size // 5, 1), MOST_SQUADS)
    return tuple(size // count + (squad < size % count) for squad in range(count))


class Posting(Component):
    """Where each squad has been sent."""

    point = column(np.int8, -1)  # its control point
    via = column(initial=-1)  # the waypoint of its way round the enemy


class Situation:
    """The context of every fact, goal and Strategy. It keeps `search` and `posting` up to date."""

    def __init__(self, senses: Senses, doctrine: Doctrine, search: Search, posting: Posting) -> None:
        self.senses, self.doctrine, self.search = senses, doctrine, search
        self.rules, self.state, self.mode = senses.rules, senses.state, senses.rules.game.mode
        self.sizes = squad_sizes(self.mode, senses.team_size)
        self.squad_of = np.repeat(np.arange(len(self.sizes)), self.sizes)  # (members,)
        self._members = [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]
        self.shape = (len(self.sizes), senses.worlds)
        self.number = np.arange(len(self.sizes))[:, None]
        self.tick, self.board = self.state.tick.copy(), self.state.board.astype(np.intp)  # (worlds,)
        self.home = self.rules.frames.home[self.state.map, self.state.team]  # (worlds,)
        self._posting, self._point = posting, posting.point

        roster, own, foes = senses.roster, senses.own, senses.foes
        self.cell, self.alive = roster.cell[own], senses.members(int(doctrine.touch))  # (members, worlds)
        self._absent = ~self.alive * _DEAD
        self.strength = self.over_members(np.add, self.alive.astype(np.int16))
        seen = roster.seen[foes]
        self._age = self.tick - seen + (seen < 0) * _DEAD  # (enemies, worlds)
        self.enemy_known = self._age.min(axis=0) <= int(doctrine.memory)  # (worlds,)
        self.health = self.over_members(np.add, (roster.health[own] * self.alive).astype(np.int32))
        full = self.rules.kits.health.take(roster.kit[own]) * self.alive  # The dead do not count in the share.
        self.health_share = self.health / np.maximum(self.over_members(np.add, full.astype(np.float32)), 1)
        self.has_healer = self.over_members(np.logical_or, (senses.kits.heals.take(roster.kit[own]) > 0) & self.alive)
        dx, dy = roster.x[foes] - roster.x[own][:, None], roster.y[foes] - roster.y[own][:, None]
        gaps = self.over_members(np.minimum, dx * dx + dy * dy + self._absent[:, None])  # squared, to each enemy
        self._met = (gaps <= int(doctrine.contact**2)) & (self._age <= 2)  # (squads, enemies, worlds)
        self.contact = self._met.max(axis=1)

    def over_members(self, reduce: np.ufunc, values: Array) -> Array:
        """(squads, ...) from (members, ...)."""
        return np.array([reduce.reduce(values[members], dtype=values.dtype) for members in self._members])

    def way(self, cell: Array, goal: Array) -> Array:
        """The steps from cell to cell, each (..., worlds)."""
        return self.rules.path(self.board, cell, goal)[0]

    @cached_property
    def target(self) -> Array:
        """The cell that each squad's mission is about: its point, the raid's site and then home, or the enemy."""
        if self.mode == CONTROL:
            return self.state.points.cell.T[self.point, np.arange(self.shape[1])]
        return np.broadcast_to(raid_goal(self.senses) if self.mode == RAID else self.trail, self.shape)

    @cached_property
    def trail(self) -> Array:
        """(worlds,): where the enemy is, or is best looked for."""
        if self.mode != RAID:
            return quarry(self.senses, self.search)
        # The enemy must cross the map to a site that is far from its home, and then go back.
        rules, state, rival = self.rules, self.state, (self.state.team + 1) % self.rules.num_teams
        leg = self.search.leg(self.tick)
        nth = (leg - 1) % np.maximum(rules.frames.sites[state.map, rival], 1)
        site = rules.frames.objective_in[state.map, state.team, rules.frames.site[state.map, rival, nth]]
        place = np.where(leg, rules.boards.objective_cell[self.board, site], rules.boards.centre[self.board])
        place = np.where(state.scores[:, rival] > 0, rules.frames.rival_home[state.map, state.team], place)
        return quarry(self.senses, self.search, place)

    @cached_property
    def point(self) -> Array:
        """The control point of each squad. They choose in turn, each knowing where the others have gone."""
        doctrine, points, f = self.doctrine, self.state.points, np.float32
        cells, owner = np.ascontiguousarray(points.cell.T), np.ascontiguousarray(points.owner.T)  # (points, worlds)
        number, ours = np.arange(len(cells), dtype=np.int32)[:, None], owner == self.state.team
        # The dead will set out from home.
        wait = self.senses.roster.respawn[self.senses.own]
        ways = self.way(np.where(self.alive, self.cell, self.home)[:, None], cells) + wait[:, None]
        if self.rules.game.private:  # A squad is where its known members are, and with none, at home.
            counted = (self.alive | (self.strength == 0)[self.squad_of])[:, None].astype(f)
            ways = self.over_members(np.add, ways * counted) / self.over_members(np.add, counted)
        else:
            ways = self.over_members(np.add, ways.astype(f)) / np.array(self.sizes, f)[:, None, None]
        foes = self.enemies_near(cells, doctrine.vicinity).astype(f)
        worth = ~ours * f(doctrine.prize) + (~ours & (owner >= 0)) * f(doctrine.theirs)
        worth += ours * np.minimum(foes, 2) * f(doctrine.guard) - self.way(self.home, cells) * f(doctrine.central)
        worth -= (number >= self.rules.boards.objectives.take(self.board)) * f(NO_PATH)
        sent = np.zeros(cells.shape, f)
        for squad, size in enumerate(self.sizes):
            merit = worth - ways[squad] + (number == self._point[squad]) * f(doctrine.loyalty)
            merit -= np.maximum(foes - sent - size, 0) * f(doctrine.resistance)
            merit -= np.maximum(sent - foes, 0) * f(doctrine.crowding)
            _, self._point[squad] = argmax_first((merit * 16).astype(np.int32))
            sent += (number == self._point[squad]) * f(size)
        return self._point[: len(self.sizes)]

    def enemies_near(self, cells: Array, radius: float) -> Array:
        """How many enemies were lately seen within `radius` of each of `cells` (..., worlds)."""
        roster, foes, side = self.senses.roster, self.senses.foes, np.int16(self.rules.side)
        y = cells // side
        dx, dy = roster.x[foes] - (cells - y * side)[..., None, :], roster.y[foes] - y[..., None, :]
        near = (dx * dx + dy * dy <= int(radius * radius)) & (self._age <= int(self.doctrine.memory))
        return near.sum(axis=-2, dtype=np.int16)

    @cached_property
    def _leading(self) -> tuple[Array, Array]:
        """The way of the member that is nearest to the target, and that member's number."""
        ways = self.way(self.cell, self.target[self.squad_of]) + self._absent
        return argmin_first(ways, partial(self.over_members, np.minimum))

    @cached_property
    def to_target(self) -> Array:
        return self._leading[0]

    @cached_property
    def leader(self) -> Array:
        """The cell of the member that is nearest to the target."""
        return self.cell.take(self._leading[1] * self.shape[1] + np.arange(self.shape[1]))

    @cached_property
    def spread(self) -> Array:
        """The steps from the leader to the farthest living member."""
        return self.over_members(np.maximum, self.way(self.cell, self.leader[self.squad_of]) * self.alive)

    @cached_property
    def outmatched(self) -> Array:
        """Against the health of all squads that are in contact, since they are likely to be in one fight."""
        theirs = (self.senses.roster.health[self.senses.foes] * self._met).sum(axis=1, dtype=np.int32)
        ours = (self.health * self.contact).sum(axis=0) if self.mode == ELIMINATION else self.health
        return theirs > ours * np.float32(self.doctrine.outmatched)

    @cached_property
    def door_ahead(self) -> Array:
        """Whether a closed door stands within the leader's next two steps."""
        cell, doors = self.leader, np.zeros(1, np.uint32)
        for _ in range(2):
            cell = walk(self.rules, self.board, cell, self.target)
            doors = doors | self.rules.cells.door_bit.take(self.rules.place(self.board, cell))
        return doors & self.state.closed > 0

    @cached_property
    def target_won(self) -> Array:
        if self.mode == CONTROL:
            return self.state.points.owner.T[self.point, np.arange(self.shape[1])] == self.state.team
        return (self.state.work >= self.rules.game.work) & (self.mode == RAID)

    @cached_property
    def flank(self) -> Array:
        """A cell to one side of the target, as the squad comes at it: odd squads go left, and even ones right."""
        _, back = self.rules.path(self.board, self.target, self.leader)
        side = (back + np.where(self.number % 2, 2, -2)) & 7
        free = self.rules.cells.rays.take(self.rules.place(self.board, self.target) * 8 + side)
        return self.target + stride(self.rules, side) * np.minimum(free, 4)

    @property
    def can_hide(self) -> bool:
        """Whether the game is one in which to let the others fight: a closing zone, and the last to stand wins."""
        return self.mode == ELIMINATION and self.rules.game.zone_damage > 0

    @cached_property
    def rivals(self) -> Array:
        """(worlds,): how many other teams still stand."""
        return rivals(self.senses)

    @cached_property
    def lair(self) -> Array:
        """(worlds,): where to lie in wait: out of the way while rivals may fight each other, and else in the middle."""
        return np.where(self.rivals > 1, lair(self.senses), self.rules.boards.centre.take(self.board))

    @cached_property
    def has_support(self) -> Array:
        """Whether the squad has another to fall back on."""
        return (np.roll(self.strength, 1, axis=0) > 0) & (len(self.sizes) > 1)

    @cached_property
    def refuge(self) -> Array:
        """Where to fall back to: that other squad, or else the lair."""
        return np.where(self.has_support, np.roll(self.leader, 1, axis=0), self.lair)

    @cached_property
    def way_round(self) -> Array:
        """The target, or a waypoint on a way there that keeps clear of where the enemy was last seen."""
        seen, danger = freshest_sighting(self.senses)
        # Until it is seen, the enemy is expected to cross the middle.
        danger = np.where(seen < 0, self.rules.boards.centre.take(self.board), danger)
        age = np.where(seen < 0, self.tick + self.doctrine.guess, self.tick - seen)
        wary = age < self.doctrine.wariness
        via = self._posting.via[: len(self.sizes)]
        via[~wary | (self.way(self.leader, np.maximum(via, 0)) <= 1) | (self.to_target <= 3)] = -1
        # Thinking a way through is dear, so it is done every few ticks.
        squad, world = (wary & (self.tick % 4 == 0) & self.runs_errand & (self.to_target > 3)).nonzero()
        if len(world):
            ends = self.leader[squad, world], self.target[squad, world]
            chosen = np.where(via[squad, world] < 0, ends[1], via[squad, world])
            fear = self.doctrine.fear * (1 - age[world] / self.doctrine.wariness)
            best = way_round(self.rules, self.board[world], *ends, chosen, danger[world], fear)
            via[squad, world] = np.where(best == ends[1], -1, best)
        return np.where(via < 0, self.target, via)

    @cached_property
    def runs_errand(self) -> Array:
        """In a raid the last squad goes for the site while the others screen it. If it falls, they take over."""
        roster, own = self.senses.roster, self.senses.own
        carries = self.over_members(np.maximum, roster.carrying[own] * self.alive) > 0
        fallen = ~roster.alive[own][self._members[-1]].any(axis=0)  # Deaths are public: out of sight is not dead.
        chosen = (self.number == len(self.sizes) - 1) | fallen
        spare = roster.alive[self.senses.foes].sum(axis=0) <= self.doctrine.remnant
        return np.where(carries.any(axis=0), carries, chosen | spare) & (self.strength > 0)

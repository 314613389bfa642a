"""The objective that each agent takes for itself when no squad gives it one."""

from functools import lru_cache

import numpy as np

from fogline.baselines.common.components import Component, column
from fogline.baselines.common.navigation import walk
from fogline.baselines.common.ranking import argmax_first, argmin_first
from fogline.baselines.utility.senses import Orders, Senses
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.modes import CONTROL, RAID
from fogline.envs.tables.rules import Rules

_TRAIL = 12  # ticks for which an enemy's last known place is worth a visit
_LEG = 40  # the most ticks spent on reaching one place of a search
_SHORTEST_LEG = 3  # Without it, a team with a unit at every place of its round would only dither.
_OWNED = 100  # steps added to the way to a point that the team has already


class Search(Component):
    """The team's sweep of the map, with one entry per world."""

    legs = column()  # how many places it has been to
    since = column()  # the tick at which it sets out for the next
    cold = column(initial=-1)  # sightings up to this tick have been followed up in vain

    def leg(self, tick: Array) -> Array:
        """The number of the place that it is heading for."""
        return self.legs - (self.since > tick)


def own_orders(senses: Senses, search: Search) -> Orders:
    """Control: the nearest point still to win. Raid: the site, then home. Elimination: find the enemy."""
    game, state = senses.rules.game, senses.state
    radius, task = np.full(senses.agents, game.radius, np.int16), np.ones(senses.agents, bool)
    if game.mode == CONTROL:
        cells, ours = state.points.cell.T, state.team == state.points.owner.T
        way, _ = senses.rules.path(state.board, senses.me.cell.reshape(-1, 1, senses.worlds), cells)
        missing = np.arange(len(cells))[:, None] >= senses.rules.boards.objectives.take(state.board)
        _, point = argmin_first((way + ours * np.int32(_OWNED) + missing * np.int32(NO_PATH)).swapaxes(0, 1))
        entry = point.ravel() * senses.worlds + senses.world
        return Orders(cells.take(entry), radius, ~ours.take(entry))
    if game.mode == RAID:
        return Orders(senses.each(raid_goal(senses)), radius, task)
    goal = quarry(senses, search)
    if senses.rules.num_teams > 2 and game.zone_damage:  # Teams rank by how long they stand: let the others fight.
        goal = np.where(rivals(senses) > 1, lair(senses), goal)
    return Orders(senses.each(goal), np.ones_like(radius), ~task)


def rivals(senses: Senses) -> Array:
    """(worlds,): how many other teams still stand."""
    return np.sum([senses.roster.alive[units].any(axis=0) for units in senses.rules.units_of], axis=0) - 1


def lair(senses: Senses) -> Array:
    """(worlds,): a place to lie low: at home, or just inside the coming zone on the way from there to the centre."""
    rules, state = senses.rules, senses.state
    if not rules.game.zone_damage:
        return rules.frames.home[state.map, state.team]
    ring = np.maximum(rules.packed.zone.take(state.tick + 6, mode="clip") - 1, 0)
    return _lairs(rules)[state.map, state.team, ring]


@lru_cache(maxsize=8)
def _lairs(rules: Rules) -> Array:
    """(maps, teams, rings): the first cell within each ring on the way from a team's home to the centre."""
    board, cell = rules.frames.board, rules.frames.home
    centre, rings = rules.boards.centre.take(board), np.arange(int(rules.packed.zone.max()) + 1)
    first = np.full((*board.shape, len(rings)), -1, np.int16)
    for _ in range(rules.num_cells):
        inside = rules.cells.ring.take(rules.place(board, cell))[..., None] <= rings
        first = np.where((first < 0) & inside, cell[..., None], first)
        before, cell = cell, walk(rules, board, cell, centre)
        if np.array_equal(cell, before):
            break
    return np.where(first < 0, centre[..., None], first)


def raid_goal(senses: Senses) -> Array:
    """(worlds,): the site while there is work to do, and then home."""
    rules, state = senses.rules, senses.state
    site = rules.boards.objective_cell[state.board, state.site]
    return np.where(state.work < rules.game.work, site, rules.frames.home[state.map, state.team])


def freshest_sighting(senses: Senses) -> tuple[Array, Array]:
    """(worlds,) each: the tick at which a living enemy was last seen, or -1, and its cell."""
    seen, foe = argmax_first(senses.roster.seen[senses.foes])
    return seen, senses.roster.cell[senses.foes.take(foe), np.arange(senses.worlds)]


def quarry(senses: Senses, search: Search, place: Array | None = None) -> Array:
    """(worlds,): where to look for the enemy: at the freshest trail, or else at the `place` of the search's leg.

    By default those are the centre, the enemy's home, and then one cell after another at random.
    """
    rules, state, roster, own = senses.rules, senses.state, senses.roster, senses.own
    centre, tick = rules.boards.centre.take(state.board), state.tick
    if place is None:
        leg = search.leg(tick)
        anywhere = (rng.draws(state.key, 0, leg) % np.uint64(rules.num_cells)).astype(np.int16)
        place = np.choose(np.minimum(leg, 2), [centre, rules.frames.rival_home[state.map, state.team], anywhere])
        place = np.where(rules.path(state.board, centre, place)[0] < NO_PATH, place, centre)

    def visited(cell: Array, steps: int) -> Array:
        near = rules.path(state.board, roster.cell[own], cell)[0] <= steps
        return (near & senses.members()).max(axis=0)

    # The search moves on with the next tick, so that all sessions are told the same, however they are asked.
    done = tick - search.since > np.where(visited(place, 2), _SHORTEST_LEG, _LEG)
    search.legs += done
    search.since[done] = tick[done] + 1
    seen, trail = freshest_sighting(senses)
    cold = (seen < tick) & visited(trail, 1)
    search.cold[cold] = seen[cold]
    place = np.where((seen > search.cold) & (tick - seen <= _TRAIL), trail, place)
    if rules.game.zone_damage:
        safe = rules.packed.zone.take(tick + 10, mode="clip")
        place = np.where(rules.cells.ring.take(rules.place(state.board, place)) < safe, place, centre)
    return place

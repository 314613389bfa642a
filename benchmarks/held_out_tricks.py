"""Six cheap tricks to test scripted bots with. Each takes its places from the map, and needs shared sight."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fogline.envs import Policy, TeamWorldState
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.support.geometry import DX, DY, NOWHERE, bearing
from fogline.envs.tables.records import AT_ENEMY


class Moves:
    """One tick's building blocks. Places are (worlds, 1 or sessions) cells, and actions are (worlds, sessions)."""

    def __init__(self, state: TeamWorldState) -> None:
        rules, foes = state.rules, state.enemies
        self.state, self.rules, self.me, self.foes, self.masks = state, rules, state.me, foes, state.masks
        self.board, self.tick, self.cell = state.board[:, None], state.tick[:, None], state.me.cell
        self.centre, self.home = rules.boards.centre[self.board], rules.frames.home[state.map, state.team][:, None]
        self.rival_home = rules.frames.rival_home[state.map, state.team][:, None]
        self.control, self.raid = rules.scenario.mode == "control", rules.scenario.mode == "raid"
        self.seen = foes.visible > 0
        self.gap = np.where(self.seen, foes.distance, 99).min(-1)
        self.foe_cells = self.cell[..., None] + rules.cell(foes.dx, foes.dy)
        self.steps = np.clip(self.cell[..., None] + rules.cell(DX, DY), 0, rules.num_cells - 1)
        self.free = np.concatenate([self.masks[..., RUN:SNEAK], np.ones((*state.shape, 1), bool)], -1)
        doors = rules.cells.door_bit[self.board[..., None], self.steps] & state.closed[:, None, None]
        self.shut = (doors > 0) & np.array([True, False] * 4 + [False])
        self.reach = np.where(rules.skills.damage > 10, rules.skills.range, 0).max(-1)  # by kit
        self.zone = rules.packed.zone[np.minimum(self.tick + 4, rules.game.clock)] if rules.scenario.zone else 99

    def way(self, start: NDArray, goal: NDArray) -> NDArray:
        return self.state.path(start, goal)[0]

    def pick(self, places: NDArray, cost: NDArray) -> NDArray:
        """The cheapest of `places` along the last axis."""
        return np.take_along_axis(np.broadcast_to(places, cost.shape), cost.argmin(-1)[..., None], -1)[..., 0]

    def step(self, cost: NDArray, quiet: NDArray | bool = False) -> NDArray:
        """Take the cheapest of the eight steps and staying, opening doors and keeping within the zone."""
        outside = self.rules.cells.ring[self.board[..., None], self.steps] > np.asarray(self.zone)[..., None]
        cost = cost + outside * (20 + 8.0 * self.way(self.steps, self.centre[..., None]))
        way = np.where(self.free | self.shut, cost, np.inf).argmin(-1)
        door = np.take_along_axis(self.shut, way[..., None], -1)[..., 0]
        return np.select([way == NOWHERE, door], [IDLE, INTERACT], way + np.where(quiet, SNEAK, RUN))

    def toward(self, goal: NDArray, within: NDArray | int = 0) -> NDArray:
        """The cost of each step on the way to `goal`. A blocked unit prefers a sidestep to waiting."""
        left = np.maximum(self.way(self.steps, goal[..., None]) - np.asarray(within)[..., None], 0)
        straight = self.state.path(self.cell, goal)[1][..., None] == np.arange(9)
        return left - 0.1 * straight + (np.arange(9) == NOWHERE) * np.where(left > 1, 0.2, -0.2)

    def go(self, goal: NDArray, within: NDArray | int = 0) -> NDArray:
        """Walk to `goal`, and there face the nearest enemy, a noise, or the way from the enemy's home."""
        action, noise = self.step(self.toward(goal, within)), self.state.noise
        watch = [bearing(self.foes.dx[..., 0], self.foes.dy[..., 0]), bearing(noise.x, noise.y)]
        facing = np.select([self.gap < 99, noise.fresh > 0], watch, self.state.path(self.cell, self.rival_home)[1] % 8)
        return np.where(action == IDLE, FACE + facing, action)

    def danger(self) -> NDArray:
        """For each step, how close it is to the enemies seen lately."""
        fresh = (self.foes.known > 0) & (self.foes.age < 6)
        ways = self.way(self.steps[..., None], self.foe_cells[..., None, :])
        return (np.maximum(9 - ways, 0) * fresh[..., None, :]).max(-1)

    def fight(self, otherwise: NDArray, allowed: NDArray | bool = True) -> NDArray:
        """Use the best skill, on the weakest enemy in reach, or drink. With nothing to use, do `otherwise`."""
        skills, me, foes = self.rules.skills, self.me, self.foes
        names = ("damage", "windup", "stun", "interrupt", "block", "heal", "target")
        damage, windup, stun, stops, block, heal, target = (getattr(skills, n)[me.kit][..., None] for n in names)
        health, winding, guarded, back = (a[..., None, :] for a in (foes.health, foes.windup, foes.block, foes.exposed))
        hit = damage * np.where(back > 0, 1.5, np.where(guarded > windup + 1, 0.25, 1))
        attack = hit / (1 + 0.3 * windup) + 8 * stun + 20 * (stops + stun > 0) * (winding > windup + 1)
        attack = attack * (2 - health / 140) + 40 * (hit >= health) / (1 + windup)
        wounds = self.rules.kits.health[me.kit] - me.health
        needs = np.concatenate([wounds[..., None], self.state.allies.wounds], -1)[..., None, :]
        threat = (foes.threat * (foes.windup <= 2)).sum(-1)[..., None, None] * (np.arange(4) == 0)
        aid = 1.5 * threat * (block > 0) * (threat > 15) + 0.5 * heal * (needs >= heal)
        value = np.where(target == AT_ENEMY, attack, aid).reshape(*me.kit.shape, -1) * self.masks[..., CAST:]
        drink = self.masks[..., POTION] & (wounds >= self.rules.game.potion)
        choices = [drink & (me.health < 30), (value.max(-1) > 0) & allowed, drink]
        return np.select(choices, [POTION, CAST + value.argmax(-1), POTION], otherwise)

    def engage(self, otherwise: NDArray, radius: int) -> NDArray:
        """Close on an enemy within `radius` steps (two in control) until it is in reach."""
        reach, clear = self.reach[self.me.kit], self.foes.clear[..., 0] > 0
        close = self.go(self.foe_cells[..., 0], np.where(clear & (reach > 2), reach - 1, 1))
        way = np.where(self.gap < 99, self.way(self.cell, self.foe_cells[..., 0]), 99)
        called = way <= (min(radius, 2) if self.control else radius)
        return self.fight(np.where(called & (self.me.carrying == 0), close, otherwise))

    def job(self) -> NDArray:
        """Play the objective: the centre, a point for each pair from the nearest on, or the site and then home."""
        state, goal = self.state, self.state.objectives.cell[..., 0]
        if self.control:
            points = np.take_along_axis(state.points.cell, self.way(state.points.cell, self.home).argsort(-1), -1)
            goal = points[:, np.minimum(state.slots // 2, points.shape[1] - 1)]
        working = self.raid & (self.me.on_objective > 0) & (state.work[:, None] < self.rules.game.work)
        return np.where(working, INTERACT, self.go(goal, int(not self.raid)))


def firing_squad(m: Moves) -> NDArray:
    """Lie in wait short of the centre, shoot the weakest enemy that comes by, and only then play the objective."""
    cells = np.arange(m.rules.num_cells)[None]
    post = m.pick(cells, m.way(cells, m.home) + m.way(cells, m.centre) + 2 * abs(m.way(cells, m.centre) - 4))[:, None]
    waiting = (m.tick < 60) & (m.rules.cells.ring[m.board, post] < m.zone) & (not m.control)
    return m.engage(np.where(waiting, m.go(post, 1), m.job()), 5)


def hit_and_run(m: Moves) -> NDArray:
    """Fight until ahead on health or score, then run from everyone and let the clock or the zone decide."""
    state, roster = m.state, m.state.roster
    share = np.where(roster.seen < 0, 1, roster.health / m.rules.kits.health[roster.kit]) * (roster.alive > 0)
    lead = (share * np.where(m.rules.team_of == state.team, 1, -1)).sum(-1)[:, None]
    ahead = (
        state.game.score > state.game.rival_score + 20 if m.control else (lead > 0.25) & (state.game.rival_score < 1)
    )
    room = m.rules.cells.rays[m.board[..., None], m.steps].sum(-1)
    flee = m.step(m.danger() - 0.06 * room)
    cornered = (flee == IDLE) | (m.gap <= 2) | (np.asarray(m.zone) <= 2)
    return np.where(ahead & (m.danger()[..., NOWHERE] > 2), m.fight(flee, cornered), m.engage(m.job(), 7))


def doorman(m: Moves) -> NDArray:
    """Wait behind a door, slam it on anyone who aims through it, and mob whoever steps in."""
    boards, state = m.rules.boards, m.state
    doors = boards.door_cell[state.board]
    missing = np.arange(doors.shape[1]) >= boards.doors[m.board]
    door = m.pick(doors, m.way(doors, m.home) + m.way(doors, m.centre) + 9999 * missing)[:, None]
    sides = np.clip(door + m.rules.cell(DX[:8:2], DY[:8:2]), 0, m.rules.num_cells - 1)
    post = m.pick(sides, np.where(m.way(sides, door) == 1, -m.way(sides, m.rival_home), 999))[:, None]
    evicted = m.rules.cells.ring[m.board, post] >= m.zone
    action = m.engage(np.where(m.control | m.raid | evicted, m.job(), m.go(post)), 2)
    opened = (m.rules.cells.doors_beside[m.board, m.cell] & ~state.closed[:, None] > 0) & ~m.shut.any(-1)
    slam = opened & (m.gap > 2) & (m.foes.threat.sum(-1) > 0)
    return np.where(slam | (opened & (m.cell == post) & (action >= FACE) & (action < INTERACT)), INTERACT, action)


def squatters(m: Moves) -> NDArray:
    """Camp in the enemy's home to kill whoever respawns or brings the load, while one unit plays the objective."""
    camp = m.go(m.rival_home, 1)
    runner = (m.me.alive.cumsum(-1) == 1) & (m.control | m.raid)
    evicted = m.rules.cells.ring[m.board, m.rival_home] >= m.zone
    return np.where(runner | evicted, m.engage(m.job(), 2), m.engage(camp, 5))


def pickpockets(m: Moves) -> NDArray:
    """Steer round every enemy, to steal unguarded points, to race to the site, or to sit out the zone."""
    state, goal = m.state, m.state.objectives.cell[..., 0]
    if m.control:
        points = state.points.cell[:, None]
        guards = ((m.way(points[..., None], m.foe_cells[..., None, :]) < 4) & m.seen[..., None, :]).sum(-1)
        favourite = state.slots[:, None] % points.shape[-1] == np.arange(points.shape[-1])
        owned = (state.points.owner == state.team)[:, None]
        goal = m.pick(points, m.way(m.cell[..., None], points) + 8 * guards + 25 * owned - 12 * favourite)
    elif not m.raid:
        cells = np.arange(m.rules.num_cells)[None]
        unsafe = (m.rules.cells.ring[state.board] >= m.zone) | (m.way(cells, m.centre) > m.rules.num_cells)
        cost = 999 * unsafe + m.way(cells, m.home) - 2 * m.way(cells, m.rival_home) + m.way(cells, m.centre)
        goal = m.pick(cells, cost)[:, None]
    quiet = (state.noise.fresh > 4) & (m.gap == 99) & (not m.control and not m.raid)
    there = m.way(m.cell, goal) <= m.rules.game.radius
    skirt = m.step(m.toward(goal) + 0.8 * m.danger(), quiet)
    action = np.where(there, m.job() if m.raid else m.go(goal), skirt)
    cornered = (there | (m.gap <= 1)) & (not m.raid)
    return np.where(cornered, m.engage(action, 5), m.fight(action, m.raid & there & (m.me.hurt > 0)))


def matador(m: Moves) -> NDArray:
    """Step out of every wind-up that can be dodged, keep shooters away from blades, and punish in between."""
    rules, foes, roster = m.rules, m.foes, m.state.roster
    y, x = (a[..., None] for a in np.divmod(m.steps, rules.side))
    foe_y, foe_x = (a[..., None, :] for a in np.divmod(m.foe_cells, rules.side))
    place = rules.place(m.board[..., None, None], m.foe_cells[..., None, :])
    clear = rules.clear_line(place, rules.offset(x - foe_x, y - foe_y), m.state.closed[:, None, None, None])
    reach = m.reach[roster.kit[np.arange(len(m.cell))[:, None, None], foes.unit]]
    hits = clear & (np.rint(np.hypot(x - foe_x, y - foe_y)) <= reach[..., None, :] + 1)
    harm = np.where(m.free, (hits * foes.threat[..., None, :]).sum(-1), 999)
    dodge = harm.min(-1) + 12 < harm[..., NOWHERE]
    pressed = (m.seen & (foes.distance <= 2) & (reach <= 2)).any(-1) & (m.reach[m.me.kit] > 2)
    action = m.engage(m.job(), 7)
    action = np.where(pressed & (m.gap == 2) & (action < INTERACT), m.step(m.danger()), action)
    return np.where(dodge, RUN + harm.argmin(-1), action)


class Trick:
    """A policy that follows one plan, and idles where the plan asks for a masked action."""

    def __init__(self, plan: Callable[[Moves], NDArray]) -> None:
        self.plan = plan

    def act(self, state: TeamWorldState) -> NDArray:
        actions = self.plan(Moves(state))
        return np.where(np.take_along_axis(state.masks, actions[..., None], -1)[..., 0], actions, IDLE)


TRICKS: dict[str, Callable[[], Policy]] = {
    name: partial(Trick, plan)
    for name, plan in {
        "firing-squad": firing_squad,
        "hit-and-run": hit_and_run,
        "doorman": doorman,
        "squatters": squatters,
        "pickpockets": pickpockets,
        "matador": matador,
    }.items()
}

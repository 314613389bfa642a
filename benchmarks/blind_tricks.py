"""Cheap tricks, for testing whether a policy can be exploited. `TRICKS` maps each name to a factory of its policy.

A trick is a plan, which gives each unit a cell to go to, and a few numbers for how it fights on the way.
They read the team's roster, so they need shared sight.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fogline.envs import Policy, TeamWorldState
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, POTION, RUN

Array = np.ndarray
DX, DY = np.array([0, 1, 1, 1, 0, -1, -1, -1, 0]), np.array([-1, -1, 0, 1, 1, 1, 0, -1, 0])
STAY = 8
AT_ENEMY = 0


def pick(values: Array, index: Array) -> Array:
    """One entry of the last axis for each index."""
    return np.take_along_axis(values, index[..., None], -1)[..., 0]


class View:
    """A state with what the tricks derive from it. Arrays broadcast to (worlds, sessions)."""

    def __init__(self, state: TeamWorldState) -> None:
        self.state, self.rules, self.me, self.foes = state, state.rules, state.me, state.enemies
        self.mode, self.tick, self.slot = state.rules.scenario.mode, state.tick[:, None], state.slots[None]
        self.cell, self.board, self.alive = state.me.cell.astype(int), state.board[:, None], state.me.alive > 0
        self.home = self.rules.frames.home[state.map, state.team][:, None]
        self.rival_home = self.rules.frames.rival_home[state.map, state.team][:, None]
        self.centre = self.rules.boards.centre[self.board]
        self.foe_cell = self.of_foes(self.rules.cell(state.roster.x, state.roster.y)).astype(int)

    def of_foes(self, column: Array) -> Array:
        """A roster column by enemy slot."""
        return column[np.arange(len(column))[:, None, None], np.maximum(self.foes.unit, 0)]

    def way(self, cell: Array, goal: Array) -> Array:
        return self.state.path(cell, goal)[0].astype(int)

    def objective(self, spread: bool) -> Array:
        """The mode's own goal. In control it is a point for each unit, or the next one to take for all."""
        if self.mode != "control":
            return self.state.objectives.cell[..., 0]
        points = self.state.points
        if spread:
            nearest = np.take_along_axis(points.cell, self.way(self.home, points.cell).argsort(-1, kind="stable"), -1)
            return nearest[:, self.slot[0] % nearest.shape[1]]
        far = (self.way(self.cell[..., None], points.cell[:, None]) * self.alive[..., None]).sum(1)
        return pick(points.cell, (far + 1000 * (points.owner == self.state.team)).argmin(-1))[:, None]


def squat(v: View) -> Array:
    """Sit on the centre, on all the points at once, or on the raid's site and then at home."""
    return v.objective(spread=True)


def ball(v: View) -> Array:
    """Take one objective at a time, with those in front waiting for the rest."""
    goal = v.objective(spread=False)
    far = v.way(v.cell, goal)
    lead = far[:, None] - far[..., None]
    waits = ((lead > 2) & (lead < 7) & v.alive[:, None]).any(-1) & (v.tick % 3 > 0)
    return np.where(waits, v.cell, goal)


def camp(v: View) -> Array:
    """Wait at the enemy's home while one unit sees to the objectives. In control, only once most enemies are dead."""
    if v.mode == "elimination":
        return v.rival_home
    runner = v.slot == v.alive.argmax(-1)[:, None]
    points = v.state.points
    if v.mode == "raid":
        return np.where(runner | (v.state.game.enemies < v.state.game.allies), squat(v), v.rival_home)
    owned = (points.owner == v.state.team).mean(-1, keepdims=True) > 0.5
    return np.where(owned & ~runner & (v.state.game.enemies < 3), v.rival_home, squat(v))


def huddle(v: View) -> Array:
    """Wait in a corner until the zone, the score or a lead in units says go. In a raid it is the enemy's corner."""
    leaves = (v.state.game.enemies < v.state.game.allies) | (v.state.work[:, None] > 0)
    if v.mode == "raid":
        return np.where(leaves & (v.state.game.rival_score == 0), ball(v), v.rival_home)
    return np.where(leaves | (v.mode == "control") & (v.tick > 15), squat(v), v.home)


def casts(v: View) -> tuple[Array, Array]:
    """The best legal cast and its worth: focus the weak, break wind-ups, block what is about to land, and heal."""
    me, foes, allies, skills = v.me, v.foes, v.state.allies, v.rules.skills
    damage, windup, reach, stun, slow, interrupt, pierce, heal, block, target = (
        getattr(skills, name)[me.kit][..., None].astype(float)
        for name in ("damage", "windup", "range", "stun", "slow", "interrupt", "pierce", "heal", "block", "target")
    )
    health, winding, guarded, exposed, far, load = (
        getattr(foes, name)[:, :, None] for name in ("health", "windup", "block", "exposed", "distance", "carrying")
    )
    hit = damage * np.where(exposed, 1.5, np.where((guarded > windup) & (pierce == 0), 0.25, 1))
    breaks = (stun + interrupt > 0) & (winding > windup + 1)
    attack = (hit + 5 * stun + 0.5 * slow) / (1 + 1.5 * windup) + 22 * breaks + 25 * (hit >= health) / (1 + windup)
    attack *= (1 + 20 / (health + 20.0) + load) * np.where((windup > 1) & (far >= reach) & (winding == 0), 0.8, 1)
    wounds = np.concatenate([(v.rules.kits.health[me.kit] - me.health)[..., None], allies.wounds], -1)[:, :, None]
    due = (foes.threat * (foes.windup == 1)).sum(-1)[..., None, None] * (np.arange(4) == 0)
    aid = heal * (wounds >= heal) * 0.5 + (block > 0) * due * 1.3
    worth = np.where(target == AT_ENEMY, attack, aid).reshape(*v.cell.shape, -1) * v.state.masks[..., CAST:]
    return CAST + worth.argmax(-1), worth.max(-1)


def exposure(v: View, cells: Array) -> tuple[Array, Array, Array]:
    """For each step's cell: the wound-up damage that would still land, the enemies' menace, and the room to shoot."""
    foes, rules, roster = v.foes, v.rules, v.state.roster
    dx, dy = foes.dx[:, :, None] - DX[:, None], foes.dy[:, :, None] - DY[:, None]
    far, closed = np.rint(np.hypot(dx, dy)), v.state.closed[:, None, None, None]
    clear = rules.clear_line(rules.place(v.board[..., None], cells)[..., None], rules.offset(dx, dy), closed)
    kit = v.of_foes(roster.kit)
    lands = rules.skills.range[kit, v.of_foes(roster.skill)][:, :, None] + 1
    caught = clear & (far + np.maximum(foes.windup[:, :, None] - 1, 0) <= lands)
    near = np.clip(rules.skills.range[kit, 0][:, :, None] + 3 - far, 0, 4) * np.where(clear, 1, 0.3)
    menace = (near * (foes.known * (foes.age < 4))[:, :, None]).sum(-1)
    reach = rules.skills.range[v.me.kit, 0][..., None, None]
    aims = (clear & (far <= reach) & (foes.visible[:, :, None] > 0)).any(-1)
    return (caught * foes.threat[:, :, None]).sum(-1), menace, aims


@dataclass
class Trick:
    """Follows a plan, and fights, dodges or flees on the way."""

    plan: Callable[[View], Array]
    chase: int = 0  # It leaves its plan for an enemy within this many steps.
    fear: float = 0  # How much it shuns enemies while it cannot attack.
    dodge: float = 0  # How much it prefers stepping out of a wind-up to casting.
    rush: bool = False  # It fights only once it is at its point, site or camp, in modes that have them.
    stall: bool = False  # It never stands to fight while it is ahead.

    def act(self, state: TeamWorldState) -> Array:
        v = View(state)
        me, foes, rules, masks = v.me, v.foes, v.rules, state.masks
        goal = np.broadcast_to(self.plan(v), v.cell.shape)
        there = v.way(v.cell, goal) <= 1
        far = v.way(v.cell[..., None], v.foe_cell)
        prey = (foes.known > 0) & (foes.age < 3) & (far <= np.where(me.hurt > 0, 7, self.chase)[..., None])
        hunts = prey.any(-1) & (me.carrying == 0) & (self.chase > 0)
        rushes = self.rush and v.mode != "elimination"
        if rushes:
            intrudes = (prey & (v.way(v.foe_cell, goal[..., None]) <= 2)).any(-1)
            hunts &= there & intrudes & ((v.mode == "control") | (me.on_objective == 0))
        goal = np.where(hunts, pick(v.foe_cell, np.where(prey, far + foes.health / 30, 1e3).argmin(-1)), goal)

        cells = np.clip(v.cell[..., None] + DY * rules.side + DX, 0, rules.num_cells - 1)
        board = v.board[..., None]
        shut = (rules.cells.door_bit[board, cells] & state.closed[:, None, None] > 0) & (DX * DY == 0)
        shut &= masks[..., INTERACT, None] & (abs(cells % rules.side - me.x[..., None]) <= 1)
        free = np.concatenate([masks[..., RUN : RUN + 8], np.ones_like(masks[..., :1])], -1)
        incoming, menace, aims = exposure(v, cells)
        flees = self.stall & self.ahead(v)
        fear = np.where(flees, 2.5, self.fear * ((me.cooldown_0 > 1) | (rules.skills.range[me.kit, 0] > 1)))
        cost = v.way(cells, goal[..., None]) * np.where(flees, 0.3, 1)[..., None] + fear[..., None] * menace
        cost += self.dodge * incoming - 2.5 * aims * (hunts & ~flees)[..., None]
        cost += 0.2 * np.stack([state.random(purpose=step) for step in range(9)], -1)
        cost[..., STAY] += np.where(np.where(hunts, aims[..., STAY], there), -1.25, 0.5)
        cost[..., STAY] += 2 * (rules.cells.door_bit[v.board, v.cell] > 0)
        if rules.scenario.zone:
            out = rules.cells.ring[board, cells] + (state.zone > 1)[:, None, None] > state.zone[:, None, None]
            closing = (v.tick > rules.scenario.zone.start - 3)[..., None]
            cost += closing * out * (3 + 2 * v.way(cells, v.centre[..., None]))
        step = np.where(free | shut, cost + shut * menace, np.inf).argmin(-1)

        action = np.where(step == STAY, self.watch(v), np.where(pick(shut, step), INTERACT, RUN + step))
        saved = (incoming[..., STAY] - pick(incoming, step)) * self.dodge * pick(free, step)
        works = (v.mode == "raid") & (me.on_objective > 0) & (state.work < rules.game.work)[:, None] & ~hunts
        action = np.where(works & (saved == 0), INTERACT, action)
        cast, worth = casts(v)
        hurries = (flees | (me.carrying > 0) | rushes & ~there) & (step != STAY)
        action = np.where((worth > 3) & (worth > saved) & ~hurries, cast, action)
        thirsty = rules.kits.health[me.kit] - me.health >= rules.game.potion
        action = np.where(
            masks[..., POTION] & thirsty & ((worth <= 3) & (saved == 0) | (me.health < 30)), POTION, action
        )
        return np.where(pick(masks, action), action, IDLE)

    @staticmethod
    def ahead(v: View) -> Array:
        """Whether the team leads, in health or else in score, and the unit has no zone or objective to keep to."""
        roster, ours = v.state.roster, v.rules.team_of == v.state.team
        share = np.where(roster.seen < 0, 1, roster.health / v.rules.kits.health[roster.kit]) * (roster.alive > 0)
        healthier = (share[:, ours].mean(-1) > share[:, ~ours].mean(-1) + 0.05)[:, None]
        if v.mode == "elimination":
            return healthier & (v.state.zone[:, None] > 2)
        return (v.state.game.score > v.state.game.rival_score) & (v.me.on_objective == 0)

    @staticmethod
    def watch(v: View) -> Array:
        """Face the nearest enemy, or else a noise, or else the way from the enemy's home."""
        foes, noise = v.foes, v.state.noise
        sees = (foes.known[..., 0] > 0) & (foes.age[..., 0] < 3)
        dx, dy = np.where(sees, foes.dx[..., 0], noise.x), np.where(sees, foes.dy[..., 0], noise.y)
        toward = np.rint(np.arctan2(dx, -dy) * 4 / np.pi).astype(int)
        road = v.state.path(v.cell, np.where(v.way(v.cell, v.rival_home) > 3, v.rival_home, v.centre))[1]
        return FACE + np.where(sees | (noise.fresh > 0), toward, road) % 8


TRICKS: dict[str, Callable[[], Policy]] = {
    "squatter": partial(Trick, squat, chase=2, dodge=1.0, rush=True),
    "death_ball": partial(Trick, ball, chase=7, fear=0.4, dodge=0.5),
    "corner_huddle": partial(Trick, huddle, chase=4, dodge=0.5),
    "spawn_camper": partial(Trick, camp, chase=5, dodge=0.5, rush=True),
    "hit_and_run": partial(Trick, squat, chase=6, fear=1.0, dodge=2.0, rush=True),
    "clock_staller": partial(Trick, squat, chase=1, dodge=2.0, stall=True),
}

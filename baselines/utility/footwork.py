"""Where to stand in a fight: each of the eight steps, and staying put, is weighed against the enemies around."""

from dataclasses import dataclass

from fogline.baselines.common.agent import Agent, Other
from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, shared, signed
from fogline.baselines.common.terrain import (
    bearing,
    cell_at,
    clear_line,
    distance,
    footing,
    ground,
    offset,
    safe_way,
    way,
)
from fogline.baselines.utility.areas import blast_after
from fogline.baselines.utility.sensing import has_ready, health_share, until_attack, wound_up
from fogline.baselines.utility.steering import turn_to
from fogline.envs.actions import RUN, SNEAK
from fogline.envs.support.geometry import DX, DY, NOWHERE

_RECENT = 3  # ticks for which an enemy out of sight is taken to be where it was


@dataclass(frozen=True)
class Stance:
    """How an Action weighs where to stand in a fight. Each setting is a worth or a cost, in points of health.

    The agent weighs each of its eight steps, and staying put, and takes the best. It runs toward its target, and sneaks
    in any other direction so as not to turn its back. Retune a stance with `dataclasses.replace`, as in
    `Engage(stance=replace(Engage.stance, flank=0))`.

    Attributes:
        pursuit: The worth of each step nearer to having the target within reach.
        flank: The worth of being within reach behind the target.
        caution: The cost of each point of damage per tick that enemies could deal there.
        evasion: The cost of each point of damage of the wind-ups that would still land there.
        leash: The cost of each step beyond the radius of an objective that has a task and is at most 4 steps away.
        company: The cost of each cell of distance from the nearest ally.
        doorway: The cost of standing in or before a door while an ally is near, which shuts that ally out.
        hurry: Whether to run, and so turn its back, even when it doesn't step toward the target.
        dash: It also runs if the nearest enemy in sight is at least this many cells away.
        burst: The cost of each point of the hardest blow that each enemy has ready and in range there.
        wounded: The share by which `caution` and `burst` have grown when the agent's health is gone.
        rest: The share by which they grow, and `pursuit` and `flank` shrink, while its own attacks are cooling down.
        centre: The cost of each cell of distance from the middle of a closing zone.
    """

    pursuit: float = 0.0
    flank: float = 0.0
    caution: float = 0.0
    evasion: float = 1.0
    leash: float = 0.0
    company: float = 0.0
    doorway: float = 1.5
    hurry: bool = False
    dash: float = 99.0
    burst: float = 0.0
    wounded: float = 0.0
    rest: float = 0.0
    centre: float = 0.0


@inline
def is_free(agent: Agent, step: int) -> bool:
    return (agent.moves | 1 << NOWHERE) >> step & 1 > 0


@shared
def footwork(agent: Agent, stance: Stance, target: Other) -> int:
    """Return the game action that puts the `agent` in the best place for a fight, as a `stance` weighs it.

    `target` is one of `agent.enemies`. If no step beats standing, the agent turns toward the target.
    """
    toward, best, chosen = bearing(agent, target.dx, target.dy), 0, NOWHERE
    if not agent.moves:
        return turn_to(agent, toward)
    rest = ONE + f32(stance.rest) * f32(stance.rest != 0 and until_attack(agent) > 1)
    fear = rest * (ONE + f32(stance.wounded) * (ONE - health_share(agent)))
    for slot in range(agent.known if stance.burst else 0):
        _size_up(agent, agent.enemies[slot])
    for step in range(NOWHERE + 1):
        if is_free(agent, step):
            worth = _safety(agent, stance, step, fear)
            if stance.pursuit:
                worth += _offence(agent, stance, step, target) / rest
            # Worths are counted in 64ths, and chance breaks their ties.
            key = signed(worth * f32(64) + f32(1 << 22)) << 3 | step + agent.dice & 7
            if key >= best:
                best, chosen = key, step
    if chosen == NOWHERE:
        return turn_to(agent, toward)
    # Running turns the back, so near an enemy only steps toward it are run.
    far = (agent.in_sight > agent.reach + 2 and stance.pursuit > 0) or agent.in_sight >= stance.dash
    hurries = stance.hurry or (agent.blasts > 0 and agent.threat > 0)  # Sneaking costs the next step too.
    return chosen + (RUN if hurries or (chosen - toward + 1) & 7 <= 2 or far else SNEAK)


@inline
def in_line(agent: Agent, step: int, other: Other) -> bool:
    """Whether the line to another would be clear after a step."""
    line = offset(agent, other.dx - DX[at(step)], other.dy - DY[at(step)])
    return clear_line(agent, agent.cell + agent.strides[at(step)], line, agent.closed)


@inline
def gap(agent: Agent, step: int, other: Other) -> int:
    """The distance to it then."""
    return distance(agent, other.dx - DX[at(step)], other.dy - DY[at(step)])


@shared
def incoming(agent: Agent, step: int) -> int:
    """The damage of the wind-ups that would land on the agent after a step, even if it kept going."""
    total = blast_after(agent, step, signed(1)) if agent.blasts else 0
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        if enemy.threat:
            later_steps = (enemy.windup - 1) >> signed(agent.me.slow > 0)
            lands = gap(agent, step, enemy) + later_steps <= wound_up(agent, enemy).range + 1
            total += enemy.threat * (lands and in_line(agent, step, enemy))
    return total


@inline
def _menace(agent: Agent, step: int) -> float:
    """The damage per tick that the enemies could deal."""
    total, reach = ZERO, agent.game.reach
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        if enemy.age <= _RECENT and max(abs(enemy.dx), abs(enemy.dy)) < reach:
            line = (enemy.dy - DY[at(step)] + reach) * (2 * reach + 1) + enemy.dx - DX[at(step)] + reach
            clear = clear_line(agent, agent.cell + agent.strides[at(step)], line, agent.closed)
            total += agent.menace[at(enemy.kit + 1), at(line)] * f32(clear)
    return total


@inline
def _size_up(agent: Agent, enemy: Other) -> None:
    enemy.burst = 0
    for slot in range(agent.kits[at(enemy.kit)].skills if enemy.age <= _RECENT else 0):
        traits = agent.traits[at(enemy.kit), slot]
        if traits.harm <= enemy.burst:
            continue
        blow = traits.harm // (1 + agent.skills[at(enemy.kit), slot].windup)
        if blow > enemy.burst and has_ready(agent, enemy, slot, 1):
            enemy.burst, enemy.burst_range = blow, traits.strike_range


@inline
def _burst(agent: Agent, step: int) -> int:
    total = 0
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        total += enemy.burst * (gap(agent, step, enemy) <= enemy.burst_range and in_line(agent, step, enemy))
    return total


@inline
def _safety(agent: Agent, stance: Stance, step: int, fear: float) -> float:
    cell, ally = agent.cell + agent.strides[at(step)], agent.allies[0]
    worth = _menace(agent, step) * f32(-stance.caution) * fear
    if stance.burst:
        worth -= f32(_burst(agent, step)) * f32(stance.burst) * fear
    if agent.threat | agent.blasts:
        worth -= f32(incoming(agent, step)) * f32(stance.evasion)
    if agent.game.tiles:
        worth += footing(agent, cell).worth
    if agent.order.task and agent.way <= 4:
        worth -= f32(max(way(agent, cell, agent.order.cell) - agent.order.radius, 0)) * f32(stance.leash)
    if stance.company and agent.present:
        worth -= f32(max(gap(agent, step, ally), 2)) * f32(stance.company)
    if agent.game.zone_damage:
        worth -= f32(max(ground(agent, cell).ring - agent.now.zone, 0)) * f32(agent.game.zone_damage * 1.5)
        worth -= f32(ground(agent, cell).ring) * f32(stance.centre)
    if agent.present and ally.distance <= 3:
        worth -= f32(agent.doorway[at(agent.origin + cell)]) * f32(stance.doorway)
    return worth + f32(0.05) if step == NOWHERE else worth


@inline
def _offence(agent: Agent, stance: Stance, step: int, target: Other) -> float:
    if gap(agent, step, target) <= agent.reach and in_line(agent, step, target):
        facing = at(agent.roster[target.unit].facing)
        behind = DX[facing] * (target.dx - DX[at(step)]) + DY[facing] * (target.dy - DY[at(step)]) > 0
        return f32(behind) * f32(stance.flank)
    steps = safe_way(agent, agent.cell + agent.strides[at(step)], cell_at(agent, target))
    short = f32(max(steps - agent.reach, 0)) + f32(0.7) + f32(min(steps, 12)) * f32(0.1)
    if step == NOWHERE:  # Out of range, a step round whoever is in the way beats queueing.
        short += f32(0.5)
    return short * f32(-stance.pursuit)

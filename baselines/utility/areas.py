"""The hostile areas that are being wound up, as far as an agent's team knows where they will land."""

from fogline.baselines.common.agent import Agent
from fogline.baselines.common.casting import aim_of, covers
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.baselines.common.roster import foe, foes
from fogline.baselines.common.terrain import apart, ground
from fogline.envs.knowledge.records import NEVER, Roster
from fogline.envs.support.geometry import NOWHERE


@inline
def _fuse(agent: Agent, enemy: Roster) -> int:
    """The ticks until its hostile area lands, or 0 if it is not known to be casting one."""
    if enemy.aim_x < 0 or enemy.skill < 0 or enemy.seen == NEVER:
        return 0
    return max(enemy.windup - (agent.tick - enemy.seen), 0) * agent.skills[at(enemy.kit), at(enemy.skill)].hostile


@shared
def mind_areas(agent: Agent) -> None:
    """Count them, and add those over the agent's cell to its `threat`."""
    agent.blasts = 0
    for turn in range(foes(agent)):
        agent.blasts += _fuse(agent, foe(agent, turn)) > 0
    if agent.blasts:
        agent.threat += blast_on(agent, agent.cell, signed(1 << 8))


@shared
def blast_on(agent: Agent, cell: int, ticks: int) -> int:
    """The harm of those that will land on a cell within so many ticks."""
    total = 0
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        if 0 < _fuse(agent, enemy) <= ticks:
            kit, slot = at(enemy.kit), at(enemy.skill)
            total += agent.traits[kit, slot].threat * covers(agent, agent.skills[kit, slot], aim_of(agent, enemy), cell)
    return total


@shared
def forfeited_by(agent: Agent, ticks: int) -> int:
    """The harm that the agent could still run from, and no longer can if it first stands for so many ticks."""
    least = standing = blast_after(agent, signed(NOWHERE), ticks)
    for step in range(NOWHERE if standing else 0):
        if agent.moves >> step & 1:
            least = min(least, blast_after(agent, step, ticks))
    return standing - least


@shared
def blast_after(agent: Agent, step: int, ticks: int) -> int:
    """The harm of those that would catch the agent after a step, even if it kept going.

    If the step is NOWHERE, it stands for so many `ticks` before it sets out.
    """
    total = 0
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        if _fuse(agent, enemy):
            skill, centre = agent.skills[at(enemy.kit), at(enemy.skill)], aim_of(agent, enemy)
            later_steps = max(_fuse(agent, enemy) - (ticks if step == NOWHERE else 1), 0) >> signed(agent.me.slow > 0)
            if step == NOWHERE:
                too_deep = apart(agent, centre, agent.cell) + later_steps <= skill.area
                caught = too_deep and covers(agent, skill, centre, agent.cell)
            else:
                steps = min(1 + later_steps, signed(ground(agent, agent.cell).rays[at(step)]))
                caught = covers(agent, skill, centre, agent.cell + agent.strides[at(step)] * steps)
            total += agent.traits[at(enemy.kit), at(enemy.skill)].threat * caught
    return total

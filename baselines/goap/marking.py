"""Focus fire: the enemy whose fall would help a squad most, for the time that it would take."""

from fogline.baselines.common.agent import NOBODY, Agent
from fogline.baselines.common.compiled import at, f32, inline
from fogline.baselines.common.roster import foe, foe_number, foes, member
from fogline.baselines.common.terrain import distance
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.reports import Report, meets, serves
from fogline.envs.knowledge.records import Roster
from fogline.envs.support.columns import Rows


@inline
def mark(agent: Agent, doctrine: Doctrine, squads: Rows[Report]) -> None:
    """The whole team's fire counts, but a squad marks only an enemy that it is in contact with."""
    contact = False
    for number in range(len(squads)):
        squads[number].mark, agent.sums[number, 0] = NOBODY, 0
        contact |= squads[number].contact
    for turn in range(foes(agent) if contact and doctrine.focus > 0 else 0):
        enemy = foe(agent, turn)
        if enemy.seen == agent.tick:
            merit = _merit(agent, doctrine, enemy)
            for number in range(len(squads)):
                if merit > agent.sums[number, 0] and meets(agent, doctrine, squads[number], enemy):
                    squads[number].mark, agent.sums[number, 0] = foe_number(agent, turn), merit


@inline
def _merit(agent: Agent, doctrine: Doctrine, enemy: Roster) -> float:
    theirs, fire, menaces_healer = agent.styles[at(enemy.kit)], 0.0, False
    for slot in range(agent.team_size):
        if serves(agent, doctrine, slot):
            unit = member(agent, slot)
            ours, cells = agent.styles[at(unit.kit)], distance(agent, enemy.x - unit.x, enemy.y - unit.y)
            fire += ours.firepower / (1 + doctrine.closing * max(cells - ours.reach, 0))
            menaces_healer |= (ours.heals != 0) & (cells <= theirs.reach)
    danger = theirs.firepower * (doctrine.protect if menaces_healer else 1) * (doctrine.healer if theirs.heals else 1)
    return f32(danger * fire / (enemy.health + doctrine.focus))

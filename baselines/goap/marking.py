"""Focus fire: the enemy whose fall would help a squad most, for the time that it would take."""

from fogline.baselines.common.agent import NOBODY, Agent
from fogline.baselines.common.compiled import at, inline, shared
from fogline.baselines.common.roster import foe, foe_number, foes, member
from fogline.baselines.common.terrain import distance
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.reports import Report, serves
from fogline.envs.knowledge.records import Roster


@shared
def mark(agent: Agent, doctrine: Doctrine, squad: Report) -> int:
    best, chosen = 0.0, NOBODY
    for turn in range(foes(agent) if squad.contact and doctrine.focus > 0 else 0):
        if foe(agent, turn).seen == agent.tick:
            merit = _merit(agent, doctrine, squad, foe(agent, turn))
            if merit > best:
                best, chosen = merit, foe_number(agent, turn)
    return chosen


@inline
def _merit(agent: Agent, doctrine: Doctrine, squad: Report, enemy: Roster) -> float:
    """The whole team's fire counts, but only on an enemy that this squad is in contact with."""
    theirs, fire, met, menaces_healer = agent.styles[at(enemy.kit)], 0.0, False, False
    for slot in range(agent.team_size):
        if serves(agent, doctrine, slot):
            unit = member(agent, slot)
            ours, cells = agent.styles[at(unit.kit)], distance(agent, enemy.x - unit.x, enemy.y - unit.y)
            fire += ours.firepower / (1 + doctrine.closing * max(cells - ours.reach, 0))
            met |= squad.first <= slot < squad.end and cells <= doctrine.contact
            menaces_healer |= ours.heals > 0 and cells <= theirs.reach
    danger = theirs.firepower * (doctrine.protect if menaces_healer else 1) * (doctrine.healer if theirs.heals else 1)
    return met * danger * fire / (enemy.health + doctrine.focus)

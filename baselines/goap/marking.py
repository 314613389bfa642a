"""Contact and focus fire. A squad marks the enemy whose fall would help most, for the time that it would take."""

from fogline.baselines.common.agent import NOBODY, Agent
from fogline.baselines.common.compiled import ZERO, at, f32, inline, lowest_bit, signed
from fogline.baselines.common.roster import foe, foe_number, foes, is_known, member, within
from fogline.baselines.common.terrain import distance
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.reports import Report, serves
from fogline.envs.knowledge.records import Roster
from fogline.envs.support.columns import Rows


@inline
def make_contact(agent: Agent, doctrine: Doctrine, squads: Rows[Report]) -> None:
    """The whole team's fire counts, but a squad marks only an enemy that it is in contact with."""
    for number in range(len(squads)):
        squads[number].mark, agent.sums[number, 0] = NOBODY, 0
    for turn in range(foes(agent)):
        enemy = foe(agent, turn)
        met = _squads_near(agent, doctrine, squads, enemy) if is_known(agent, enemy, 2) else 0
        merit = _merit(agent, doctrine, enemy) if met and enemy.seen == agent.tick and doctrine.focus > 0 else ZERO
        while met:
            number, met = lowest_bit(met), met & met - 1
            squad = squads[number]
            squad.contact, squad.opposed = True, squad.opposed + enemy.health
            if merit > agent.sums[number, 0]:
                squad.mark, agent.sums[number, 0] = foe_number(agent, turn), merit


@inline
def _squads_near(agent: Agent, doctrine: Doctrine, squads: Rows[Report], enemy: Roster) -> int:
    """A bit for each that has a member within contact of where the enemy was last seen."""
    met = 0
    for number in range(len(squads)):
        for slot in range(squads[number].first, squads[number].end):
            near = serves(agent, doctrine, slot) & within(member(agent, slot), enemy.x, enemy.y, doctrine.contact)
            met |= signed(near) << number
    return met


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

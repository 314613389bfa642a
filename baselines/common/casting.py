"""Casts, for compiled thinking: whom each would hit. A cast is an action less CAST, and a bit of `agent.casts`."""

import numpy as np

from fogline.baselines.common.agent import NOBODY, Agent
from fogline.baselines.common.compiled import at, inline, shared, signed
from fogline.baselines.common.kits import Traits
from fogline.baselines.common.roster import counts, foe_number, foes
from fogline.baselines.common.terrain import cell_of, clear_line, distance, offset
from fogline.envs.actions import CAST
from fogline.envs.knowledge.records import Roster
from fogline.envs.support.limits import MAX_SKILLS, MAX_TARGETS
from fogline.envs.tables.records import AT_ENEMY, Skills

# By the number of target slots and the cast. A look-up is quicker than a division.
_SKILL_SLOT = (np.arange(MAX_SKILLS * MAX_TARGETS) // np.arange(MAX_TARGETS + 1).clip(1)[:, None]).astype(np.uint8)


@inline
def skill_slot(agent: Agent, cast: int) -> int:
    return signed(_SKILL_SLOT[at(agent.game.target_slots), at(cast)])


@inline
def target_slot(agent: Agent, cast: int) -> int:
    return cast - skill_slot(agent, cast) * agent.game.target_slots


@inline
def own_skill(agent: Agent, cast: int) -> Skills:
    """Return the record of `agent.skills` for the skill that the `agent` would use in a `cast`."""
    return agent.skills[at(agent.me.kit), at(skill_slot(agent, cast))]


@inline
def own_traits(agent: Agent, cast: int) -> Traits:
    return agent.traits[at(agent.me.kit), at(skill_slot(agent, cast))]


@inline
def if_legal(agent: Agent, action: int) -> int:
    """Return the game `action` if it is legal for the `agent`, and else `IDLE`."""
    bits = agent.legal >> action if action < CAST else signed(agent.slots.casts) >> action - CAST
    return action * (bits & 1)


@inline
def aimed_at(agent: Agent, cast: int) -> int:
    """Return the roster index of the unit at which the `agent` would aim a legal `cast`."""
    slot = target_slot(agent, cast)
    if own_skill(agent, cast).target == AT_ENEMY:
        return signed(agent.enemies[at(slot)].unit)
    return signed(agent.allies[at(slot - 1)].unit) if slot else agent.unit


@inline
def candidates(agent: Agent, skill: Skills) -> int:
    """Return how many units the `agent` could hit with a `skill`, which is a record of `agent.skills`.

    That is 1 for a skill without an area, and else the number of units on the side that it affects. Ask `struck` about
    each of them.
    """
    if not skill.area:
        return 1
    return foes(agent) if skill.hostile else agent.team_size


@inline
def struck(agent: Agent, cast: int, turn: int) -> int:
    """Tell whether a cast would hit one of its candidates, where that unit stands now.

    Args:
        agent: The caster.
        cast: A legal cast: the number of a bit of `agent.casts`.
        turn: Which candidate, from 0 to below `candidates(agent, own_skill(agent, cast))`.

    Returns:
        The candidate's roster index if it would be hit, and else -1.
    """
    return _in_area(agent, cast, turn) if own_skill(agent, cast).area else aimed_at(agent, cast)


@shared
def _in_area(agent: Agent, cast: int, turn: int) -> int:
    skill, centre = own_skill(agent, cast), agent.roster[at(aimed_at(agent, cast))]
    number = foe_number(agent, turn) if skill.hostile else agent.first + turn
    unit = agent.roster[at(number)]
    in_sight = unit.seen == agent.tick and counts(agent, unit, 0)
    return number if in_sight and covers(agent, skill, cell_of(agent, centre), cell_of(agent, unit)) else NOBODY


@shared
def covers(agent: Agent, skill: Skills, centre: int, cell: int) -> bool:
    """Whether the skill's area takes in a cell."""
    side = agent.game.side
    dx, dy = cell % side - centre % side, cell // side - centre // side
    return distance(agent, dx, dy) <= skill.area and clear_line(agent, centre, offset(agent, dx, dy), agent.closed)


@inline
def aim_of(agent: Agent, caster: Roster) -> int:
    """The cell at which it is known to aim an area. Only if its `aim_x` is not negative."""
    return caster.aim_y * agent.game.side + caster.aim_x


@inline
def ticks_left(agent: Agent, number: int, status: int) -> int:
    """Of a unit's status, going by when it was last seen."""
    held = agent.held[at(agent.world), at(agent.knower), at(number), at(status)]
    return max(held.ticks - (agent.tick - agent.roster[at(number)].seen), 0)


@inline
def still_holds(agent: Agent, number: int, skill: Skills) -> bool:
    """Whether the status that a skill gives would outlast its landing on a unit anyway."""
    return ticks_left(agent, number, skill.status) > skill.windup + 1

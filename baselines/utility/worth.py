"""What statuses, pushes and dashes are worth, in points of health, from their numbers and from who stands where."""

from dataclasses import dataclass

from fogline.baselines.common.agent import Agent, Other
from fogline.baselines.common.casting import aimed_at, own_skill, still_holds
from fogline.baselines.common.compiled import ONE, ZERO, at, f32, inline, shared, signed
from fogline.baselines.common.kits import FAR
from fogline.baselines.common.terrain import apart, bearing, cell_of, distance, footing, ground, way
from fogline.baselines.utility.areas import blast_on, forfeited_by
from fogline.baselines.utility.sensing import wound_up
from fogline.envs.knowledge.records import Roster
from fogline.envs.tables.records import AT_ENEMY, NO_STATUS, Skills, Statuses

_RECENT = 3  # ticks for which an enemy out of sight is taken to be where it was
_BLOW = 3  # the ticks of a kit's firepower that one blow stands for
_RESPITE, _DELAY = 3, 5  # the most ticks that count of an enemy's way to a unit, and of the unit's way to it


@dataclass(frozen=True)
class Valuation:
    """What statuses, pushes and dashes are worth to `Attack` and `Bolster`, which take it as their `values`.

    The settings from `silence` to `distance` are the worth of one tick, as a share of a kit's firepower.

    Attributes:
        status: Multiplies the worth of every status.
        silence: The worth of a tick in which a unit that is in reach can't cast.
        root: The worth of a tick in which a unit can't move.
        sight: The worth of a tick of more or less sight.
        stranded: What a tick is worth in addition if a root keeps the unit out of its own reach, or a loss of sight
            hides its opponent.
        stealth: The worth of a tick in hiding, while a unit comes into reach or flees.
        distance: The worth of a tick that a push or a dash saves a unit on its way into reach, or costs its opponent.
        regret: The share of `distance` that counts against a push or a dash that does the opposite.
        upset: Points of health for each enemy that is moved, which spoils its footwork or its claim to a point.
        desperate: Below this share of its health, a unit wants only to get away from a healthier opponent.
        travel: Points of health for each step that a dash saves on the way to the objective.
    """

    status: float = 1.0
    silence: float = 0.8
    root: float = 0.2
    sight: float = 0.15
    stranded: float = 0.6
    stealth: float = 0.3
    distance: float = 0.6
    regret: float = 0.25
    upset: float = 3.0
    desperate: float = 0.35
    travel: float = 1.5


@shared
def side_effects(agent: Agent, values: Valuation, cast: int, number: int) -> float:
    """What the status and the push of a cast are worth to the agent's team, on one unit that it hits."""
    skill, worth = own_skill(agent, cast), ZERO
    rival = agent.unit if skill.hostile else _nearest_rival(agent, number)
    if skill.status != NO_STATUS and not still_holds(agent, number, skill):
        gain = _status_gain(agent, values, agent.statuses[at(skill.status)], number, rival) * f32(values.status)
        worth += -gain if skill.hostile else gain
    if skill.push and rival != number:
        cell = _after_push(agent, cast, agent.roster[at(number)])
        after = apart(agent, cell, cell_of(agent, agent.roster[at(rival)]))
        if skill.hostile:
            worth += _spacing(agent, values, rival, number, after) - footing(agent, cell).worth
            worth += f32(cell != cell_of(agent, agent.roster[at(number)])) * f32(values.upset)
        else:
            worth += _spacing(agent, values, number, rival, after) + footing(agent, cell).worth
    return worth


@shared
def dash_worth(agent: Agent, values: Valuation, cast: int) -> float:
    """What it is worth to the agent to be where the dash of a cast would take it."""
    cell = _after_dash(agent, cast)
    if cell == agent.cell:
        return ZERO
    worth = footing(agent, cell).worth - footing(agent, agent.cell).worth
    if agent.blasts:
        worth += f32(blast_on(agent, agent.cell, signed(_BLOW)) - blast_on(agent, cell, signed(_BLOW)))
    at_enemy = own_skill(agent, cast).target == AT_ENEMY
    rival = aimed_at(agent, cast) if at_enemy else _nearest_rival(agent, agent.unit)
    if rival != agent.unit:
        after = apart(agent, cell, cell_of(agent, agent.roster[at(rival)]))
        worth += _spacing(agent, values, agent.unit, rival, after)
    if rival == agent.unit or agent.order.task:
        left = max(way(agent, cell, agent.order.cell) - agent.order.radius, 0)
        worth += f32(max(agent.way - agent.order.radius, 0) - left) * f32(values.travel)
    return worth


@shared
def exposure_price(agent: Agent, values: Valuation, skill: Skills) -> float:
    """What a cast forfeits: the agent's hiding while it is out of reach, and its steps out of a hostile area."""
    price = ZERO
    if agent.me.statuses & agent.game.hiding and max(agent.reach, agent.game.near) < agent.in_sight < FAR:
        price += agent.styles[at(agent.me.kit)].firepower * f32(values.stealth) * f32(_BLOW)
    if agent.blasts:
        price += f32(forfeited_by(agent, skill.windup + 1))
    return price


@shared
def damage_factor(agent: Agent, enemy: Other) -> float:
    """By how much the statuses of both multiply the agent's damage."""
    factor, theirs = ONE, agent.roster[at(enemy.unit)].statuses
    for status in range(len(agent.statuses)):
        if agent.me.statuses >> status & 1:
            factor *= f32(agent.statuses[status].damage_percent) / f32(100)
        if theirs >> status & 1:
            factor *= f32(agent.statuses[status].taken_percent) / f32(100)
    return factor


@inline
def _between(agent: Agent, unit: Roster, other: Roster) -> int:
    return distance(agent, unit.x - other.x, unit.y - other.y)


@shared
def _nearest_rival(agent: Agent, number: int) -> int:
    """The lately seen enemy that is nearest to a member of the team. With none, that member itself."""
    rival, least = number, FAR
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        cells = _between(agent, agent.roster[at(number)], agent.roster[at(enemy.unit)])
        if enemy.age <= _RECENT and cells < least:
            rival, least = signed(enemy.unit), cells
    return rival


@inline
def _is_desperate(agent: Agent, values: Valuation, unit: Roster, rival: Roster) -> bool:
    low = f32(agent.kits[at(unit.kit)].health) * f32(values.desperate)
    return f32(unit.health) < low and unit.health < rival.health


@inline
def _status_gain(agent: Agent, values: Valuation, status: Statuses, number: int, rival_number: int) -> float:
    """What a status is worth to the unit that bears it. A unit that is its own rival has none."""
    unit, rival = agent.roster[at(number)], agent.roster[at(rival_number)]
    wounds = agent.kits[at(unit.kit)].health - unit.health
    gain = f32(min(max(status.health * status.ticks, -unit.health), wounds))
    if 0 < gain < f32(status.health * status.ticks) / f32(2):  # Most of the healing would be wasted.
        gain = ZERO
    own, theirs = agent.styles[at(unit.kit)], agent.styles[at(rival.kit)]
    if number == rival_number:  # Sight helps to find an enemy that was heard.
        looks = status.sight > agent.game.sight and agent.noise > 0
        return gain + f32(looks * status.ticks) * own.firepower * f32(values.sight)

    # The ticks of the status in which each of the two can strike, if they close in by a cell a tick
    cells = _between(agent, unit, rival)
    striking = max(status.ticks - max(cells - own.reach, 0), 0)
    struck = max(status.ticks - max(cells - theirs.reach, 0), 0)
    if status.hidden:  # It ends with the first blow.
        striking, struck = min(striking, _BLOW), min(struck, _BLOW)
    gain -= theirs.firepower * f32(struck) * f32(status.taken_percent - 100) / f32(100)
    shares = f32(striking) * (f32(status.damage_percent - 100) / f32(100) - f32(status.silenced) * f32(values.silence))
    if status.rooted:
        stranded = own.reach < cells or own.reach < theirs.reach
        shares -= f32(status.ticks) * (f32(values.root) + f32(stranded) * f32(values.stranded))
    if status.sight > agent.game.sight:
        shares += f32(status.ticks) * f32(values.sight)
    elif 0 < status.sight < agent.game.sight:
        stranded = max(status.sight, agent.game.near) < min(cells, own.reach)
        shares -= f32(status.ticks) * f32(values.sight) + f32(striking * stranded) * f32(values.stranded)
    gain += shares * own.firepower
    if status.hidden and not agent.full_vision:
        fleeing, unseen = _is_desperate(agent, values, unit, rival), cells > agent.game.near
        ticks = signed(status.ticks) if fleeing else min(signed(status.ticks), cells) * (unseen and cells > own.reach)
        gain += theirs.firepower * f32(ticks) * f32(values.stealth)
    return gain


@inline
def _shoved(agent: Agent, cell: int, direction: int, steps: int) -> int:
    """Where so many steps in a direction end, or against it if they are below 0. Terrain stops them."""
    direction = at(direction + 4 * (steps < 0) & 7)
    return cell + agent.strides[direction] * min(abs(steps), signed(ground(agent, cell).rays[direction]))


@inline
def _after_push(agent: Agent, cast: int, unit: Roster) -> int:
    """Away from the centre of an area, or else from the caster. A pull ends on that centre, or beside the caster."""
    skill, centre = own_skill(agent, cast), agent.roster[at(aimed_at(agent, cast))]
    from_centre = skill.area > 0 and (skill.push < 0 or _between(agent, unit, centre) > 0)
    origin = centre if from_centre else agent.me
    dx, dy = unit.x - origin.x, unit.y - origin.y
    room = max(abs(dx), abs(dy))
    steps = max(signed(skill.push), -max(room - (not from_centre), 0)) * (room > 0)
    return _shoved(agent, cell_of(agent, unit), bearing(agent, dx, dy), steps)


@inline
def _after_dash(agent: Agent, cast: int) -> int:
    """Toward the target, as far as the cell beside it. One who casts on itself goes the way that it faces."""
    target, direction = agent.roster[at(aimed_at(agent, cast))], signed(agent.me.facing)
    steps = own_skill(agent, cast).dash * (agent.me.statuses & agent.game.rooting == 0)
    dx, dy = target.x - agent.me.x, target.y - agent.me.y
    if dx or dy:
        direction, steps = bearing(agent, dx, dy), min(steps, max(abs(dx), abs(dy)) - 1)
    elif steps > 0 and agent.moves and not agent.moves >> direction & 1:
        steps = 0
    return _shoved(agent, agent.cell, direction, steps)


@shared
def _spacing(agent: Agent, values: Valuation, number: int, rival_number: int, after: int) -> float:
    """What it is worth to a member of the team to be `after` cells from an enemy, and not where it is.

    It wants to be within its own reach. If that is the longer, it also wants to be beyond the enemy's.
    """
    unit, rival = agent.roster[at(number)], agent.roster[at(rival_number)]
    own, theirs, before = agent.styles[at(unit.kit)], agent.styles[at(rival.kit)], _between(agent, unit, rival)
    fleeing, worth = _is_desperate(agent, values, unit, rival), ZERO
    if fleeing or own.reach > theirs.reach:
        respite = _beyond(after, theirs.reach, _RESPITE) - _beyond(before, theirs.reach, _RESPITE)
        worth += f32(respite) * theirs.firepower
    if not fleeing:
        worth += f32(_beyond(before, own.reach, _DELAY) - _beyond(after, own.reach, _DELAY)) * own.firepower
    worth *= f32(values.distance) * f32(values.regret if worth < 0 else 1)
    for slot in range(agent.known if number == agent.unit else 0):  # A wind-up misses if its target is too far.
        enemy = agent.enemies[slot]
        if enemy.unit == rival_number and after > wound_up(agent, enemy).range + 1:
            worth += f32(enemy.threat)
    return worth


@inline
def _beyond(cells: int, reach: int, most: int) -> int:
    return min(max(cells - reach, 0), most)

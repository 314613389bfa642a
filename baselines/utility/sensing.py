"""What several compiled Actions work out from an Agent."""

from typing import Any

import numpy as np

from fogline.baselines.common.agent import SPARE, Agent, Order, Other, regard
from fogline.baselines.common.casting import own_skill, struck, target_slot
from fogline.baselines.common.compiled import ONE, at, f32, inline, shared, signed
from fogline.baselines.common.kits import FAR, Traits
from fogline.baselines.common.terrain import distance, door_ahead, safe_heading, way
from fogline.baselines.utility.areas import mind_areas
from fogline.envs.observations.layout import NOISE_MEMORY
from fogline.envs.tables.records import Kits, Skills


@inline
def follow(agent: Agent, order: Order) -> None:
    """Take up an objective, and note the areas that are about to land."""
    agent.order = order
    agent.way, agent.heading = way(agent, agent.cell, order.cell), safe_heading(agent, signed(order.cell))
    agent.near = agent.way <= order.radius
    agent.at_door = not agent.near and door_ahead(agent, agent.heading)
    if agent.has_areas:
        mind_areas(agent)


@inline
def kit(agent: Agent) -> Kits:
    return agent.kits[at(agent.me.kit)]


@inline
def victim(agent: Agent, cast: int, turn: int) -> Other:
    """As `struck`, for a hostile cast. The record's `unit` may be NOBODY, and it holds until the next call."""
    if not own_skill(agent, cast).area:
        return agent.enemies[at(target_slot(agent, cast))]
    _regard_struck(agent, cast, turn)
    return agent.others[SPARE]


@shared
def _regard_struck(agent: Agent, cast: int, turn: int) -> None:
    number = agent.others[SPARE].unit = struck(agent, cast, turn)
    if number >= 0:
        unit = agent.roster[at(number)]
        regard(agent, agent.others[SPARE], number, distance(agent, unit.x - agent.me.x, unit.y - agent.me.y), 1)


@inline
def wound_up(agent: Agent, other: Other) -> Skills:
    """The skill that it is winding up, if any."""
    return agent.skills[at(other.kit), at(max(agent.roster[other.unit].skill, 0))]


@inline
def wound_up_traits(agent: Agent, other: Other) -> Traits:
    return agent.traits[at(other.kit), at(max(agent.roster[other.unit].skill, 0))]


@inline
def is_marked(agent: Agent, enemy: Other) -> bool:
    return agent.order.party != 0 and enemy.unit == agent.order.mark


@inline
def has_ready(agent: Agent, enemy: Other, slot: int, ticks: int) -> bool:
    """Whether it could use a skill in so many ticks, going by the uses that were seen."""
    return max(agent.roster[at(enemy.unit)].ready[slot] - agent.tick, enemy.windup, enemy.stun) <= ticks


@inline
def until_attack(agent: Agent) -> int:
    """The ticks until the agent can strike a real blow again."""
    ticks, style = FAR, agent.styles[at(agent.me.kit)]
    for slot in range(kit(agent).skills):
        skill, traits = agent.skills[at(agent.me.kit), slot], agent.traits[at(agent.me.kit), slot]
        if traits.harm >= style.firepower and skill.cost <= agent.me.mana:
            ticks = min(ticks, signed(agent.me.cooldown[slot]))
    return ticks


@inline
def health_share(agent: Agent) -> float:
    """Return the health of the `agent` as a share of its kit's, from 0 to 1."""
    return f32(agent.me.health) / f32(kit(agent).health)


@inline
def nearest_enemy(agent: Agent, age: float) -> int:
    """Return the distance in cells from the `agent` to the nearest enemy seen within `age` ticks, or 90."""
    nearest = FAR
    for slot in range(agent.known):
        if agent.enemies[slot].age <= age:
            nearest = min(nearest, signed(agent.enemies[slot].distance))
    return nearest


@inline
def heard(agent: Agent, ticks: float) -> bool:
    """Whether an unseen enemy was heard within the last `ticks` ticks."""
    return agent.noise > max(NOISE_MEMORY - ticks, 0)


@inline
def odds(agent: Agent) -> float:
    """Return the share of the health around the `agent` that is on its side, as `Senses.odds` does for a batch."""
    ours, theirs = signed(agent.me.health), 0
    for slot in range(agent.present):
        ours += agent.allies[slot].health * (agent.allies[slot].distance <= 6)
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        theirs += enemy.health * ((enemy.distance <= 8) & (enemy.age <= 4))
    return f32(ours) / f32(max(ours + theirs, 1))


@inline
def sway(agent: Agent, whim: float, draw: int) -> float:
    """A random factor within `whim` of 1, so that a bot cannot be read like a clock. `draw` is from 0 to 5."""
    return ONE + (f32(agent.dice >> 6 + 3 * draw & 7) - f32(3.5)) * f32(whim / 3.5)


@inline
def rounded(worth: float) -> Any:
    """Without its last four bits, so that near ties go to the first choice."""
    return np.int32(f32(worth).view(np.int32) & ~15).view(np.float32)

"""The Actions that give an agent and its allies an edge: statuses and dashes, and what lies on the map."""

from dataclasses import dataclass
from typing import Any

from fogline.baselines.common.agent import NO_CELL, NOBODY, Agent
from fogline.baselines.common.casting import candidates, own_skill, struck, ticks_left
from fogline.baselines.common.compiled import ZERO, at, f32, inline, lowest_bit, signed
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.kits import kit_tables
from fogline.baselines.common.terrain import cell_at, footing, ground, way, zone_ahead
from fogline.baselines.common.tiles import NO_SPRING
from fogline.baselines.utility.attacking import Aim, Casting, mana_price
from fogline.baselines.utility.curves import Curve, Ramp, respond
from fogline.baselines.utility.routines import CompiledSystem
from fogline.baselines.utility.sensing import kit, nearest_enemy, rounded
from fogline.baselines.utility.steering import step_to, suspicion, turn_to
from fogline.baselines.utility.worth import Valuation, dash_worth, exposure_price, side_effects
from fogline.envs.actions import RUN
from fogline.envs.tables.records import NO_STATUS, Tiles
from fogline.envs.tables.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Bolster(Casting):
    """Give the agent or its allies a status, move them, or dash, when that is worth more than its price.

    Attributes:
        worth: The score, as a curve of the points of health by which the best cast's worth exceeds its price.
        mana_price: The price of each tick that the cast's mana takes to return.
        tick_price: The price of each tick that the cast takes.
        values: What statuses, pushes and dashes are worth: a [`Valuation`][fogline.baselines.utility.Valuation].
    """

    weight: float = 1.2
    priority: int = 4
    worth: Curve = Ramp(-14, 10)
    mana_price: float = 0.4
    tick_price: float = 1.5
    values: Valuation = Valuation()

    def _has_use(self, rules: Rules) -> bool:
        return bool(kit_tables(rules).bolsters.any())

    def _rate(self, data: Aim, agent: Agent) -> float:
        casts, best, data.cast = agent.casts & agent.styles[at(agent.me.kit)].bolsters, ZERO, 0
        while casts:
            cast, casts = lowest_bit(casts), casts & casts - 1
            skill = own_skill(agent, cast)
            worth = dash_worth(agent, self.values, cast) if skill.dash else ZERO
            for turn in range(candidates(agent, skill)):
                number = struck(agent, cast, turn)
                if number != NOBODY:
                    worth += side_effects(agent, self.values, cast, number)
            price = mana_price(agent, skill, self.mana_price) + f32(1 + skill.windup) * f32(self.tick_price)
            worth = rounded(worth - price - exposure_price(agent, self.values, skill))
            if worth > best:
                best, data.cast = worth, cast
        return respond(self.worth, best) if best else ZERO


class Errand(Component):
    cell = column()  # of the tile that the agent would go to. It is chosen afresh each tick, while scoring.


@dataclass(frozen=True, kw_only=True)
class FetchPickup(CompiledSystem):
    """Go to a pickup, or to terrain that restores health or mana, if it is worth the way.

    The agent leaves it alone if an enemy is nearer to it, if a nearer ally needs it as much, or if the zone will have
    passed it. Worths and prices are in points of health.

    Attributes:
        worth: The score, as a curve of what the tile gives less the price of the way.
        step_price: The price of each step there.
        fight_price: A further price for each step, while an enemy is near.
        near: Within how many cells an enemy is near.
        mana_worth: The worth of each point of mana.
        idle_status: The share of a status's worth that counts while no enemy is near.
        stay: How many ticks of what terrain gives are counted.
    """

    component = Errand

    weight: float = 1.0
    margin: float = 0.05
    priority: int = 3
    worth: Curve = Ramp(-10, 25)
    step_price: float = 1.5
    fight_price: float = 1.5
    near: int = 6
    mana_worth: float = 0.3
    idle_status: float = 0.5
    stay: int = 6

    def _has_use(self, rules: Rules) -> bool:
        return bool(rules.game.tiles)

    def _rate(self: Any, data: Errand, agent: Agent) -> float:
        best, data.cell, fighting = ZERO, NO_CELL, nearest_enemy(agent, 3) <= self.near
        step_price = f32(self.step_price) + f32(fighting) * f32(self.fight_price)
        for pickup in range(-1, agent.board.pickups):  # The nearest spring comes first.
            cell = signed(agent.board.pickup_cell[pickup] if pickup >= 0 else footing(agent, agent.cell).spring)
            if cell == NO_SPRING:
                continue
            steps = way(agent, agent.cell, cell)
            if pickup >= 0 and agent.pickups[at(agent.world), at(agent.knower), pickup].ready > agent.tick + steps:
                continue
            tile = agent.tiles[at(ground(agent, cell).tile)]
            worth = _gift(self, agent, tile, steps, fighting) - f32(steps) * step_price
            if worth > best and _is_for_me(agent, cell, steps):
                best, data.cell = worth, cell
        return respond(self.worth, best) if best else ZERO

    def _perform(self, data: Errand, agent: Agent) -> int:
        if data.cell in (NO_CELL, agent.cell):
            return turn_to(agent, suspicion(agent))
        return step_to(agent, signed(data.cell), signed(RUN))


@inline
def _gift(settings: FetchPickup, agent: Agent, tile: Tiles, steps: int, fighting: bool) -> float:
    """The points of health that a tile is worth to the agent. A pickup is left alone while most would be wasted."""
    times, wounds = 1 if tile.returns else signed(settings.stay), kit(agent).health - agent.me.health
    heal, worth = tile.heal * times, ZERO
    if tile.status != NO_STATUS and not (tile.returns and ticks_left(agent, agent.unit, tile.status)):
        status = agent.statuses[at(tile.status)]
        heal += status.health * status.ticks
        edge = agent.status_worth[at(tile.status)] - f32(status.health * status.ticks)
        if edge < 0 or (tile.returns and fighting):
            worth += edge
        elif tile.returns and 2 * steps <= status.ticks:  # From farther it would turn back each time that it ran out.
            worth += edge * f32(settings.idle_status)
    if not tile.returns or 2 * wounds >= min(heal, kit(agent).health):
        worth += f32(min(heal, wounds))
    return worth + f32(min(tile.mana * times, kit(agent).mana - agent.me.mana)) * f32(settings.mana_worth)


@inline
def _is_for_me(agent: Agent, cell: int, steps: int) -> bool:
    """Whether the cell stays in the zone, no enemy is nearer to it, and no ally that is nearer needs it more."""
    if agent.game.zone_damage and ground(agent, cell).ring > zone_ahead(agent, steps + 3):
        return False
    for slot in range(agent.known):
        enemy = agent.enemies[slot]
        if enemy.age <= 3 and way(agent, cell_at(agent, enemy), cell) < steps:
            return False
    wounds = kit(agent).health - agent.me.health
    for slot in range(agent.present):
        ally = agent.allies[slot]
        theirs = way(agent, cell_at(agent, ally), cell)
        if theirs == 0 or (theirs < steps and agent.kits[at(ally.kit)].health - ally.health >= wounds):
            return False
    return True

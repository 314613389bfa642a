"""The start of a tick: timers run, and each session's action becomes what its unit sets out to do."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN
from fogline.envs.knowledge.records import WORK, Slots
from fogline.envs.support.columns import Array, where
from fogline.envs.support.geometry import bearing
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import CASTING, FATE_BITS, World


def count_down(timer: Array) -> None:
    timer -= timer > 0


def age(rules: Rules, world: World) -> None:
    """Advance the clock and the timers, and forget what befell each unit last tick."""
    units = world.units.T
    world.match.T.tick += 1
    units.noise[:] = units.dealt[:] = units.taken[:] = units.healed[:] = 0
    units.fate >>= FATE_BITS
    units.kills[:] = units.killers[:] = 0
    units.tile[:] = -1
    world.blank_hits()
    done = -(units.windup == 0).astype(np.int16)  # All bits set, so that `|=` makes -1.
    for name in CASTING:
        units.columns[name] |= done
    for timer in (units.windup, units.stun, units.lag, units.respawn, units.cooldown):
        count_down(timer)
    kit = units.kit.astype(np.intp)
    units.mana += rules.kits.mana_regen.take(kit) * (units.health > 0)
    np.minimum(units.mana, rules.kits.mana.take(kit), out=units.mana)


def command(rules: Rules, world: World, slots: Slots[Array], worlds: Array, actions: Array) -> None:
    """Decode actions (units, worlds) by each team's own masks, slots and frame. A masked one becomes idle."""
    units = world.units.T
    casts = actions >= CAST
    bits = np.where(casts, slots.casts.take(worlds, axis=1), slots.legal.take(worlds, axis=1))
    legal = bits >> (actions - np.int16(CAST) * casts).astype(np.uint64) & 1 == 1
    units.illegal[:] = ~legal
    units.action[:] = actions * (legal & (units.health > 0))
    action = units.action
    direction = (action - RUN - rules.teams.turn[rules.team_of, None]) & 7
    units.step[:] = (direction + 1) * ((action >= RUN) & (action < FACE)) - 1
    turns = ((action >= RUN) & (action < RUN + 8)) | ((action >= FACE) & (action < INTERACT))
    units.facing += (direction - units.facing) * turns
    drinks = action == POTION
    units.potions -= drinks
    units.healed += drinks * np.int32(rules.game.potion)
    units.door[:] = -1
    _interact(rules, world, slots, worlds, *where(action == INTERACT))
    _cast(rules, world, slots, worlds, *where(action >= CAST))


def _interact(rules: Rules, world: World, slots: Slots[Array], worlds: Array, unit: Array, column: Array) -> None:
    door = slots.door[unit, worlds[column]]
    in_world = rules.frames.door_out[world.match.map[column], rules.team_of[unit], door]
    world.units.T.door[unit, column] = np.where(door == WORK, door, in_world)
    world.units.T.noise[unit, column] = np.where(door == WORK, rules.game.work_noise, rules.game.door_noise)


def _cast(rules: Rules, world: World, slots: Slots[Array], worlds: Array, unit: Array, column: Array) -> None:
    units, skills, row = world.units.T, rules.skills, worlds[column]
    slot, aim = np.divmod(units.action[unit, column] - CAST, rules.target_slots)
    skill = units.kit[unit, column] * rules.skill_slots + slot
    friend = unit.copy()
    friend[aim > 0] = slots.ally[aim[aim > 0] - 1, unit[aim > 0], row[aim > 0]]
    target = np.where(skills.target.take(skill) == AT_ENEMY, slots.enemy[aim, unit, row], friend)
    units.skill[unit, column], units.target[unit, column] = slot, target
    area = skills.area.take(skill) > 0
    units.aim_x[unit, column] = np.where(area, units.x[target, column], -1)
    units.aim_y[unit, column] = np.where(area, units.y[target, column], -1)
    units.windup[unit, column] = skills.windup.take(skill)
    units.cooldown[slot, unit, column] = skills.cooldown.take(skill)
    units.mana[unit, column] -= skills.cost.take(skill)
    units.noise[unit, column] = rules.game.skill_noise
    toward = bearing(units.x[target, column] - units.x[unit, column], units.y[target, column] - units.y[unit, column])
    units.facing[unit, column] = np.where(target == unit, units.facing[unit, column], toward)

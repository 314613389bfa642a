"""The start of a tick: timers run, and each session's action becomes what its unit sets out to do."""

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.jit.compiler import Record, at, bearing, inline, lowest_bit, signed
from fogline.envs.jit.intrinsics import choose
from fogline.envs.observations.layout import ALLY, ENEMY, ME
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import AT_ENEMY, RAID, Packed
from fogline.envs.world.records import FATE_BITS, WORK


@inline
def count_down(timer: int) -> int:
    return max(timer, 1) - 1


@inline
def age(rules: Packed, match: Record, units: Array) -> None:
    match.tick += 1
    for u in range(len(units)):
        unit = units[at(u)]
        unit.noise = unit.dealt = unit.taken = unit.healed = 0
        unit.fate >>= FATE_BITS
        done = -int(unit.windup == 0)
        unit.skill |= done
        unit.target |= done
        unit.windup, unit.stun = count_down(unit.windup), count_down(unit.stun)
        unit.lag, unit.respawn = count_down(unit.lag), count_down(unit.respawn)
        for slot in range(SKILL_SLOTS):
            unit.cooldown[slot] = count_down(unit.cooldown[slot])
        kit = rules.kits[at(unit.kit)]
        unit.mana = min(unit.mana + choose(unit.health > 0, kit.mana_regen, 0), kit.mana)


@inline
def command(rules: Packed, units: Array, situations: Array, views: Array, actions: Array) -> None:
    for t in range(len(situations)):
        team = rules.teams[at(t)]
        for u in range(team.first, team.first + team.size):
            unit, view, action = units[at(u)], views[at(u)], actions[at(u)]
            legal = signed(view.legal) >> action & 1
            action = choose((legal > 0) & (unit.health > 0), action, 0)
            unit.illegal, unit.action, unit.door = 1 - legal, action, -1
            direction = (action - RUN - team.turn) & 7
            unit.step = choose((action >= RUN) & (action < FACE), direction, -1)
            turns = ((action >= RUN) & (action < SNEAK)) | ((action >= FACE) & (action < INTERACT))
            unit.facing = choose(turns, direction, unit.facing)
            if action >= CAST:
                _cast(rules, units, u, view.features, action - CAST)
            elif action == INTERACT:
                _interact(rules, unit, t, situations[at(t)], view.features)
            elif action == POTION:
                unit.potions -= 1
                unit.healed = rules.game[0].potion


@inline
def _interact(rules: Packed, unit: Record, team: int, now: Record, features: Array) -> None:
    game = rules.game[0]
    beside = rules.cells[at(now.board), at(features[ME.cell])].doors_beside
    closed = beside & now.closed
    if game.mode == RAID and features[ME.on_objective] and now.work < game.work and not closed:
        unit.door, unit.noise = WORK, game.work_noise
    else:
        door = lowest_bit(closed if closed else beside)
        unit.door, unit.noise = rules.frames[at(now.map), at(team)].door_out[door], game.door_noise


@inline
def _cast(rules: Packed, units: Array, u: int, features: Array, cast: int) -> None:
    unit, slot, aim = units[at(u)], cast // TARGET_SLOTS, cast % TARGET_SLOTS
    skill = rules.skills[at(unit.kit), at(slot)]
    at_enemy = skill.target == AT_ENEMY
    target = choose(at_enemy | (aim > 0), features[at(choose(at_enemy, ENEMY.unit, ALLY.unit - 1) + aim)], u)
    unit.skill, unit.target, unit.windup = slot, target, skill.windup
    unit.cooldown[at(slot)] = skill.cooldown
    unit.mana -= skill.cost
    unit.noise = rules.game[0].skill_noise
    unit.facing = choose(target == u, unit.facing, bearing(units[at(target)].x - unit.x, units[at(target)].y - unit.y))

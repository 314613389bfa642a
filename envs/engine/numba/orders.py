"""The start of a tick: timers run, and each session's action becomes what its unit sets out to do."""

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import bearing
from fogline.envs.jit.intrinsics import choose
from fogline.envs.knowledge.records import WORK, Slots
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.records import AT_ENEMY, Packed
from fogline.envs.world.records import FATE_BITS, Match, Units


@inline
def count_down(timer: int) -> int:
    return max(timer, 1) - 1


@inline
def age(rules: Packed, match: Match, units: Rows[Units]) -> None:
    match.tick += 1
    for u in range(len(units)):
        unit = units[at(u)]
        unit.noise = unit.dealt = unit.taken = unit.healed = 0
        unit.fate >>= FATE_BITS
        unit.struck = -1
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
def command(rules: Packed, match: Match, units: Rows[Units], slots: Rows[Slots], actions: Array) -> None:
    game = rules.game[0]
    for t in range(len(rules.teams)):
        team = rules.teams[at(t)]
        for u in range(team.first, team.first + team.size):
            unit, mine, action = units[at(u)], slots[at(u)], actions[at(u)]
            legal = signed(mine.legal) >> action & 1
            action = choose((legal > 0) & (unit.health > 0), action, 0)
            unit.illegal, unit.action, unit.door = 1 - legal, action, -1
            direction = (action - RUN - team.turn) & 7
            unit.step = choose((action >= RUN) & (action < FACE), direction, -1)
            turns = ((action >= RUN) & (action < SNEAK)) | ((action >= FACE) & (action < INTERACT))
            unit.facing = choose(turns, direction, unit.facing)
            if action >= CAST:
                _cast(rules, units, u, mine, action - CAST)
            elif action == INTERACT and mine.door == WORK:
                unit.door, unit.noise = WORK, game.work_noise
            elif action == INTERACT:
                unit.door, unit.noise = rules.frames[at(match.map), at(t)].door_out[at(mine.door)], game.door_noise
            elif action == POTION:
                unit.potions -= 1
                unit.healed = game.potion


@inline
def _cast(rules: Packed, units: Rows[Units], u: int, slots: Slots, cast: int) -> None:
    unit, slot, aim = units[at(u)], cast // TARGET_SLOTS, cast % TARGET_SLOTS
    skill = rules.skills[at(unit.kit), at(slot)]
    friend = choose(aim > 0, slots.ally[at(max(aim - 1, 0))], u)
    target = choose(skill.target == AT_ENEMY, slots.enemy[at(aim)], friend)
    unit.skill, unit.target, unit.windup = slot, target, skill.windup
    unit.cooldown[at(slot)] = skill.cooldown
    unit.mana -= skill.cost
    unit.noise = rules.game[0].skill_noise
    unit.facing = choose(target == u, unit.facing, bearing(units[at(target)].x - unit.x, units[at(target)].y - unit.y))

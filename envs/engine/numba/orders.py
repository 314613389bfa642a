"""The start of a tick: timers run, and each session's action becomes what its unit sets out to do."""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.jit.compiler import at, inline, signed
from fogline.envs.jit.grid import bearing
from fogline.envs.jit.intrinsics import choose, copy, count_down_row, rarely
from fogline.envs.knowledge.records import WORK, Slots
from fogline.envs.support.columns import Array, Rows, Rows2D
from fogline.envs.tables.records import AT_ENEMY, Packed
from fogline.envs.world.records import FATE_BITS, Hits, Match, Units

_NO_HIT, _TIMERS = np.zeros(1, Hits.dtype), np.zeros(1, Units.dtype)
_NO_HIT["target"], _TIMERS[["windup", "stun", "lag", "respawn", "cooldown"]] = -1, 1
_NO_HIT, _TIMERS, _HIT_WIDTH = _NO_HIT.view(np.int16), _TIMERS.view(np.int16), Hits.dtype.itemsize // 2
assert not _TIMERS[32:].any(), "count_down_row reaches no farther"


@inline
def count_down(timer: int) -> int:
    return max(timer, 1) - 1


@inline
def blank_hit(hit: Hits) -> None:
    copy(hit, 0, _NO_HIT, 0, _HIT_WIDTH)


@inline
def stop_casting(unit: Units) -> None:
    unit.windup = 0
    unit.skill = unit.target = unit.aim_x = unit.aim_y = -1


@inline
def age(rules: Packed, match: Match, units: Rows[Units], hits: Rows2D[Hits]) -> None:
    match.tick += 1
    for u in range(len(units)):
        unit = units[at(u)]
        done = -int(unit.windup == 0)
        count_down_row(unit, _TIMERS)
        unit.skill |= done
        unit.target |= done
        blank_hit(hits[at(u), 0])
        if rarely(unit.aim_x & unit.blast >= 0):  # unless both are -1
            unit.aim_x |= done
            unit.aim_y |= done
            for hit in hits[at(u)]:
                blank_hit(hit)
        unit.landed = unit.blast = unit.tile = -1
        unit.noise = unit.kills = unit.killers = unit.dealt = unit.taken = unit.healed = 0
        unit.fate >>= FATE_BITS
        kit = rules.kits[at(unit.kit)]
        unit.mana = min(unit.mana + choose(unit.health > 0, kit.mana_regen, 0), kit.mana)


@inline
def command(rules: Packed, match: Match, units: Rows[Units], slots: Rows[Slots], actions: Array) -> None:
    game = rules.game[0]
    for t in range(len(rules.teams)):
        team = rules.teams[at(t)]
        for u in range(team.first, team.first + team.size):
            unit, mine, action = units[at(u)], slots[at(u)], actions[at(u)]
            legal = choose(action < CAST, signed(mine.legal) >> action, signed(mine.casts) >> action - CAST) & 1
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
    unit, targets = units[at(u)], np.uint32(rules.game[0].target_slots)
    slot, aim = signed(np.uint32(cast) // targets), signed(np.uint32(cast) % targets)
    skill = rules.skills[at(unit.kit), at(slot)]
    friend = choose(aim > 0, slots.ally[at(max(aim - 1, 0))], u)
    target = choose(skill.target == AT_ENEMY, slots.enemy[at(aim)], friend)
    unit.skill, unit.target, unit.windup = slot, target, skill.windup
    if skill.area:
        unit.aim_x, unit.aim_y = units[at(target)].x, units[at(target)].y
    unit.cooldown[at(slot)] = skill.cooldown
    unit.mana -= skill.cost
    unit.noise = rules.game[0].skill_noise
    unit.facing = choose(target == u, unit.facing, bearing(units[at(target)].x - unit.x, units[at(target)].y - unit.y))

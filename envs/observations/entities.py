"""The `entities` observation: a row for every known unit and objective, and for each of one's own skills."""

from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.observations.areas import covers
from fogline.envs.observations.builtin import BuiltIn
from fogline.envs.observations.fields import ME, MOST, OBJECTIVES, SKILLS, UNITS, DictLayout, put
from fogline.envs.observations.layout import MAX_PATH
from fogline.envs.observations.observed import Observed
from fogline.envs.observations.viewpoint import Viewpoint, viewpoints
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import distance, step_of
from fogline.envs.tables.records import AT_ALLY, AT_ENEMY, AT_NOBODY, AT_SELF
from fogline.envs.tables.rules import Rules, per_rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call

_PARTS = {"me": ME, "units": UNITS, "objectives": OBJECTIVES, "skills": SKILLS}


class Entities(BuiltIn):
    """`"entities"` is a `Dict` of float32 arrays, with a row for each known unit, objective and own skill.

    `arena.layout["KEY.FIELD"]` is a field's index on the last axis of that key. These are the shapes in the built-in
    scenarios:

    | key | shape | rows |
    |---|---|---|
    | `me` | (64,) | |
    | `units` | (8 or more, 32) | 4 enemy slots, the unit itself, 3 ally slots, the other enemies, the other allies |
    | `objectives` | (3 or more, 8) | the objective slots, and then the farther points or goals |
    | `skills` | (4, 16) | the kit's skills, in the order of the actions |

    - In any scenario, target `t` of a cast is row `t` of `units` for a skill aimed at enemies, and row
      `target_slots + t` for one aimed at allies. `skills` has `skill_slots` rows, which are empty beyond a kit's last
      skill.
    - Enemies and allies are each ordered with those in sight first, and then by distance. Under private sight, a
      remembered ally can therefore stand in a row whose slot is empty.
    - There are enough rows for every unit, and as many for every session of a scenario. An empty row is all 0.
    - A dead unit observes only `me`: its slot, role and `respawn`, and the fields of the game.
    - The fields are the same in every scenario. They have only the first four cooldowns of other units, and no statuses
      or tiles.

    Each value is an integer divided by the number in brackets, which is the same in every scenario and applies to the
    fields before it, back to the last semicolon. The other fields are flags or signs. With the stock kits most values
    lie within ±2, and the bounds of the space fit any scenario. Paths stop at 127 steps, and sums of damage or healing
    at 32,767. A field that [`slots`][fogline.envs.observations.slots] has too means the same here.

    **`me`**

    - Body: `alive`, `facing_x`, `facing_y`, `guard`, `blade`, `archer`, `mender`, `carrying`, `on_objective`; `slot`,
      `potions` (4); `x`, `y` (16); `health`, `max_health` (128); `mana`, `max_mana`, `mana_regen` (64).
    - Timers: `cooldown_0` to `cooldown_3` (8); `windup`, `stun`, `slow`, `block`, `lag` (2); `respawn` (16).
    - This tick: `hurt`, `dealt`, `healed` (32); `kills`, which is 1 for any number.
    - Surroundings: `nearest_heading_x`, `nearest_heading_y`, `door_present`, `door_adjacent`, `door_closed`, `noise_x`,
      `noise_y`; `nearest_path` (16); `free` for eight directions, `door_dx`, `door_dy`, `noise_fresh` (8).
    - Game: `control`, `raid`; `clock`, `tick`, `score`, `rival_score` (256); `score_share`, `rival_share` (100), in
      percent of the winning score and up to 100; `zone`, `zone_margin` (8); `zone_damage` (32); `allies`, `enemies`
      (4).

    **`units`**

    - Who it is: `present`, `enemy`, `visible`, `guard`, `blade`, `archer`, `mender`; `age` (16).
    - As last seen: `facing_x`, `facing_y`, `carrying`; `dx`, `dy`, `distance` (8); `health`, `wounds` (128).
    - While visible: `clear`, `exposed`; `windup`, `stun`, `slow`, `block` (2).
    - Its aim: `target_dx`, `target_dy` (8), from it to the known target of a skill that it winds up or has just cast;
      `threat` (32), the damage that it winds up against the observer.
    - Who aims at it: `attackers` (4), the visible units whose hostile skill has it as the known target; `incoming`
      (32), the damage that they wind up.
    - `cooldown_0` to `cooldown_3` (8), as far as its casts were seen. They are exact for units whose senses the
      observer shares, and only those have this tick's `hurt` (32).

    An area skill's target is its centre. It counts in `threat`, `attackers` and `incoming` for every known unit that it
    would take in now.

    **`objectives`**: `present`, `heading_x`, `heading_y`, `owner`; `dx`, `dy` (8); `path` (16); `progress` (100).

    **`skills`**: `ready` if it has cooled down and the mana is there, `at_enemy`, `at_ally`, `at_self`, `interrupt`,
    `pierce`; `wait` for the cooldown that is left, `cooldown`, `range` (8); `damage`, `heal` (32); `cost` (64);
    `windup`, `stun`, `slow`, `block` (2).
    """

    name = "entities"
    layout = DictLayout(_PARTS)

    def own_bounds(self, rules: Rules) -> dict[str, Array]:
        return _bounds(rules)

    def writer(self, knowledge: Observed, units: Array, out: dict[str, Array]) -> "Call":
        from fogline.envs.observations.numba.entities import writer

        return writer(knowledge, units, [out[key] for key in _PARTS], _skill_rows(knowledge.rules))

    def write_in_numpy(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array]) -> None:
        for who, sessions in viewpoints(knowledge, worlds, units):
            cards, aimed_at = _cards(who), _aimed_at(who)
            _add_aims(who, aimed_at, cards)
            for place, unit in sessions:
                out["me"][:, place] = who.me(unit) * ME.scale
                for key, rows in (
                    ("units", _units(who, unit, cards, aimed_at, out["units"].shape[2])),
                    ("objectives", _objectives(who, unit, out["objectives"].shape[2])),
                    ("skills", _skills(who, unit)),
                ):
                    out[key][:, place] = rows * who.roster.alive[:, unit, None, None] * _PARTS[key].scale


@per_rules
def _bounds(rules: Rules) -> dict[str, Array]:
    sizes, slots = rules.teams.size.tolist(), rules.target_slots
    units = max(max(rules.num_units - size, slots) + max(size, slots) for size in sizes)
    goals = rules.most_goals
    rows = {"me": (), "units": (units,), "objectives": (goals,), "skills": (rules.skill_slots,)}
    return {key: np.broadcast_to(fields.bound, (*rows[key], fields.width)) for key, fields in _PARTS.items()}


@per_rules
def _skill_rows(rules: Rules) -> Array:
    """(kits, skills, fields): all but `wait`. Every skill that a kit has is `ready`."""
    skills = rules.skills
    rows = np.zeros((*skills.target.shape, SKILLS.width), np.int16)
    put(rows, SKILLS, **{name: column for name, column in skills.columns.items() if name in SKILLS.places})
    put(rows, SKILLS, at_enemy=skills.target == AT_ENEMY, at_ally=skills.target == AT_ALLY)
    put(rows, SKILLS, at_self=skills.target == AT_SELF, ready=skills.target != AT_NOBODY)
    return rows


def _cards(who: Viewpoint) -> Array:
    """(worlds, units, fields): what all of a knower's sessions see alike."""
    rules, roster, visible = who.rules, who.roster, who.visible
    cards, (facing_x, facing_y) = np.zeros((*visible.shape, UNITS.width), np.int16), step_of(roster.facing)
    put(cards, UNITS, present=1, enemy=who.enemy, visible=visible, age=who.age, facing_x=facing_x, facing_y=facing_y)
    put(cards, UNITS, health=roster.health, wounds=rules.kits.health[roster.kit] - roster.health, hurt=roster.hurt)
    put(cards, UNITS, carrying=roster.carrying, **{name: roster.role == role for role, name in enumerate(ROLES)})
    put(cards, UNITS, **{name: roster.columns[name] * visible for name in ("windup", "stun", "slow", "block")})
    cooldowns = np.maximum(roster.ready - who.now.tick[:, None, None], 0)
    cooldowns[:, who.own] = roster.cooldown[:, who.own]
    put(cards, UNITS, **{f"cooldown_{n}": cooldowns[..., n] for n in range(min(rules.skill_slots, SKILL_SLOTS))})
    return cards


def _aimed_at(who: Viewpoint) -> Array:
    """(worlds, casters, units) bool: a visible caster's known target, or the known units that its area takes in."""
    rules, now, roster = who.rules, who.now, who.roster
    casting = who.visible & (roster.skill >= 0)
    aimed_at = casting[..., None] & (roster.target[..., None] == np.arange(rules.num_units))
    world, caster = at = np.nonzero(casting & (roster.aim_x >= 0))
    skill, centre = (
        (roster.kit[at][:, None], roster.skill[at][:, None]),
        (roster.aim_x[at][:, None], roster.aim_y[at][:, None]),
    )
    board, closed = now.board[world, None], now.closed[world, None]
    affected = (rules.team_of[caster, None] != rules.team_of) == (rules.skills.hostile[skill] > 0)
    aimed_at[at] = affected & covers(
        rules, board, closed, centre, rules.skills.area[skill], roster.x[world], roster.y[world]
    )
    return aimed_at & who.known[:, None]


def _add_aims(who: Viewpoint, aimed_at: Array, cards: Array) -> None:
    """Where each unit aims, and who aims at it. `threat` is still that to any target."""
    skills, roster, skill = who.rules.skills, who.roster, (who.roster.kit, who.roster.skill)
    area = who.visible & (roster.aim_x >= 0)
    aims, damage = area | aimed_at.any(axis=2), skills.damage[skill] * (roster.windup > 0)
    for name, aim, place in (("target_dx", roster.aim_x, roster.x), ("target_dy", roster.aim_y, roster.y)):
        aim = np.where(area, aim, np.take_along_axis(place, roster.target, axis=1))
        put(cards, UNITS, **{name: (aim - place) * aims})
    attackers, incoming = ((aimed_at * values[..., None]).sum(axis=1) for values in (skills.hostile[skill], damage))
    put(cards, UNITS, threat=damage, attackers=attackers, incoming=np.minimum(incoming, MOST))


def _units(who: Viewpoint, unit: int, cards: Array, aimed_at: Array, count: int) -> Array:
    rules, roster, mates, cards = who.rules, who.roster, who.rules.units_of[who.team], cards.copy()
    x, y = roster.x[:, unit, None], roster.y[:, unit, None]
    dx, dy, place = roster.x - x, roster.y - y, rules.place(who.now.board[:, None], rules.cell(x, y))
    clear = rules.clear_line(place, rules.offset(dx, dy), who.now.closed[:, None])
    exposed = cards[..., UNITS.at.facing_x] * dx + cards[..., UNITS.at.facing_y] * dy > 0
    put(cards, UNITS, dx=dx, dy=dy, distance=distance(dx, dy), clear=clear & who.visible, exposed=exposed & who.visible)
    cards[..., UNITS.at.threat] *= aimed_at[..., unit]
    cards *= who.known[..., None]

    def ranked(units: Array) -> Array:
        """Their cards in the order of the target slots: in sight first, then the nearest."""
        keys = (dx * dx + dy * dy)[:, units], ~who.visible[:, units], ~who.known[:, units]
        return np.take_along_axis(cards, units[np.lexsort(keys)][..., None], axis=1)

    enemies, allies = ranked(rules.others(mates)), ranked(np.setdiff1d(np.arange(mates.start, mates.stop), unit))
    slots = rules.target_slots
    further = np.concatenate([enemies[:, slots:], allies[:, slots - 1 :]], axis=1)
    rows = np.zeros((len(cards), count, UNITS.width), np.int16)
    blocks = {0: enemies[:, :slots], slots: cards[:, [unit]], slots + 1: allies[:, : slots - 1]}
    for start, block in (*blocks.items(), (2 * slots, further)):
        rows[:, start : start + block.shape[1]] = block
    return rows


def _objectives(who: Viewpoint, unit: int, count: int) -> Array:
    rules, now, x, y = who.rules, who.now, who.roster.x[:, unit, None], who.roster.y[:, unit, None]
    cell, present = now.goal_cell[:, :count], np.arange(count) < now.goals[:, None]
    length, heading = rules.path(now.board[:, None], rules.cell(x, y), cell)
    rows, (heading_x, heading_y) = np.zeros((*cell.shape, OBJECTIVES.width), np.int16), step_of(heading)
    put(rows, OBJECTIVES, present=1, dx=cell % rules.side - x, dy=cell // rules.side - y)
    put(rows, OBJECTIVES, heading_x=heading_x, heading_y=heading_y, path=np.minimum(length, MAX_PATH))
    put(rows, OBJECTIVES, owner=now.goal_owner[:, :count], progress=now.goal_progress[:, :count])
    order = np.lexsort((length * rules.game.nearest_first, ~present))
    return np.take_along_axis(rows * present[..., None], order[..., None], axis=1)


def _skills(who: Viewpoint, unit: int) -> Array:
    rows, wait = _skill_rows(who.rules)[who.roster.kit[:, unit]], who.roster.cooldown[:, unit]
    put(rows, SKILLS, wait=wait)
    rows[..., SKILLS.at.ready] &= (wait == 0) & (rows[..., SKILLS.at.cost] <= who.roster.mana[:, unit, None])
    return rows

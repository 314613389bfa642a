"""The `entities-v1` observation: units, skills, statuses, goals and places, each described by its numbers.

A knower's sessions share a card for each known unit, with all that doesn't depend on where the observer stands.
"""

from typing import TYPE_CHECKING

import numpy as np

from fogline.envs.knowledge.records import NEVER
from fogline.envs.observations.areas import covers
from fogline.envs.observations.builtin import BuiltIn
from fogline.envs.observations.entities_v1_constants import Constants, constants_of, row_counts, share, status_fields
from fogline.envs.observations.entities_v1_fields import GOALS, ME, PARTS, PLACES, SKILLS, STATUS, UNITS
from fogline.envs.observations.fields import DictLayout, Fields, put
from fogline.envs.observations.layout import MAX_PATH, NOISE_MEMORY
from fogline.envs.observations.observed import Observed
from fogline.envs.observations.viewpoint import Viewpoint, viewpoints
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.geometry import distance, step_of
from fogline.envs.tables.modes import TO_CARRY, TO_STAND, TO_WORK
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.tables.rules import Rules, per_rules

if TYPE_CHECKING:
    from fogline.envs.jit.binding import Call


class EntitiesV1(BuiltIn):
    """`"entities-v1"` is a `Dict` of float32 arrays that describes units, skills, goals and tiles by their numbers.

    It has no role, mode or name, and its fields are the same in every scenario. Only the numbers of rows vary, so one
    network can read any kits, modes and effects. `arena.layout["KEY.FIELD"]` is a field's index on the last axis of
    that key.

    | key | shape | rows |
    |---|---|---|
    | `me` | (48,) | |
    | `enemies` | (the most enemies, 48) | the known ones: those in sight first, and then by distance |
    | `allies` | (the largest team, 48) | the unit itself, and then its allies in the same order |
    | `skills` | (skill slots, 32) | its own, in the order of the actions |
    | `goals` | (3 or more, 16) | the objective slots, and then the farther points or goals |
    | `places` | (1 to 12, 32) | up to four each of the nearest areas about to land, pickups and cells of terrain |

    - Target `t` of a cast is row `t` of `enemies` or of `allies`.
    - Among the pickups and the terrain, the nearest of each kind comes before a second of any.
    - An empty row is all 0. A dead unit observes only its `slot`, its `respawn`, the game and the rules in `me`.
    - Other units' skills never change, so they are not in the observation. Look them up in the
      [`book`][fogline.envs.observations.EntitiesV1.book].

    Each value is an integer divided by the number in brackets, which applies to the fields before it, back to the last
    semicolon. The other fields are flags or signs. **H** is the typical health, which is the median among the kits that
    the scenario deals, and **M** is the typical mana. Those shares go in steps of 1/1,024, up to 32. So a game with ten
    times the health, damage and healing is observed alike, bit for bit. A field that
    [`slots`][fogline.envs.observations.slots] or [`entities`][fogline.envs.observations.entities.Entities] has too
    means the same here.

    **`me`**. The rest of the unit is in the first row of `allies`.

    - Body: `alive`, `facing_x`, `facing_y`; `slot` (4); `respawn`, `x`, `y` (16); `lag` (2).
    - This tick: `dealt`, `healed` (H); `kills` (4).
    - Surroundings: `nearest_heading_x`, `nearest_heading_y`, `door_present`, `door_adjacent`, `door_closed`, `noise_x`,
      `noise_y`; `nearest_path` (16); `free` for eight directions, `door_dx`, `door_dy`, `noise_fresh`, `zone_margin`
      (8).
    - Game: `zone` (8); `clock`, `tick` (256); `score_share`, `rival_share` (100); `allies`, `enemies` (4).
    - Rules: `private`; `zone_damage`, `potion` (H); `respawn_time` (16); `sight`, `near` (8); `back_percent`,
      `block_percent` (100); `target_slots`, `teams` (4).

    **`enemies`** and **`allies`**

    - Who it is: `present`, `visible`; `age` (16); `kit` (1,024); `max_mana`, `mana_regen` (M).
    - As last seen: `facing_x`, `facing_y`, `carrying`; `dx`, `dy`, `distance` (8); `health`, `wounds` (H).
    - While visible: `clear`, `exposed`; `windup`, `stun`, `slow`, `block` (2); `casting` (4), which is 1 more than the
      slot of the skill that it winds up, or 0.
    - `cooldown` (8) is a slice with a value for each of eight skill slots, as far as its casts were seen.
    - If the observer shares its senses: an exact `cooldown`; `hurt` (H); `mana` (M); `potions` (4).
    - Its aim: `aims_at_me`; `target_dx`, `target_dy` (8); `threat` (H), the damage that it winds up against the
      observer, unless by an area skill.
    - Who aims at it: `attackers` (4); `incoming` (H), their damage, likewise without areas.
    - Its company: `beside`, `around` (4), the other known units under the same key within 1 and 2 cells of it.
    - The *status fields* below, for all its statuses together, run down since it was seen.

    **`skills`**

    - `present`, `ready`, `at_enemy`, `at_ally`, `at_self`, `hostile` if it lands on enemies; `wait`, `cooldown`,
      `range`, `area`, `dash` (8); `cost` (M); `windup` (2); `leech`, `critical_chance`, `critical_bonus` (100). The
      last is what a critical cast adds.
    - The *hit fields*, and the *status fields* of the status that it gives.

    **`goals`**

    - `present`, `heading_x`, `heading_y`, `inside`, `owner`; `dx`, `dy`, `distance`, `radius` (8); `path` (16);
      `progress` (100); `allies`, `enemies` (4), the known ones inside.
    - What to do there: `stand`, `work` or `carry`. A landmark has none of them.

    **`places`**

    - `present`, one of `area`, `pickup` and `terrain`, `heading_x`, `heading_y`, `inside`, `affects_me` if it is for
      the observer's side; `dx`, `dy`, `radius` (8); `mana` (M); `path`, `age`, `returns`, `wait` (16). The last is the
      time until an area lands, or until a pickup is thought to be back.
    - The *hit fields*, and the *status fields* of the status that it gives.

    The **hit fields** are `interrupt`, `pierce`; `damage`, `heal` (H); `stun`, `slow`, `block` (2); `push` (8).

    The **status fields** are:

    | field | meaning | divided by |
    |---|---|---|
    | `status_ticks` | the ticks left of the longest | 8 |
    | `status_health` | all the health that is still to be gained or lost | H |
    | `status_damage`, `status_taken` | the sums of the percentages' differences from 100 | 100 |
    | `status_hidden`, `status_rooted`, `status_silenced` | the ticks left of each effect | 8 |
    | `status_sight` | the change in the radius of sight | 8 |
    """

    name = "entities-v1"
    layout = DictLayout(PARTS)

    def own_bounds(self, rules: Rules) -> dict[str, Array]:
        """Return the bounds of this observation's own keys under these `rules`."""
        counts = row_counts(rules)
        return {key: np.broadcast_to(fields.bound, (*counts[key], fields.width)) for key, fields in PARTS.items()}

    @staticmethod
    @per_rules
    def book(rules: Rules) -> Array:
        """Return the skills of every kit, with the fields of `skills`. `ready` and `wait` are 0.

        ```python
        kits = (observations["enemies"][..., arena.layout["enemies.kit"]] * 1024).astype(int)
        ranges = EntitiesV1.book(arena.rules)[kits][..., arena.layout["skills.range"]] * 8
        ```

        Args:
            rules: The scenario's rules, such as `arena.rules`.

        Returns:
            A read-only float32 array (kits, skill slots, 32). A unit's `kit` field, times 1,024, indexes it.
        """
        return read_only(constants_of(rules).skills * SKILLS.scale)

    def writer(self, knowledge: Observed, units: Array, out: dict[str, Array]) -> "Call":
        """Return the compiled call that writes one world from `knowledge` into `out`, for these `units`."""
        from fogline.envs.observations.numba.entities_v1 import writer

        return writer(knowledge, units, [out[key] for key in PARTS], constants_of(knowledge.rules))

    def write_in_numpy(self, knowledge: Observed, worlds: Array, units: Array, out: dict[str, Array]) -> None:
        """Write the observations of these `worlds` and `units` from `knowledge` into `out`, with NumPy."""
        constants = constants_of(knowledge.rules)
        for who, sessions in viewpoints(knowledge, worlds, units):
            knower = int(who.rules.knower_of[who.own.start])
            cards = _cards(who, constants, knowledge.statuses.ticks[worlds, knower])
            pickups = knowledge.pickups.ready[worlds, knower], knowledge.pickups.seen[worlds, knower]
            for place, unit in sessions:
                enemies, allies = _units(who, unit, cards)
                felt = {name: knowledge.felt.columns[name][worlds, unit] for name in ("dealt", "healed", "kills")}
                out["me"][:, place] = _me(who, unit, constants, felt, enemies[:, 0]) * ME.scale
                parts = {
                    "enemies": enemies,
                    "allies": allies,
                    "skills": _skills(who, unit, constants),
                    "goals": _goals(who, unit, out["goals"].shape[2]),
                    "places": np.hstack([_areas(who, unit, constants), _tiles(who, unit, constants, *pickups)]),
                }
                for key, rows in parts.items():
                    shown = rows * who.known[:, unit, None, None] * PARTS[key].scale
                    out[key][:, place, : rows.shape[1]], out[key][:, place, rows.shape[1] :] = shown, 0


def _me(who: Viewpoint, unit: int, constants: Constants, felt: dict[str, Array], nearest: Array) -> Array:
    """`nearest` is the row of the nearest enemy."""
    rules, now, game, me = who.rules, who.now, who.rules.game, who.roster.view(lambda column: column[:, unit])
    row, (facing_x, facing_y) = np.zeros((len(now.tick), ME.width), np.int16), step_of(me.facing)
    here = rules.cells.view(lambda column: column[now.board, rules.cell(me.x, me.y)])
    put(row, ME, alive=1, x=me.x, y=me.y, facing_x=facing_x, facing_y=facing_y, lag=me.lag, kills=felt["kills"])
    put(row, ME, dealt=share(felt["dealt"], constants.health), healed=share(felt["healed"], constants.health))
    put(row, ME, free=here.rays, zone_margin=(now.zone - here.ring) * (game.zone_damage > 0))

    enemy_cell = rules.cell(me.x + nearest[:, UNITS.at.dx], me.y + nearest[:, UNITS.at.dy])
    length, heading = rules.path(now.board, rules.cell(me.x, me.y), enemy_cell)  # Without one, that is no way at all.
    heading_x, heading_y = step_of(heading)
    put(row, ME, nearest_heading_x=heading_x, nearest_heading_y=heading_y, nearest_path=np.minimum(length, MAX_PATH))

    closed = now.closed >> (here.door & 31).astype(np.uint32) & 1
    put(
        row, ME, door_present=here.door >= 0, door_adjacent=here.doors_beside > 0, door_closed=closed * (here.door >= 0)
    )
    put(row, ME, door_dx=here.door_dx, door_dy=here.door_dy)
    fresh = np.maximum(NOISE_MEMORY - (now.tick - me.heard), 0) * (me.heard != NEVER)
    noise_x, noise_y = step_of(me.heard_direction)
    put(row, ME, noise_fresh=fresh, noise_x=noise_x * (fresh > 0), noise_y=noise_y * (fresh > 0))

    row = row * who.known[:, unit, None] + constants.me  # The rest is shown to the dead too.
    scores = np.minimum(now.scores[:, : rules.num_teams].astype(int) * 100 // game.score_limit, 100)
    put(
        row, ME, slot=rules.slot_of[unit], respawn=me.respawn, zone=now.zone, clock=game.clock - now.tick, tick=now.tick
    )
    put(row, ME, private=rules.teams.private[who.team])
    put(row, ME, score_share=scores[:, who.team], rival_share=np.delete(scores, who.team, axis=1).max(axis=1))
    put(row, ME, allies=who.roster.alive[:, ~who.enemy].sum(axis=1), enemies=who.roster.alive[:, who.enemy].sum(axis=1))
    return row


def _cards(who: Viewpoint, constants: Constants, statuses: Array) -> Array:
    """(worlds, units, fields). `statuses` are the ticks that were left when each was seen."""
    rules, roster, visible, health = who.rules, who.roster, who.visible, constants.health
    cards, (facing_x, facing_y) = constants.kits[roster.kit], step_of(roster.facing)
    put(cards, UNITS, visible=visible, age=who.age, facing_x=facing_x, facing_y=facing_y, carrying=roster.carrying)
    put(cards, UNITS, health=share(roster.health, health), hurt=share(roster.hurt, health))
    put(cards, UNITS, wounds=share(rules.kits.health[roster.kit] - roster.health, health))
    put(cards, UNITS, **{name: roster.columns[name] * visible for name in ("windup", "stun", "slow", "block")})
    put(cards, UNITS, casting=(roster.skill + 1) * (visible & (roster.windup > 0)))
    put(
        cards[:, who.own],
        UNITS,
        mana=share(roster.mana[:, who.own], constants.mana),
        potions=roster.potions[:, who.own],
    )
    cooldowns = cards[..., UNITS.at.cooldown :][..., : rules.skill_slots]
    cooldowns[:] = np.maximum(roster.ready - who.now.tick[:, None, None], 0)
    cooldowns[:, who.own] = roster.cooldown[:, who.own]
    cards[..., -STATUS.width :] = status_fields(rules, np.maximum(statuses - who.age[..., None], 0), health)

    apart = distance(roster.x[..., None] - roster.x[:, None], roster.y[..., None] - roster.y[:, None])
    company = who.known[:, None] & (who.enemy[:, None] == who.enemy) & ~np.eye(rules.num_units, dtype=bool)
    put(cards, UNITS, beside=(company & (apart <= 1)).sum(axis=2), around=(company & (apart <= 2)).sum(axis=2))

    caster = np.nonzero(_aiming(who))
    target, skill = (caster[0], roster.target[caster]), (roster.kit[caster], roster.skill[caster])
    damage = rules.skills.damage[skill] * (roster.windup[caster] > 0) * (rules.skills.area[skill] == 0)
    cards[*caster, UNITS.at.target_dx] = roster.x[target] - roster.x[caster]
    cards[*caster, UNITS.at.target_dy] = roster.y[target] - roster.y[caster]
    cards[*caster, UNITS.at.threat] = share(damage, health)  # still that to any target
    attackers, incoming = np.zeros((2, *visible.shape), int)
    np.add.at(attackers, target, rules.skills.target[skill] == AT_ENEMY)
    np.add.at(incoming, target, damage)
    put(cards, UNITS, attackers=attackers, incoming=share(incoming, health))
    return cards


def _aiming(who: Viewpoint) -> Array:
    """(worlds, units): who is seen to wind up, or to have just cast, at a known unit."""
    roster = who.roster
    return who.visible & (roster.skill >= 0) & (roster.target >= 0) & np.take_along_axis(who.known, roster.target, 1)


def _units(who: Viewpoint, unit: int, cards: Array) -> tuple[Array, Array]:
    """The rows of the enemies and of the allies."""
    rules, roster, mates, cards = who.rules, who.roster, who.rules.units_of[who.team], cards.copy()
    x, y = roster.x[:, unit, None], roster.y[:, unit, None]
    dx, dy, place = roster.x - x, roster.y - y, rules.place(who.now.board[:, None], rules.cell(x, y))
    clear = rules.clear_line(place, rules.offset(dx, dy), who.now.closed[:, None])
    exposed = cards[..., UNITS.at.facing_x] * dx + cards[..., UNITS.at.facing_y] * dy > 0
    put(cards, UNITS, dx=dx, dy=dy, distance=distance(dx, dy), clear=clear & who.visible, exposed=exposed & who.visible)
    put(cards, UNITS, aims_at_me=_aiming(who) & (roster.target == unit))
    cards[..., UNITS.at.threat] *= roster.target == unit
    cards *= who.known[..., None]

    def ranked(units: Array) -> Array:
        """In the order of the target slots: in sight first, then the nearest. So the observer is the first ally."""
        keys = (dx * dx + dy * dy)[:, units], ~who.visible[:, units], ~who.known[:, units]
        return np.take_along_axis(cards, units[np.lexsort(keys)][..., None], axis=1)

    return ranked(rules.others(mates)), ranked(np.arange(mates.start, mates.stop))


def _skills(who: Viewpoint, unit: int, constants: Constants) -> Array:
    kit, wait = who.roster.kit[:, unit], who.roster.cooldown[:, unit]
    rows, affordable = constants.skills[kit], who.rules.skills.cost[kit] <= who.roster.mana[:, unit, None]
    put(rows, SKILLS, wait=wait, ready=rows[..., SKILLS.at.present] * ((wait == 0) & affordable))
    return rows


def _locate(who: Viewpoint, unit: int, rows: Array, fields: Fields, cell: Array) -> tuple[Array, Array]:
    """Fill in the way to some cells (worlds, rows). Returns their distances and the lengths of their paths."""
    rules, x, y = who.rules, who.roster.x[:, unit, None], who.roster.y[:, unit, None]
    length, heading = rules.path(who.now.board[:, None], rules.cell(x, y), cell)
    dx, dy, (heading_x, heading_y) = cell % rules.side - x, cell // rules.side - y, step_of(heading)
    put(rows, fields, dx=dx, dy=dy, heading_x=heading_x, heading_y=heading_y, path=np.minimum(length, MAX_PATH))
    return distance(dx, dy), length


def _goals(who: Viewpoint, unit: int, count: int) -> Array:
    rules, now, game = who.rules, who.now, who.rules.game
    cell, present = now.goal_cell[:, :count], np.arange(count) < now.goals[:, None]
    rows = np.zeros((*cell.shape, GOALS.width), np.int16)
    far, length = _locate(who, unit, rows, GOALS, cell)
    radius, kind = now.goal_radius[:, :count], now.goal_kind[:, :count]
    put(rows, GOALS, present=1, distance=far, radius=radius, inside=length <= radius)
    put(rows, GOALS, owner=now.goal_owner[:, :count], progress=now.goal_progress[:, :count])
    put(rows, GOALS, stand=kind == TO_STAND, work=kind == TO_WORK, carry=kind == TO_CARRY)
    paths, _ = rules.path(now.board[:, None, None], rules.cell(who.roster.x, who.roster.y)[:, None], cell[..., None])
    there = (paths <= radius[..., None]) & who.known[:, None]
    put(rows, GOALS, allies=there[..., ~who.enemy].sum(axis=2), enemies=there[..., who.enemy].sum(axis=2))
    order = np.lexsort((length * game.nearest_first, ~present))
    return np.take_along_axis(rows * present[..., None], order[..., None], axis=1)


def _areas(who: Viewpoint, unit: int, constants: Constants) -> Array:
    """The nearest areas that are known to be on their way, even if their caster has left sight since."""
    rules, roster, wait = who.rules, who.roster, who.roster.windup - who.age
    coming = who.known & (roster.aim_x >= 0) & (wait > 0)
    rows = constants.areas[roster.kit, roster.skill]
    centre, me = (roster.aim_x * coming, roster.aim_y * coming), (roster.x[:, [unit]], roster.y[:, [unit]])
    far, _ = _locate(who, unit, rows, PLACES, rules.cell(*centre))
    inside = covers(rules, who.now.board[:, None], who.now.closed[:, None], centre, rows[..., PLACES.at.radius], *me)
    put(rows, PLACES, wait=wait, age=who.age, inside=inside)
    put(rows, PLACES, affects_me=who.enemy == (rules.skills.hostile[roster.kit, roster.skill] > 0))
    mates = rules.units_of[who.team]
    casters = np.r_[rules.others(mates), mates]
    order = casters[np.lexsort((far[:, casters], ~coming[:, casters]))][:, : constants.area_rows]
    return np.take_along_axis(rows * coming[..., None], order[..., None], axis=1)


def _tiles(who: Viewpoint, unit: int, constants: Constants, ready: Array, seen: Array) -> Array:
    """The nearest pickups and terrain. `ready` and `seen` are what is known of each of the map's pickups."""
    rules, board, tick = who.rules, who.now.board[:, None], who.now.tick[:, None]
    cell = constants.nearby[who.now.board, rules.cell(who.roster.x[:, unit], who.roster.y[:, unit])]
    present, cell = cell >= 0, np.maximum(cell, 0)
    rows, pickup = constants.tiles[rules.cells.tile[board, cell]], rules.cells.pickup[board, cell]
    far, _ = _locate(who, unit, rows, PLACES, cell)
    put(rows, PLACES, inside=far == 0)
    if rules.num_pickups:
        ready, seen = (np.take_along_axis(each, pickup, axis=1) for each in (ready, np.maximum(seen, 0)))
        put(rows, PLACES, wait=np.maximum(ready - tick, 0) * (pickup >= 0), age=(tick - seen) * (pickup >= 0))
    return rows * present[..., None]

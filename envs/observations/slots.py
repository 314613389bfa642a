"""`"slots"`, the default observation, is one float32 vector of values within ±8, most of them within ±1.

It has 176 values in every scenario, followed by [any that the scenario appends][fogline.envs.observations.appendix].
They come in groups. A group has a fixed number of *slots*, each of which describes one thing, such as one enemy.
`arena.layout["GROUP.FIELD"]` picks a field's value from each slot:

```python
health = step.observations[..., arena.layout["enemies.health"]]  # (worlds, units, 4)
```

- Ally slots hold the nearest living allies. Enemy slots hold the nearest visible enemies, and then the nearest
  remembered ones. These are also the targets that a cast chooses from.
- An empty slot is all 0. A dead unit observes only its `slot`, role and `respawn`, and the `game` group.
- `dx` and `dy` are the offset from the observer, in its team's frame. `heading_x` and `heading_y` are the first step of
  the shortest path, and `path` is its length, up to 127.

Each value is an integer divided by the scale in the last column, and flags and signs have none. Where a scenario's
numbers could pass ±8, the divisor grows to fit. "Top health" and "top mana" are the most that any kit has.

**`me`**, 1 slot

| field | meaning | divided by |
|---|---|---|
| `alive` | whether it lives | |
| `slot` | its place in the team | 4 |
| `x`, `y` | its position | the map's longer side |
| `facing_x`, `facing_y` | the direction that it faces | |
| `health`, `mana` | what it has left | top health, top mana |
| `potions` | the potions left | 2 |
| `guard`, `blade`, `archer`, `mender` | its kit's role | |
| `cooldown_0` to `cooldown_3` | the ticks until each skill is ready | 8 |
| `windup`, `stun`, `slow`, `block` | the ticks left of each | 2 |
| `lag` | the ticks until it can step | 1 |
| `respawn` | the ticks until it returns | 8 |
| `carrying` | whether it carries a load | |
| `hurt` | the damage that it took in this tick | top health |
| `on_objective` | whether it is within the radius of the objective in slot 0 | |

**`allies`**, 3 slots

| field | meaning | divided by |
|---|---|---|
| `present`, `carrying` | whether the slot is filled, and whether that ally carries a load | |
| `dx`, `dy`, `distance` | where it is | 8 |
| `health`, `wounds`, `hurt` | the health that it has, that it lacks, and that it lost in this tick | top health |

**`enemies`**, 4 slots. The last four rows are 0 unless the enemy is visible.

| field | meaning | divided by |
|---|---|---|
| `known`, `visible` | whether the slot is filled, and whether that enemy is in sight | |
| `age` | the ticks since it was seen | 16 |
| `dx`, `dy`, `distance` | where it was last seen | 8 |
| `health` | its health then | top health |
| `guard`, `blade`, `archer`, `mender`, `carrying` | its role, and whether it carried a load | |
| `clear` | whether there is a line of fire to it | |
| `exposed` | whether its back is turned to the observer | |
| `windup`, `stun`, `slow`, `block` | the ticks left of each | 2 |
| `threat` | the damage that it winds up against the observer | top health / 4 |

**The surroundings**

| group, slots | field | meaning | divided by |
|---|---|---|---|
| `nearest`, 1 | `heading_x`, `heading_y`, `path` | the way to the enemy in slot 0 | `path` by 16 |
| | `cooldown_0` to `cooldown_3` | its cooldowns, as far as its casts were seen | 8 |
| `terrain`, 8 | `free` | the steps to a wall or cover in each direction, up to 7 | 8 |
| `door`, 1 | `present`, `adjacent`, `closed` | the nearest door by path, as last seen | |
| | `dx`, `dy` | where it is | 8 |
| `noise`, 1 | `fresh` | the last noise that was heard, fading over 8 ticks | 8 |
| | `x`, `y` | its direction | |
| `objectives`, 3 | `present`, `heading_x`, `heading_y`, `path` | the way to each | `path` by 16 |
| | `owner` | 1 for the own team, -1 for another, 0 for none | |
| | `progress` | in percent | 100 |
| `game`, 1 | `clock` | the ticks left | the game's length |
| | `zone`, `zone_margin` | the safe zone's radius, and how far inside it the unit is (negative outside) | 8 |
| | `score`, `rival_score` | the team's score, and the best other team's | the winning score |
| | `allies`, `enemies` | how many of the team, and of all others, are alive | 4 |
| | `control`, `raid` | whether the first goal is one to stand at, or one to work at or carry to | |

The objective slots depend on the mode:

| mode | slot 0 | slot 1 | slot 2 |
|---|---|---|---|
| `elimination` | the map's centre | the next team's home | the own home |
| `control` | the nearest point | the second nearest | the third nearest |
| `raid` | the site, and then home | the next team's home | the own home |
| a mod's, such as `ctf` | the team's nearest goal, if it has any | the second nearest | the third nearest |
"""

from collections.abc import Mapping

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.knowledge.records import ALLY_SLOTS, ENEMY_SLOTS, NEVER, Knowledge
from fogline.envs.knowledge.slots import Outlook
from fogline.envs.observations.appendix import TILE_FIELDS, Appended, Appendix, appendix_of
from fogline.envs.observations.areas import covers
from fogline.envs.observations.bulletins import EVENT_MEMORY, MOST_COARSE, MOST_FINE, message_shape
from fogline.envs.observations.layout import MAX_PATH, NOISE_MEMORY, NUM_OBSERVED, PLACES, Features
from fogline.envs.scenario import ROLES
from fogline.envs.scenario.mods import is_cell, is_team
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import DX, DY, step_of
from fogline.envs.tables.modes import TO_STAND, TO_WORK
from fogline.envs.tables.rules import Rules

_EFFECTS = ("windup", "stun", "slow", "block")
# Worlds transposed at a time. Few enough to stay in the cache, and not a power of two, whose rows would collide there.
_BLOCK = 352


def present(rules: Rules, views: Features[Array], appended: Appended[Array], observations: Array) -> None:
    """Scale the features."""
    appendix = appendix_of(rules)
    parts = views.T.features[:NUM_OBSERVED], appended.T.value[: appendix.observed]
    scale = np.tile(appendix.scales, rules.num_units)
    for first in range(0, len(observations), _BLOCK):
        block = observations[first : first + _BLOCK]
        for unit in range(rules.num_units):
            block[:, unit] = np.concatenate([part[:, unit, first : first + _BLOCK] for part in parts]).T
        rows = block.reshape(len(block), -1)
        rows *= scale


class _Writer:
    """Sets a knower's features (features, sessions, worlds) by name."""

    def __init__(self, who: Outlook, features: Array, places: Mapping[str, slice]) -> None:
        self.who, self.features, self.places = who, features[:, who.own], places

    def __call__(self, group: str, shown: Array | bool, /, **fields: Array | int) -> None:
        """Set fields where `shown`, and 0 elsewhere."""
        gate = np.asarray(shown).astype(np.int16)
        for name, values in fields.items():
            np.multiply(values, gate, out=self[f"{group}.{name}"], casting="unsafe")

    def __getitem__(self, name: str) -> Array:
        return self.features[self.places[name]]

    def path(self, group: str, shown: Array, goal: Array) -> None:
        length, heading = self.who.rules.path(self.who.now.board, self.who.cell, goal)
        heading_x, heading_y = step_of(heading)
        self(group, shown, heading_x=heading_x, heading_y=heading_y, path=np.minimum(length, MAX_PATH))


def observe(who: Outlook, knowledge: Knowledge, views: Features[Array], appended: Appended[Array]) -> None:
    """Fill in the features of a knower's sessions."""
    rules, appendix = who.rules, appendix_of(who.rules)
    write = _Writer(who, views.T.features, PLACES)
    _me(who, write)
    _allies(who, write, range(ALLY_SLOTS))
    _enemies(who, write, range(ENEMY_SLOTS))
    nearest, row = _filled(who, who.slots.enemy[0])
    write.path("nearest", nearest, rules.cell(who.roster.x.take(row), who.roster.y.take(row)))
    _cooldowns(who, write, range(min(rules.skill_slots, SKILL_SLOTS)))
    _surroundings(who, write)
    if not appendix.size:
        return
    write = _Writer(who, appended.T.value, appendix.places)
    if rules.target_slots > ENEMY_SLOTS:
        _allies(who, write, range(ALLY_SLOTS, rules.target_slots - 1))
        _enemies(who, write, range(ENEMY_SLOTS, rules.target_slots))
    _cooldowns(who, write, range(SKILL_SLOTS, rules.skill_slots))
    _statuses(who, write, knowledge.statuses.T.ticks)
    _kits(who, write, appendix)
    if appendix.has_areas:
        _areas(who, write, appendix)
    if rules.num_pickups:
        _pickups(who, write, appendix, knowledge.pickups.T.ready[:, who.knower])
    if len(appendix.terrain_tiles):
        _tiles(who, write, appendix)
    if rules.event_fields:
        _events(who, write, knowledge)
    if rules.has_radio:
        _messages(who, write, appendix, knowledge.heard.T.symbol[:, who.own])


def _filled(who: Outlook, unit: Array) -> tuple[Array, Array]:
    """Whether slots hold a unit, and its row of the roster."""
    return unit >= 0, who.row(np.maximum(unit, 0))


def _padded(column: Array, slots: range, empty: int) -> Array:
    """These slots as int16, however many the scenario has."""
    padded, present = np.full((len(slots), *column.shape[1:]), empty, np.int16), column[slots.start : slots.stop]
    padded[: len(present)] = present
    return padded


def _me(who: Outlook, write: _Writer) -> None:
    me = who.me
    write("me", True, **{name: me.role == number for number, name in enumerate(ROLES)})
    write("me", True, slot=who.unit - who.mates.start, respawn=me.respawn, kit=me.kit, facing=me.facing, cell=who.cell)
    copied = ("alive", "x", "y", "health", "mana", "potions", *_EFFECTS, "lag", "carrying", "hurt")
    facing_x, facing_y = step_of(me.facing)
    write("me", who.alive, facing_x=facing_x, facing_y=facing_y, **{name: me.columns[name] for name in copied})
    write("me", who.alive, on_objective=who.slots.on_objective)


def _units(who: Outlook, write: _Writer, group: str, side: str, slots: range) -> tuple[Array, Array]:
    """What ally and enemy slots have in common."""
    roster, columns = who.roster, who.slots.columns
    unit = _padded(columns[side], slots, -1)
    filled, row = _filled(who, unit)
    write(
        group, True, unit=unit, **{name: _padded(columns[f"{side}_{name}"], slots, 0) for name in ("distance", "clear")}
    )
    write(group, filled, dx=roster.x.take(row) - who.me.x, dy=roster.y.take(row) - who.me.y)
    write(group, filled, health=roster.health.take(row), carrying=roster.carrying.take(row))
    return filled, row


def _allies(who: Outlook, write: _Writer, slots: range) -> None:
    filled, row = _units(who, write, "allies", "ally", slots)
    wounds = who.rules.kits.health.take(who.roster.kit.take(row)) - write["allies.health"]
    write("allies", filled, present=1, wounds=wounds, hurt=who.roster.hurt.take(row))


def _enemies(who: Outlook, write: _Writer, slots: range) -> None:
    roster, (filled, row) = who.roster, _units(who, write, "enemies", "enemy", slots)
    age, role = who.now.tick - roster.seen.take(row), roster.role.take(row)
    write("enemies", filled, known=1, age=age, **{name: role == number for number, name in enumerate(ROLES)})
    visible, (facing_x, facing_y) = filled & (age == 0), step_of(roster.facing.take(row))
    exposed = facing_x * write["enemies.dx"] + facing_y * write["enemies.dy"] > 0
    write("enemies", visible, visible=1, exposed=exposed, **{name: roster.columns[name].take(row) for name in _EFFECTS})
    aimed = np.flatnonzero((write["enemies.windup"] > 0) & (roster.target.take(row) == who.unit))
    caster, threat = row.take(aimed), np.zeros_like(age)
    threat.put(aimed, who.rules.skills.damage[roster.kit.take(caster), roster.skill.take(caster)])
    write("enemies", True, threat=threat)


def _cooldowns(who: Outlook, write: _Writer, skills: range) -> None:
    nearest, row = _filled(who, who.slots.enemy[0])
    for slot in skills:
        name = f"cooldown_{slot}"
        write("me", who.alive, **{name: who.me.cooldown[slot]})
        write("nearest", nearest, **{name: np.maximum(who.roster.ready[slot].take(row) - who.now.tick, 0)})


def _statuses(who: Outlook, write: _Writer, ticks: Array) -> None:
    """Those of a remembered enemy run down."""
    groups = {"me": np.where(who.alive, who.unit, -1)[None], "allies": who.slots.ally, "enemies": who.slots.enemy}
    for group, unit in groups.items():
        if len(unit):
            filled, row = _filled(who, unit)
            age = who.now.tick - who.roster.seen.take(row)
            for name, left in zip(who.rules.status_names, ticks, strict=True):
                write(group, filled, **{f"status_{name}": np.maximum(left.take(row) - age, 0)})


def _kits(who: Outlook, write: _Writer, appendix: Appendix) -> None:
    filled, row = _filled(who, who.slots.enemy)
    for kit in appendix.kits:
        name = f"kit_{who.rules.kit_names[kit]}"
        write("me", True, **{name: who.me.kit == kit})
        write("enemies", filled, **{name: who.roster.kit.take(row) == kit})


def _areas(who: Outlook, write: _Writer, appendix: Appendix) -> None:
    """Of those that cover a session, the one that lands first, and the damage of all."""
    rules, now, me = who.rules, who.now, who.me
    # Arrays are (enemies, sessions, worlds).
    caster = who.roster.view(lambda column: column[..., rules.others(who.mates), who.knower, None, :])
    skill, left = (caster.kit, caster.skill), caster.windup - (now.tick - caster.seen)
    radius, centre = rules.skills.area[skill], (np.maximum(caster.aim_x, 0), np.maximum(caster.aim_y, 0))
    coming = (caster.aim_x >= 0) & (left > 0) & (caster.seen != NEVER) & (rules.skills.hostile[skill] > 0)
    covered = coming & who.alive & covers(rules, now.board, now.closed, centre, radius, me.x, me.y)
    first = np.where(covered, left, np.iinfo(np.int16).max).argmin(axis=0, keepdims=True)
    windup, x, y, radius = (np.take_along_axis(values, first, axis=0) for values in (left, *centre, radius))
    write("area", covered.any(axis=0), present=1, windup=windup, dx=x - me.x, dy=y - me.y, radius=radius)
    write("area", True, threat=np.minimum((rules.skills.damage[skill] * covered).sum(axis=0), appendix.most_threat))


def _pickups(who: Outlook, write: _Writer, appendix: Appendix, ready: Array) -> None:
    """The nearest of each kind that is thought to be there. `ready` is (pickups, worlds)."""
    rules, now, boards = who.rules, who.now, who.rules.boards
    cell, tile = (column[now.board, : len(ready)].T for column in (boards.pickup_cell, boards.pickup_tile))
    there = (ready <= now.tick) & (np.arange(len(ready))[:, None] < boards.pickups[now.board])
    fits = (there & (tile == appendix.pickup_tiles[:, None, None]))[:, :, None]  # (kinds, pickups, sessions, worlds)
    length, _ = rules.path(now.board, who.cell, cell[:, None])
    nearest = np.where(fits, np.minimum(length, MAX_PATH), MAX_PATH + 1).argmin(axis=1)
    shown = fits.any(axis=1) & who.alive
    write("nearest_pickups", shown, present=1)
    write.path("nearest_pickups", shown, np.take_along_axis(cell[:, None], nearest, axis=0))


def _tiles(who: Outlook, write: _Writer, appendix: Appendix) -> None:
    rules = who.rules
    for name, dx, dy in zip(TILE_FIELDS, DX, DY, strict=True):
        x, y = who.me.x + dx, who.me.y + dy
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < rules.side)
        tile = rules.cells.tile.take(rules.place(who.now.board, rules.cell(x, y) * inside))
        write("tiles", who.alive & inside, **{name: tile == appendix.terrain_tiles[:, None, None]})


def _events(who: Outlook, write: _Writer, knowledge: Knowledge) -> None:
    """The latest of each kind that the mods have sent."""
    rules, known = who.rules, knowledge.events.T.view(lambda column: column[..., who.knower, None, :])
    shown = who.alive & (known.tick != NEVER)  # (kinds, sessions, worlds)
    write("events", shown, happened=1, fresh=np.maximum(EVENT_MEMORY - (who.now.tick - known.tick), 0))
    for kind, (event, fields) in enumerate(rules.event_fields.items()):
        for field, value in zip(fields, known.values[:, kind], strict=False):
            if is_cell(field):
                dx, dy = value % rules.side - who.me.x, value // rules.side - who.me.y
                write(f"events.{event}.{field}", shown[kind] & (value >= 0), present=1, dx=dx, dy=dy)
            elif is_team(field):
                write(f"events.{event}", shown[kind], **{field: 2 * (value == who.team) - (value >= 0)})
            else:
                write(f"events.{event}", shown[kind], **{field: np.clip(value, -MOST_FINE, MOST_FINE)})
                write(f"events.{event}.{field}", shown[kind], coarse=np.clip(value, -MOST_COARSE, MOST_COARSE))


def _messages(who: Outlook, write: _Writer, appendix: Appendix, heard: Array) -> None:
    """`heard` is (speakers, sessions, worlds)."""
    flags = write.features[appendix.starts["messages"] : appendix.observed]
    flags[...] = 0
    speaker, session, world = at = np.nonzero(heard)
    flags[speaker * message_shape(who.rules)[1] + heard[at] - 1, session, world] = 1


def _surroundings(who: Outlook, write: _Writer) -> None:
    """The terrain, the nearest door, the last noise, the objectives and the game."""
    rules, now, roster, me, slots, alive = who.rules, who.now, who.roster, who.me, who.slots, who.alive
    cells, place = rules.cells, who.place
    write("terrain", alive, free=np.moveaxis(cells.rays.reshape(-1, 8).take(place, axis=0), -1, 0))
    door = cells.door.take(place)
    shown, closed = alive & (door >= 0), now.closed >> (door & 31).astype(np.uint32) & 1
    write("door", shown, present=1, adjacent=cells.doors_beside.take(place) > 0, closed=closed)
    write("door", shown, dx=cells.door_dx.take(place), dy=cells.door_dy.take(place))
    fresh, (x, y) = NOISE_MEMORY - (now.tick - me.heard), step_of(me.heard_direction)
    write("noise", alive & (me.heard != NEVER) & (fresh > 0), fresh=fresh, x=x, y=y)

    filled, row = slots.goal >= 0, np.maximum(slots.goal, 0).astype(np.intp) * len(now.tick) + np.arange(len(now.tick))
    goal, owner, progress = (column.take(row) for column in (now.goal_cell, now.goal_owner, now.goal_progress))
    write("objectives", filled, present=1, owner=owner, progress=progress, cell=goal)
    write.path("objectives", filled, goal)

    allies, everyone = (
        roster.alive[units, who.knower].sum(axis=0, dtype=np.int16) for units in (who.mates, slice(None))
    )
    write("game", True, clock=rules.game.clock - now.tick, zone=now.zone, allies=allies, enemies=everyone - allies)
    scores, first_kind = np.minimum(now.scores, rules.game.top_score), now.goal_kind[0] * (now.goals > 0)
    write("game", True, score=scores[who.team], rival_score=np.delete(scores, who.team, axis=0).max(axis=0))
    write("game", True, control=first_kind == TO_STAND, raid=first_kind >= TO_WORK)
    write("game", alive & (rules.game.zone_damage > 0), zone_margin=now.zone - cells.ring.take(place))

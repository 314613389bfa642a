"""The `slots` observation: what a session knows of itself, of those in its target slots, and of its surroundings."""

import numpy as np

from fogline.envs.actions import SKILL_SLOTS
from fogline.envs.knowledge.records import ALLY_SLOTS, ENEMY_SLOTS, NEVER, Knowledge
from fogline.envs.knowledge.slots import Outlook
from fogline.envs.observations.layout import MAX_PATH, NOISE_MEMORY, NUM_OBSERVED, PLACES, Features, scales_of
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, aligned_zeros
from fogline.envs.support.geometry import step_of
from fogline.envs.tables.modes import CONTROL, RAID
from fogline.envs.tables.rules import Rules

_EFFECTS = ("windup", "stun", "slow", "block")
# Worlds transposed at a time. Few enough to stay in the cache, and not a power of two, whose rows would collide there.
_BLOCK = 352


class Observed(Knowledge):
    """Knowledge with this view of it, which every TeamWorldState offers. The rules never read it."""

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        super().__init__(rules, worlds, packed)
        self.views = Features[Array]((worlds, rules.num_units), packed)
        self.observations = aligned_zeros((worlds, rules.num_units, NUM_OBSERVED), np.float32)


def present(knowledge: Observed) -> None:
    """Scale the features."""
    rules, views, observations = knowledge.rules, knowledge.views, knowledge.observations
    scale = np.tile(scales_of(rules), rules.num_units)
    for first in range(0, len(observations), _BLOCK):
        block = observations[first : first + _BLOCK]
        for unit in range(rules.num_units):
            block[:, unit] = np.ascontiguousarray(views.T.features[:NUM_OBSERVED, unit, first : first + _BLOCK]).T
        rows = block.reshape(len(block), -1)
        rows *= scale


def _first_slots(column: Array, count: int, empty: int) -> Array:
    """`count` slots as int16, however many the scenario has."""
    slots = np.full((count, *column.shape[1:]), empty, np.int16)
    slots[: len(column)] = column[:count]
    return slots


def observe(who: Outlook, views: Features[Array]) -> None:
    """Fill in the features of a knower's sessions."""
    features = views.T.features[:, who.own]

    def write(group: str, shown: Array | bool, **fields: Array | int) -> None:
        """Set fields where `shown`, and 0 elsewhere."""
        gate = np.asarray(shown).astype(np.int16)
        for name, values in fields.items():
            np.multiply(values, gate, out=features[PLACES[f"{group}.{name}"]], casting="unsafe")

    def write_path(group: str, shown: Array, goal: Array) -> None:
        length, heading = rules.path(now.board, who.cell, goal)
        heading_x, heading_y = step_of(heading)
        write(group, shown, heading_x=heading_x, heading_y=heading_y, path=np.minimum(length, MAX_PATH))

    def write_units(group: str, count: int, unit: Array, distance: Array, clear: Array) -> tuple[Array, Array]:
        unit, distance, clear = (
            _first_slots(unit, count, -1),
            _first_slots(distance, count, 0),
            _first_slots(clear, count, 0),
        )
        filled, row = unit >= 0, who.row(np.maximum(unit, 0))
        write(group, True, unit=unit, distance=distance, clear=clear)
        write(group, filled, dx=roster.x.take(row) - me.x, dy=roster.y.take(row) - me.y)
        write(group, filled, health=roster.health.take(row), carrying=roster.carrying.take(row))
        return filled, row

    rules, now, roster, me, slots, alive = who.rules, who.now, who.roster, who.me, who.slots, who.alive
    skills = range(min(rules.skill_slots, SKILL_SLOTS))
    write("me", True, **{name: me.role == number for number, name in enumerate(ROLES)})
    write("me", True, slot=who.unit - who.mates.start, respawn=me.respawn, kit=me.kit, facing=me.facing, cell=who.cell)
    copied = ("alive", "x", "y", "health", "mana", "potions", *_EFFECTS, "lag", "carrying", "hurt")
    facing_x, facing_y = step_of(me.facing)
    write("me", alive, facing_x=facing_x, facing_y=facing_y, **{name: me.columns[name] for name in copied})
    write("me", alive, on_objective=slots.on_objective, **{f"cooldown_{n}": me.cooldown[n] for n in skills})

    filled, row = write_units("allies", ALLY_SLOTS, slots.ally, slots.ally_distance, slots.ally_clear)
    wounds = rules.kits.health.take(roster.kit.take(row)) - features[PLACES["allies.health"]]
    write("allies", filled, present=1, wounds=wounds, hurt=roster.hurt.take(row))

    filled, row = write_units("enemies", ENEMY_SLOTS, slots.enemy, slots.enemy_distance, slots.enemy_clear)
    age, role = now.tick - roster.seen.take(row), roster.role.take(row)
    write("enemies", filled, known=1, age=age, **{name: role == number for number, name in enumerate(ROLES)})
    visible, (facing_x, facing_y) = filled & (age == 0), step_of(roster.facing.take(row))
    exposed = facing_x * features[PLACES["enemies.dx"]] + facing_y * features[PLACES["enemies.dy"]] > 0
    write("enemies", visible, visible=1, exposed=exposed, **{name: roster.columns[name].take(row) for name in _EFFECTS})
    aimed = np.flatnonzero((features[PLACES["enemies.windup"]] > 0) & (roster.target.take(row) == who.unit))
    caster, threat = row.take(aimed), np.zeros_like(age)
    threat.put(aimed, rules.skills.damage[roster.kit.take(caster), roster.skill.take(caster)])
    write("enemies", True, threat=threat)

    write_path("nearest", filled[0], rules.cell(roster.x.take(row[0]), roster.y.take(row[0])))
    for slot in skills:
        write("nearest", filled[0], **{f"cooldown_{slot}": np.maximum(roster.ready[slot].take(row[0]) - now.tick, 0)})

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
    write_path("objectives", filled, goal)

    allies, everyone = (
        roster.alive[units, who.knower].sum(axis=0, dtype=np.int16) for units in (who.mates, slice(None))
    )
    write("game", True, clock=rules.game.clock - now.tick, zone=now.zone, allies=allies, enemies=everyone - allies)
    write("game", True, score=now.scores[who.team], rival_score=np.delete(now.scores, who.team, axis=0).max(axis=0))
    write("game", True, control=rules.game.mode == CONTROL, raid=rules.game.mode == RAID)
    write("game", alive & (rules.game.zone_damage > 0), zone_margin=now.zone - cells.ring.take(place))

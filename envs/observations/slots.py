"""Each session's features, observation and mask, from its team's knowledge. Nothing here can reach the World."""

from collections.abc import Sequence

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.engine.numpy.perception import enemies_of
from fogline.envs.knowledge.folding import best_rival_score
from fogline.envs.knowledge.records import NEVER, Knowledge
from fogline.envs.observations.layout import (
    ALLY_SLOTS,
    ENEMY_SLOTS,
    MAX_PATH,
    NOISE_MEMORY,
    NUM_OBSERVED,
    OBJECTIVE_SLOTS,
    PLACES,
)
from fogline.envs.scenario import ROLES
from fogline.envs.support.columns import Array, Planes, Table, where
from fogline.envs.support.geometry import DX, DY, distance, step_of
from fogline.envs.tables.rules import AT_ALLY, AT_ENEMY, AT_SELF, CONTROL, RAID, Rules

_EMPTY = np.uint32(1 << 30)  # Sort keys at or above this fill no slot.
_REMEMBERED = np.uint32(1 << 21)  # Enemies in sight sort before remembered ones.
_EFFECTS = ("windup", "stun", "slow", "block")
# [a bit per occupied cell of a 3x3, in reading order] -> a bit per direction that is free
_FREE = np.packbits(~np.arange(512)[:, None] >> (DY[:8] * 3 + DX[:8] + 4) & 1, axis=1, bitorder="little")[:, 0]
# Worlds transposed at a time. Few enough to stay in the cache, and not a power of two, whose rows would collide there.
_BLOCK = 352


def observe(rules: Rules, situation: Table, roster: Table, views: Table, teams: Sequence[int]) -> None:
    """Fill `views` for the sessions of these teams."""
    for team in teams:
        _Observer(rules, team, situation.T, roster.T, views.T).observe()


def present(knowledge: Knowledge) -> None:
    """Turn the views into observations and masks."""
    flatten(knowledge.rules, knowledge.views, knowledge.observations)
    unpack_masks(knowledge)


def unpack_masks(knowledge: Knowledge) -> None:
    legal = np.ascontiguousarray(knowledge.views.legal, "<u8")[..., None].view(np.uint8)
    knowledge.masks[:] = np.unpackbits(legal, axis=-1, count=NUM_ACTIONS, bitorder="little").view(bool)


def flatten(rules: Rules, views: Table, observations: Array) -> None:
    scale = np.tile(rules.packed.scale, rules.num_units)
    for first in range(0, len(observations), _BLOCK):
        block = observations[first : first + _BLOCK]
        for unit in range(rules.num_units):
            block[:, unit] = np.ascontiguousarray(views.T.features[:NUM_OBSERVED, unit, first : first + _BLOCK]).T
        rows = block.reshape(len(block), -1)
        rows *= scale


def _smallest(keys: Array, count: int) -> tuple[Array, Array]:
    """Of distinct uint32 keys (sessions, candidates, worlds): which `count` slots are filled, and by whom."""
    found = np.full((count, len(keys), keys.shape[2]), _EMPTY)
    floor = np.zeros_like(found[0])
    for slot in range(min(count, keys.shape[1])):
        # Keys below the floor wrap round to the top.
        found[slot] = (keys - floor[:, None]).min(axis=1) + floor
        floor = found[slot] + 1
    filled = found < _EMPTY
    return filled, ((found & 127) * filled).astype(np.intp)


class _Observer:
    """One team's pass. Per-session arrays are (sessions, worlds), and those with slots (slots, sessions, worlds)."""

    def __init__(self, rules: Rules, team: int, situation: Planes, roster: Planes, views: Planes) -> None:
        self.rules, self.team, self.own = rules, team, rules.units_of[team]
        self.now = Planes(**{name: column[..., team, :] for name, column in vars(situation).items()})
        self.roster = roster
        self.me = me = Planes(**{name: column[..., self.own, team, :] for name, column in vars(roster).items()})
        self.features, self.legal = views.features[:, self.own], views.legal[self.own]
        self.alive = me.alive > 0
        self.unit = np.arange(self.own.start, self.own.stop, dtype=np.int16)[:, None]
        self.cell = rules.cell(me.x, me.y)
        self.place = rules.place(self.now.board, self.cell)
        self.crowded = np.zeros(self.cell.shape, np.int16)  # a bit per cell of the 3x3 around, if a unit stands there

    def observe(self) -> None:
        self.write_me()
        self.write_allies()
        self.write_enemies()
        self.write_surroundings()
        self.write_objectives()
        self.write_game()
        self.write_legal()

    def write(self, group: str, shown: Array | bool, **fields: Array | int) -> None:
        """Set fields where `shown`, and 0 elsewhere."""
        gate = np.asarray(shown).astype(np.int16)
        for name, values in fields.items():
            np.multiply(values, gate, out=self.features[PLACES[f"{group}.{name}"]], casting="unsafe")

    def read(self, name: str) -> Array:
        return self.features[PLACES[name]]

    def write_me(self) -> None:
        me = self.me
        roles = {name: me.role == number for number, name in enumerate(ROLES)}
        self.write("me", True, slot=self.unit - self.own.start, respawn=me.respawn, kit=me.kit, **roles)
        self.write("me", True, facing=me.facing, cell=self.cell)
        facing_x, facing_y = step_of(me.facing)
        copied = ("alive", "x", "y", "health", "mana", "potions", *_EFFECTS, "lag", "carrying", "hurt")
        self.write("me", self.alive, **{name: getattr(me, name) for name in copied})
        self.write("me", self.alive, facing_x=facing_x, facing_y=facing_y)
        self.write("me", self.alive, **{f"cooldown_{slot}": me.cooldown[slot] for slot in range(SKILL_SLOTS)})

    def nearest(self, group: str, units: Array, known: Array, visible: Array, slots: int) -> tuple[Array, Array]:
        """Fill a group's slots with the nearest of `units`. Returns which are filled, and flat roster indices."""
        rules, roster, team, me = self.rules, self.roster, self.team, self.me
        dx, dy = roster.x[units, team] - me.x[:, None], roster.y[units, team] - me.y[:, None]
        squared = dx * dx + dy * dy
        self.crowded |= np.bitwise_or.reduce(((squared <= 2) & visible) << ((dy * 3 + dx + 4) & 15), axis=1)
        keys = squared.astype(np.uint32) << 7
        keys |= np.arange(len(units), dtype=np.uint32)[:, None] | _REMEMBERED * ~visible | _EMPTY * ~known
        keys |= (_EMPTY * (units == self.unit))[..., None]
        filled, candidate = _smallest(keys, slots)
        filled &= self.alive
        unit, count = units.take(candidate), keys.shape[2]
        row = (unit * rules.num_teams + team) * count + np.arange(count)
        dx, dy = roster.x.take(row) - me.x, roster.y.take(row) - me.y
        self.write(group, filled, dx=dx, dy=dy, distance=distance(dx, dy))
        self.write(group, filled, health=roster.health.take(row), carrying=roster.carrying.take(row))
        self.write(group, filled, clear=rules.clear_line(self.place, rules.offset(dx, dy), self.now.closed))
        self.read(f"{group}.unit")[:] = (unit.astype(np.int16) + 1) * filled - 1
        return filled, row

    def write_allies(self) -> None:
        roster = self.roster
        filled, row = self.nearest("allies", self.unit[:, 0].astype(np.intp), self.alive, self.alive, ALLY_SLOTS)
        wounds = self.rules.kits.health.take(roster.kit.take(row)) - self.read("allies.health")
        self.write("allies", filled, present=1, wounds=wounds, hurt=roster.hurt.take(row))

    def write_enemies(self) -> None:
        rules, roster, now, others = self.rules, self.roster, self.now, enemies_of(self.rules, self.team)
        seen = roster.seen[others, self.team]
        known = (seen != NEVER) & (now.tick - seen <= rules.game.memory)
        filled, row = self.nearest("enemies", others, known, seen == now.tick, ENEMY_SLOTS)
        age, role = now.tick - roster.seen.take(row), roster.role.take(row)
        self.write("enemies", filled, known=1, age=age, **{name: role == number for number, name in enumerate(ROLES)})

        visible, (facing_x, facing_y) = filled & (age == 0), step_of(roster.facing.take(row))
        exposed = facing_x * self.read("enemies.dx") + facing_y * self.read("enemies.dy") > 0
        self.write("enemies", visible, visible=1, clear=self.read("enemies.clear"), exposed=exposed)
        self.write("enemies", visible, **{name: getattr(roster, name).take(row) for name in _EFFECTS})
        aimed = np.flatnonzero((self.read("enemies.windup") > 0) & (roster.target.take(row) == self.unit))
        caster, threat = row.take(aimed), np.zeros_like(age)
        threat.put(aimed, rules.skills.damage[roster.kit.take(caster), roster.skill.take(caster)])
        self.write("enemies", True, threat=threat)

        first = row[0]
        self.write_path("nearest", filled[0], rules.cell(roster.x.take(first), roster.y.take(first)))
        for slot in range(SKILL_SLOTS):
            left = np.maximum(roster.ready[slot].take(first) - now.tick, 0)
            self.write("nearest", filled[0], **{f"cooldown_{slot}": left})

    def write_path(self, group: str, shown: Array, goal: Array) -> None:
        length, heading = self.rules.path(self.now.board, self.cell, goal)
        heading_x, heading_y = step_of(heading)
        self.write(group, shown, heading_x=heading_x, heading_y=heading_y, path=np.minimum(length, MAX_PATH))

    def write_surroundings(self) -> None:
        cells, place, me = self.rules.cells, self.place, self.me
        self.write("terrain", self.alive, free=np.moveaxis(cells.rays.reshape(-1, 8).take(place, axis=0), -1, 0))
        door = cells.door.take(place)
        shown, closed = self.alive & (door >= 0), self.now.closed >> (door & 31).astype(np.uint32) & 1
        self.write("door", shown, present=1, adjacent=cells.doors_beside.take(place) > 0, closed=closed)
        self.write("door", shown, dx=cells.door_dx.take(place), dy=cells.door_dy.take(place))
        fresh = NOISE_MEMORY - (self.now.tick - me.heard)
        shown = self.alive & (me.heard != NEVER) & (fresh > 0)
        x, y = step_of(me.heard_direction)
        self.write("noise", shown, fresh=fresh, x=x, y=y)

    def write_objectives(self) -> None:
        rules, now, game, team = self.rules, self.now, self.rules.game, self.team
        shown = self.alive
        if game.mode == CONTROL:
            number = np.arange(rules.num_points)[:, None]
            cells = rules.boards.objective_cell[now.board, number]
            length, _ = rules.path(now.board, self.cell[:, None], cells)
            missing = number >= rules.boards.objectives.take(now.board)
            keys = length.astype(np.uint32) << 7 | (number.astype(np.uint32) | _EMPTY * missing)
            filled, point = _smallest(keys, OBJECTIVE_SLOTS)
            shown, row = shown & filled, point * len(now.tick) + np.arange(len(now.tick))
            owners, progresses = now.owner[: rules.num_points], now.progress[: rules.num_points].astype(np.int32)
            owner = (2 * (owners == team).astype(np.int16) - (owners >= 0)).take(row)
            goal, progress = cells.take(row), (progresses * 100 // game.capture).take(row)
        else:
            home, rival = rules.frames.home[now.map, team], rules.frames.rival_home[now.map, team]
            goal = np.array([rules.boards.centre.take(now.board), rival, home])[:, None]
            owner, progress = np.zeros((2, *goal.shape), np.int32)
            owner[1], owner[2] = -1, 1
            if game.mode == RAID:
                owner[0] = done = now.work >= game.work
                goal[0] = np.where(done, home, rules.boards.objective_cell[now.board, now.site])
                hold, work = now.hold * np.int32(100) // game.extract, now.work * np.int32(100) // game.work
                progress[0] = np.where(done, hold, work)
        self.write("objectives", shown, present=1, owner=owner, progress=progress, cell=goal)
        self.write_path("objectives", shown, goal)
        self.write("me", self.alive, on_objective=rules.path(now.board, self.cell, goal[0])[0] <= game.radius)

    def write_game(self) -> None:
        rules, now, team = self.rules, self.now, self.team
        allies = self.me.alive.sum(axis=0, dtype=np.int16)
        enemies = self.roster.alive[:, team].sum(axis=0, dtype=np.int16) - allies
        self.write("game", True, clock=rules.game.clock - now.tick, zone=now.zone, allies=allies, enemies=enemies)
        rival = best_rival_score(now.scores, team, rules.num_teams)
        self.write("game", True, score=now.scores[team], rival_score=rival)
        self.write("game", True, control=rules.game.mode == CONTROL, raid=rules.game.mode == RAID)
        margin = now.zone - rules.cells.ring.take(self.place)
        self.write("game", self.alive & (rules.game.zone_damage > 0), zone_margin=margin)

    def write_legal(self) -> None:
        rules, me, now, cells = self.rules, self.me, self.now, self.rules.cells
        moves = cells.exits.take(self.place) & _FREE.take(self.crowded)
        beside = cells.doors_beside.take(self.place)
        session, world = where(beside & now.closed > 0)
        for direction in range(0, 8, 2):
            ahead = self.place[session, world] + rules.cell(DX[direction], DY[direction])
            shut = cells.door_bit.take(ahead, mode="clip") & now.closed[world] > 0
            moves[session, world] &= ~(shut.astype(np.uint8) << direction)

        interact = beside > 0
        if rules.game.mode == RAID:
            interact |= (self.read("me.on_objective")[0] > 0) & (now.work < rules.game.work)
        potion = (me.potions > 0) & (me.health < rules.kits.health.take(me.kit))
        plain = (moves * (me.lag == 0)) * np.uint32(1 << RUN | 1 << SNEAK) | np.uint32(255 << FACE)
        plain |= interact * np.uint32(1 << INTERACT) | potion * np.uint32(1 << POTION)
        able = self.alive & (me.stun == 0) & (me.windup == 0)
        self.legal[:] = (self.casts().astype(np.uint64) << CAST | plain) * able | 1

    def casts(self) -> Array:
        """A bit per skill and target slot."""
        aims, kit = self.rules.packed.aims, self.me.kit.astype(np.intp)
        casts = (aims[:, AT_ALLY, 0] | aims[:, AT_SELF, 0]).take(kit)
        for group, kind, first in (("enemies", AT_ENEMY, 0), ("allies", AT_ALLY, 1)):
            reached = aims[:, kind].take(kit * aims.shape[2] + self.read(f"{group}.distance"))
            reached *= self.read(f"{group}.clear").view(np.uint16)
            casts |= np.bitwise_or.reduce(reached << np.arange(first, TARGET_SLOTS, dtype=np.uint16)[:, None, None])
        for slot in range(SKILL_SLOTS):
            waiting = (self.me.cooldown[slot] > 0) | (self.me.mana < self.rules.skills.cost[:, slot].take(kit))
            casts &= ~(waiting * np.uint16(15 << slot * TARGET_SLOTS))
        return casts

"""What an Action in NumPy sees: one team's knowledge, rearranged once a tick into arrays with the agents last.

An agent is a session of a world. Agent `session * worlds + world` is one entry of an (agents,) array; fields with
slots are (slots, agents), and what the team shares is (units, worlds).
"""

from functools import cached_property
from types import SimpleNamespace

import numpy as np

from fogline.baselines.common.agent import Order
from fogline.baselines.common.kits import FAR, kit_tables
from fogline.baselines.common.navigation import door_ahead
from fogline.envs.actions import CAST, POTION, RUN, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.transposed import feature_columns, roster_columns
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.layout import GROUP_PLACES, NOISE_MEMORY
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import unknown, whole_number


class Senses:
    """The context of an Action. The groups `me`, `allies`, `enemies`, `door`, `noise` and `game` are the state's."""

    orders: Order[Array]  # each agent's objective: `cell`, `radius` and `task`
    way: Array  # steps to the objective
    heading: Array  # the first of them
    near: Array  # bool: within the objective's radius
    at_door: Array  # bool: the next step toward it meets a closed door
    progress: Array  # the share of the way there that is already covered

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self.seed = state, state.rules, seed
        self.kits = kit_tables(state.rules)
        self.worlds, self.sessions = state.shape
        self.agents = self.worlds * self.sessions
        features = feature_columns(state).reshape(-1, self.agents)
        self.me, self.allies, self.enemies, self.door, self.noise, self.game = (
            self._group(group, features) for group in ("me", "allies", "enemies", "door", "noise", "game")
        )
        self.legal = self.flat(state.legal)  # a bit for each of the first 64 actions
        self.moves = (self.legal >> np.uint64(RUN)).astype(np.uint8)  # a bit per direction
        self.casts = self.flat(state.casts)  # a bit for each action from CAST on
        self.can_drink = self.legal & np.uint64(1 << POTION) > 0
        self.able = self.legal > 1  # alive, and neither stunned nor winding up
        self.roster = roster_columns(state)  # every unit as last known
        self.roster.cell = self.rules.cell(self.roster.x, self.roster.y)
        self.own = self.rules.units_of[state.team]  # the team's rows of the roster
        self.team_size = self.own.stop - self.own.start
        self.foes = np.arange(self.own.stop, self.own.start + self.rules.num_units) % self.rules.num_units
        self.kit = self.me.kit.astype(np.intp)
        self.world = self.each(np.arange(self.worlds))
        self.board, self.closed, self.tick = self.each(state.board), self.each(state.closed), self.each(state.tick)
        self.place = self.rules.place(self.board, self.me.cell)
        self.health_share = self.me.health / self.rules.kits.health.take(self.kit).astype(np.float32)
        self.reach = self.kits.reach.take(self.kit)  # the range of the main attack
        self.in_sight = FAR - (FAR - self.enemies.distance[0]) * self.enemies.visible[0]  # the nearest enemy, or FAR
        # The agents at whom a damaging wind-up is aimed, and that are able to answer it
        self.threatened = ((self.enemies.threat.max(axis=0) > 0) & self.able).nonzero()[0]

    def _group(self, group: str, features: Array) -> SimpleNamespace:
        """The `features` are all that a scenario of the built-in shape has. Another has more fields, or other slots."""
        if not appendix_of(self.rules).size and self.rules.target_slots == TARGET_SLOTS:
            return SimpleNamespace(**{name: features[place] for name, place in GROUP_PLACES[group].items()})
        fields = getattr(self.state, group)
        return SimpleNamespace(**{name: self.flat(getattr(fields, name)).copy() for name in dir(fields)})

    def flat(self, values: Array) -> Array:
        """(agents,) from the state's (worlds, sessions), and (slots, agents) from (worlds, sessions, slots)."""
        return values.T.reshape(*values.T.shape[:-2], self.agents)

    def each(self, values: Array) -> Array:
        """(agents,) from (worlds,)."""
        spread = np.empty((self.sessions, self.worlds), values.dtype)
        spread[:] = values
        return spread.ravel()

    def follow(self, orders: Order[Array], goal: Array, length: Array) -> None:
        """Take up `orders`. `goal` and `length` remember each journey's end and greatest length, and are updated."""
        self.orders = orders
        self.way, self.heading = self.rules.path(self.board, self.me.cell, orders.cell)
        self.near = self.way <= orders.radius
        self.at_door = self.door_ahead(slice(None), self.heading) & ~self.near
        length *= (goal == orders.cell) & (self.me.alive > 0)
        np.maximum(length, self.way, out=length)
        goal[:] = orders.cell
        self.progress = (length - self.way) / np.maximum(length, 1).astype(np.float32)

    @cached_property
    def masks(self) -> Array:
        """(actions, agents) bool: the actions that are legal."""
        return self.flat(self.state.masks)

    def skill_slot(self, skill: str | int) -> Array:
        """(agents,) the slot of a skill, given by its name or its slot, or -1 where the agent's kit has none."""
        kits = self.rules.skill_names
        if not isinstance(skill, str):
            slot = whole_number("a skill's slot", skill, 0, self.rules.skill_slots - 1)
            return np.take([slot if slot < len(names) else -1 for names in kits], self.kit)
        if not any(skill in names for names in kits):
            raise unknown("skill", skill, sorted({name for names in kits for name in names}))
        return np.take([names.index(skill) if skill in names else -1 for names in kits], self.kit)

    def targets(self, skill: str | int) -> Array:
        """(target slots, agents) bool: at whom each agent can cast the skill now."""
        slot, targets = self.skill_slot(skill), self.rules.target_slots
        casts = CAST + slot * targets + np.arange(targets)[:, None]
        return np.take_along_axis(self.masks, casts, axis=0) & (slot >= 0)

    def can_cast(self, skill: str | int) -> Array:
        """(agents,) bool: whether the skill is in the agent's kit and ready, with a target in reach."""
        return np.any(self.targets(skill), axis=0)

    @cached_property
    def dice(self) -> Array:
        """(agents,) 24 random bits, fixed by the game, the tick and the session."""
        return (self.flat(self.state.random(self.seed)) * np.float32(1 << 24)).astype(np.int32)

    def sway(self, rows: Array, whim: float, draw: Array | int = 0) -> Array:
        """A random factor within `whim` of 1, so that a bot cannot be read like a clock. `draw` is from 0 to 5."""
        eighths = (self.dice.take(rows) >> 6 + 3 * draw & 7).astype(np.float32)
        return 1 + (eighths - np.float32(3.5)) * np.float32(whim / 3.5)

    def recall(self, field: str, unit: Array, rows: Array) -> Array:
        """A field of the roster for `unit` (..., rows), as the agents `rows` know it."""
        return getattr(self.roster, field).take(unit.astype(np.intp) * self.worlds + self.world.take(rows))

    def members(self, age: int = 0) -> Array:
        """(members, worlds) bool: the team's living units seen within `age` ticks: under shared sight, all of them."""
        alive = self.roster.alive[self.own] > 0
        if not self.state.private:
            return alive
        return alive & (self.roster.seen[self.own] >= np.maximum(self.state.tick - age, 0))

    def enemy_kit(self, rows: Array) -> Array:
        """(slots, rows)"""
        return self.recall("kit", self.enemies.unit.take(rows, axis=1), rows)

    def nearest_enemy(self, age: int) -> Array:
        """The distance to the nearest enemy that was seen within `age` ticks, or FAR."""
        recent = (self.enemies.known > 0) & (self.enemies.age <= age)
        return FAR - ((FAR - self.enemies.distance) * recent).max(axis=0)

    def heard(self, ticks: int) -> Array:
        """Whether an unseen enemy was heard within the last `ticks` ticks."""
        return self.noise.fresh > max(NOISE_MEMORY - ticks, 0)

    def zone_ahead(self, ticks: int) -> Array:
        """The radius that the safe zone will have in `ticks` ticks."""
        return self.rules.packed.zone.take(self.tick + ticks, mode="clip")

    @cached_property
    def odds(self) -> Array:
        """The share of the health in the fight around each agent that is on its side, from 0 to 1."""
        allies, enemies = self.allies, self.enemies
        ours = self.me.health + (allies.health * (allies.distance <= 6)).sum(axis=0, dtype=np.int16)
        theirs = (enemies.health * ((enemies.distance <= 8) & (enemies.age <= 4))).sum(axis=0, dtype=np.int16)
        return ours / np.maximum(ours + theirs, 1).astype(np.float32)

    def skill_of(self, unit: Array, rows: Array) -> Array:
        """The skill that each `unit` is winding up, as a flat index into `rules.skills`."""
        slot = np.maximum(self.recall("skill", unit, rows), 0)
        return self.recall("kit", unit, rows) * self.rules.skill_slots + slot

    def door_ahead(self, rows: Array | slice, heading: Array) -> Array:
        """Whether a step in direction `heading` would meet a closed door."""
        return door_ahead(self.rules, self.place[rows], heading, self.closed[rows])

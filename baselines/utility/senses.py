"""What an Action in NumPy sees: one team's knowledge, rearranged once a tick into arrays with the agents last."""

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

_OF_THIS_TICK = ("dealt", "taken", "healed", "kills")


class Senses:
    """What a `System` sees: the team's knowledge in this tick, as arrays whose last axis is the agents.

    The policy makes it, and gives it to each Action's methods. Agent `session * worlds + world` is one session in one
    world. Under private sight each session gets a Senses of its own. Every array here is `(agents,)` unless another
    shape is given, and its values are not scaled. Don't change the arrays.

    Args:
        state: The team's state. Under private sight it must show one session.
        seed: The policy's seed, for `dice`.

    **The agent**

    Attributes:
        me: Its own unit, as in `senses.me.health`. The fields are in the table below.
        kit: The number of its kit, an index into `rules.kit_names`.
        health_share: Its health as a share of its kit's, from 0 to 1.
        reach: The range of its main attack.
        able: Whether it is alive, and neither stunned nor winding up.
        can_drink: Whether it can drink a potion now.
        legal: A uint64 with a bit for each of the first 64 game actions, set if it is legal. `masks` is easier to read.
        moves: A uint8 with a bit for each direction in which it can step now.
        casts: A uint64 with a bit for each legal game action from `CAST` on.

    **Around it**

    Attributes:
        enemies: The enemy slots. Each field is `(target slots, agents)`. They hold the nearest enemies in sight, and
            then the nearest remembered ones.
        allies: The ally slots. Each field is `(target slots - 1, agents)`. They hold the nearest living allies.
        door: The door that is nearest by path.
        noise: The last noise that it heard.
        in_sight: The distance in cells to the nearest enemy in sight, or 90 if there is none.
        threatened: The indices of the agents that are able to act, and at which a damaging wind-up is aimed. It is as
            long as there are such agents.

    **Its objective.** The `senses` of a `goap` Situation lack these six, since the squads have yet to give their
    orders.

    Attributes:
        orders: The objective: an [`Order`][fogline.baselines.common.agent.Order] whose fields, such as `cell`, `radius`
            and `task`, are `(agents,)` each.
        way: The steps to the objective's cell.
        heading: The direction of the first of those steps. It is 8 on the cell itself.
        near: Whether it is within the objective's radius.
        at_door: Whether it is not near yet, and the next step meets a closed door.
        progress: The share of the way there that it has covered, from 0 to 1.

    **Its world**

    Attributes:
        game: The clock, the zone and the scores.
        tick: The game's tick.
        world: Which of the batch's worlds it is in, from 0 to below `worlds`.
        board: The number of its map as the team has it. `rules.path(senses.board, cell, goal)` gives the length and the
            first direction of a shortest path.
        place: Its cell, as a flat index into the tables `rules.cells`.
        closed: A uint32 with a bit for each door that was closed when last seen.
        roster: Every unit of the game as last known. Each field is `(units, worlds)`.
        own: The slice of the roster's rows that are the team's units.
        foes: `(enemy units,)`: the roster's rows of all other units.

    **The batch**

    Attributes:
        state: The [`TeamWorldState`][fogline.envs.TeamWorldState]. `flat` rearranges any array of it that is not here,
            as in `senses.flat(senses.state.objectives.cell)`.
        rules: The scenario as tables, which is `state.rules`.
        kits: What the bots work out from the kits. `reach` and `firepower` are `(kits,)`. `range`, `damage`, `heal`,
            `cost`, `windup` and `harm` (the average damage, with poison) are `(skill slots, kits)`.
        seed: The policy's seed.
        worlds: How many worlds the batch has, as an int.
        sessions: How many sessions it has in each, as an int.
        agents: `worlds * sessions`.
        team_size: How many units the team has, as an int.

    **The fields of the groups.** A flag is 0 or 1, and `dx` and `dy` are offsets from the agent. An empty slot has -1
    for its `unit`, and 0 otherwise. Most fields of a dead agent are 0.

    | group | fields | meaning |
    |---|---|---|
    | `me` | `alive`, `carrying`, `on_objective` | flags; the last is for the state's objective slot 0 |
    | | `dealt`, `taken`, `healed`, `kills` | its damage, healing and kills of this tick |
    | | `slot`, `kit` | its place in the team, and the number of its kit |
    | | `guard`, `blade`, `archer`, `mender` | a flag for its role |
    | | `x`, `y`, `cell` | where it stands |
    | | `facing`, `facing_x`, `facing_y` | the direction that it faces, and one step that way |
    | | `health`, `mana`, `potions` | what it has left |
    | | `hurt` | the damage that it took in the last tick |
    | | `cooldown_0`, `cooldown_1`, `cooldown_2`, `cooldown_3` | the ticks until each skill is ready |
    | | `windup`, `stun`, `slow`, `block` | the ticks left of each |
    | | `lag`, `respawn` | the ticks until it can step, and until it is back from the dead |
    | `allies` | `present`, `carrying`, `clear` | flags: the slot is filled; it carries; the line to it is free |
    | | `unit` | its row of the roster |
    | | `dx`, `dy`, `distance` | where it is, in cells |
    | | `health`, `wounds`, `hurt` | its health, the health that it lacks, and the last tick's damage |
    | `enemies` | `known`, `visible` | flags: the slot is filled; the enemy is in sight |
    | | `unit`, `age` | its row of the roster, and the ticks since it was seen |
    | | `dx`, `dy`, `distance`, `health`, `carrying` | as it was last seen |
    | | `guard`, `blade`, `archer`, `mender` | a flag for its role |
    | | `clear`, `exposed` | flags, while it is in sight: the line of fire is free; its back is turned |
    | | `windup`, `stun`, `slow`, `block` | the ticks left of each, while it is in sight |
    | | `threat` | the damage that it is winding up against the agent |
    | `door` | `present`, `adjacent`, `closed` | flags: there is one; it is beside the agent; it was last seen closed |
    | | `dx`, `dy` | where it is |
    | `noise` | `fresh` | 8 in the tick in which it is heard, and 1 less each tick down to 0 |
    | | `x`, `y` | one step in its direction |
    | `game` | `clock` | the ticks that are left |
    | | `zone`, `zone_margin` | the safe radius, and how far inside it the agent is (negative outside) |
    | | `score`, `rival_score` | the team's score, and the best of the others |
    | | `allies`, `enemies` | how many units live in the team, and in all others |
    | | `control`, `raid` | flags: the team's first goal is to stand at; it is to work at or carry to |
    | `roster` | `alive`, `seen` | whether it lives, and the tick at which it was last seen, or -1 |
    | | `x`, `y`, `cell`, `facing`, `kit`, `role`, `health`, `carrying` | as it was last seen |
    | | `windup`, `stun`, `slow`, `block`, `statuses` | likewise; `statuses` has a bit for each |
    | | `skill`, `target` | the slot of the skill that it winds up, and its target's row; -1 for none |
    | | `aim_x`, `aim_y` | where it aims an area, or -1 |
    | | `ready` | `(skill slots, units, worlds)`: the tick at which a skill that was seen in use is back |
    | | `cooldown` | `(skill slots, units, worlds)`: the ticks until each is ready; only for own units |
    | | `mana`, `potions`, `lag`, `respawn`, `hurt` | as in `me`; only for own units |
    | | `action`, `illegal` | its last game action, and whether it chose a masked one; only for own units |
    | | `heard`, `heard_direction` | the tick of its last noise or -1, and the direction; only for own units |

    A scenario with more skills, with statuses or with kits of its own adds the state's further fields to `me`, `allies`
    and `enemies`, such as `cooldown_4`, `status_NAME` and `kit_NAME`.
    """

    orders: Order[Array]
    way: Array
    heading: Array
    near: Array
    at_door: Array
    progress: Array

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self.seed = state, state.rules, seed
        self.kits = kit_tables(state.rules)
        self.worlds, self.sessions = state.shape
        self.agents = self.worlds * self.sessions
        features = feature_columns(state).reshape(-1, self.agents)
        self.me, self.allies, self.enemies, self.door, self.noise, self.game = (
            self._group(group, features) for group in ("me", "allies", "enemies", "door", "noise", "game")
        )
        vars(self.me).update({name: self.flat(getattr(state.me, name)).copy() for name in _OF_THIS_TICK})
        self.legal = self.flat(state.legal)
        self.moves = (self.legal >> np.uint64(RUN)).astype(np.uint8)
        self.casts = self.flat(state.casts)
        self.can_drink = self.legal & np.uint64(1 << POTION) > 0
        self.able = self.legal > 1
        self.roster = roster_columns(state)
        self.roster.cell = self.rules.cell(self.roster.x, self.roster.y)
        self.own = self.rules.units_of[state.team]
        self.team_size = self.own.stop - self.own.start
        self.foes = np.arange(self.own.stop, self.own.start + self.rules.num_units) % self.rules.num_units
        self.kit = self.me.kit.astype(np.intp)
        self.world = self.each(np.arange(self.worlds))
        self.board, self.closed, self.tick = self.each(state.board), self.each(state.closed), self.each(state.tick)
        self.place = self.rules.place(self.board, self.me.cell)
        self.health_share = self.me.health / self.rules.kits.health.take(self.kit).astype(np.float32)
        self.reach = self.kits.reach.take(self.kit)
        self.in_sight = FAR - (FAR - self.enemies.distance[0]) * self.enemies.visible[0]
        self.threatened = ((self.enemies.threat.max(axis=0) > 0) & self.able).nonzero()[0]

    def _group(self, group: str, features: Array) -> SimpleNamespace:
        """The `features` are all that a scenario of the built-in shape has. Another has more fields, or other slots."""
        if not appendix_of(self.rules).size and self.rules.target_slots == TARGET_SLOTS:
            return SimpleNamespace(**{name: features[place] for name, place in GROUP_PLACES[group].items()})
        fields = getattr(self.state, group)
        return SimpleNamespace(**{name: self.flat(getattr(fields, name)).copy() for name in dir(fields)})

    def flat(self, values: Array) -> Array:
        """Put an array of `state` in the agents' order.

        Args:
            values: `(worlds, sessions)` or `(worlds, sessions, slots)`.

        Returns:
            `(agents,)` or `(slots, agents)`.
        """
        return values.T.reshape(*values.T.shape[:-2], self.agents)

    def each(self, values: Array) -> Array:
        """Give each agent its world's entry of `values`, which is `(worlds,)`. Returns `(agents,)`."""
        spread = np.empty((self.sessions, self.worlds), values.dtype)
        spread[:] = values
        return spread.ravel()

    def follow(self, orders: Order[Array], goal: Array, length: Array) -> None:
        """Set the attributes that describe each agent's objective. The policy calls this before any Action scores.

        Args:
            orders: Each agent's objective.
            goal: `(agents,)`: the cell at which each journey ends. It is updated in place.
            length: `(agents,)`: the most steps that each agent has been from that cell. It is updated in place.
        """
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
        """`(game actions, agents)` bool: which actions are legal, as in `senses.masks[POTION]`."""
        return self.flat(self.state.masks)

    def skill_slot(self, skill: str | int) -> Array:
        """Find a skill in each agent's kit.

        Args:
            skill: The skill's name, or its slot. A name that no kit of the scenario has is an error.

        Returns:
            `(agents,)`: its slot, or -1 where the kit lacks it.
        """
        kits = self.rules.skill_names
        if not isinstance(skill, str):
            slot = whole_number("a skill's slot", skill, 0, self.rules.skill_slots - 1)
            return np.take([slot if slot < len(names) else -1 for names in kits], self.kit)
        if not any(skill in names for names in kits):
            raise unknown("skill", skill, sorted({name for names in kits for name in names}))
        return np.take([names.index(skill) if skill in names else -1 for names in kits], self.kit)

    def targets(self, skill: str | int) -> Array:
        """Tell at whom each agent can cast a skill now.

        Args:
            skill: The skill's name, or its slot.

        Returns:
            `(target slots, agents)` bool. For a skill aimed at enemies, the rows are the slots of `enemies`. For any
            other, row 0 is the caster and the slots of `allies` follow.
        """
        slot, targets = self.skill_slot(skill), self.rules.target_slots
        casts = CAST + slot * targets + np.arange(targets)[:, None]
        return np.take_along_axis(self.masks, casts, axis=0) & (slot >= 0)

    def can_cast(self, skill: str | int) -> Array:
        """Tell which agents can cast a skill now.

        Args:
            skill: The skill's name, or its slot.

        Returns:
            `(agents,)` bool: whether the skill is in the agent's kit and ready, with a target in reach.
        """
        return np.any(self.targets(skill), axis=0)

    @cached_property
    def dice(self) -> Array:
        """`(agents,)` int32: 24 random bits, fixed by the policy's seed, the game, the tick and the session.

        Use them in place of a random generator, so that a game plays the same in any batch.
        """
        return (self.flat(self.state.random(self.seed)) * np.float32(1 << 24)).astype(np.int32)

    def sway(self, rows: Array, whim: float, draw: Array | int = 0) -> Array:
        """Draw a random factor near 1, to make a score less predictable.

        Args:
            rows: The indices of the agents.
            whim: How far from 1 the factor can be.
            draw: Which of six independent draws of this tick to use, from 0 to 5.

        Returns:
            `(len(rows),)` floats from `1 - whim` to `1 + whim`.
        """
        eighths = (self.dice.take(rows) >> 6 + 3 * draw & 7).astype(np.float32)
        return 1 + (eighths - np.float32(3.5)) * np.float32(whim / 3.5)

    def recall(self, field: str, unit: Array, rows: Array) -> Array:
        """Look units up in the roster of each agent's own world.

        Args:
            field: The name of a field of `roster`, other than `cooldown` and `ready`.
            unit: `(..., len(rows))`: rows of the roster, such as `senses.enemies.unit[:, rows]`. The result for an
                empty slot has no meaning.
            rows: The indices of the agents.

        Returns:
            The field's values, in the shape of `unit`.
        """
        return getattr(self.roster, field).take(unit.astype(np.intp) * self.worlds + self.world.take(rows))

    def members(self, age: int = 0) -> Array:
        """Tell which of the team's units are known to be alive.

        Args:
            age: Under private sight, only units that were seen within this many ticks count.

        Returns:
            `(team_size, worlds)` bool.
        """
        alive = self.roster.alive[self.own] > 0
        if not self.state.private:
            return alive
        return alive & (self.roster.seen[self.own] >= np.maximum(self.state.tick - age, 0))

    def enemy_kit(self, rows: Array) -> Array:
        """Return `(target slots, len(rows))`: the number of the kit in each filled enemy slot of the agents `rows`."""
        return self.recall("kit", self.enemies.unit.take(rows, axis=1), rows)

    def nearest_enemy(self, age: int) -> Array:
        """Return `(agents,)`: the distance in cells to the nearest enemy that was seen within `age` ticks, or 90."""
        recent = (self.enemies.known > 0) & (self.enemies.age <= age)
        return FAR - ((FAR - self.enemies.distance) * recent).max(axis=0)

    def heard(self, ticks: int) -> Array:
        """Return `(agents,)` bool: whether an unseen enemy was heard within the last `ticks` ticks, at most 8."""
        return self.noise.fresh > max(NOISE_MEMORY - ticks, 0)

    def zone_ahead(self, ticks: int) -> Array:
        """Return `(agents,)`: the radius that the safe zone will have in `ticks` ticks."""
        return self.rules.packed.zone.take(self.tick + ticks, mode="clip")

    @cached_property
    def odds(self) -> Array:
        """`(agents,)`: the share of the health around each agent that is on its side, from 0 to 1.

        It counts the agent, its allies within 6 cells, and the enemies within 8 cells that were seen within 4 ticks.
        """
        allies, enemies = self.allies, self.enemies
        ours = self.me.health + (allies.health * (allies.distance <= 6)).sum(axis=0, dtype=np.int16)
        theirs = (enemies.health * ((enemies.distance <= 8) & (enemies.age <= 4))).sum(axis=0, dtype=np.int16)
        return ours / np.maximum(ours + theirs, 1).astype(np.float32)

    def skill_of(self, unit: Array, rows: Array) -> Array:
        """Tell which skill some units are winding up.

        Args:
            unit: `(..., len(rows))`: rows of the roster.
            rows: The indices of the agents.

        Returns:
            Flat indices in the shape of `unit`, as for `senses.rules.skills.damage.take(...)`. A unit that winds up
            nothing gives its first skill.
        """
        slot = np.maximum(self.recall("skill", unit, rows), 0)
        return self.recall("kit", unit, rows) * self.rules.skill_slots + slot

    def door_ahead(self, rows: Array | slice, heading: Array) -> Array:
        """Tell whether a step would meet a closed door, which `INTERACT` then opens.

        Args:
            rows: The indices of the agents, or a slice.
            heading: `(len(rows),)`: the direction of each one's step.

        Returns:
            `(len(rows),)` bool.
        """
        return door_ahead(self.rules, self.place[rows], heading, self.closed[rows])

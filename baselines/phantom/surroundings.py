"""What lies around each phantom this tick, as its Actions ask about it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fogline.baselines.common.aims import Aims
from fogline.baselines.common.components import Component, column
from fogline.baselines.common.kits import kit_tables
from fogline.baselines.common.navigation import door_ahead, swerve
from fogline.baselines.phantom.glance import glance
from fogline.baselines.phantom.state import NO_LOCATION, NO_STATE, location_code, location_parts
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, RUN
from fogline.envs.arena import TeamWorldState
from fogline.envs.support import rng
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import bearing
from fogline.envs.support.limits import MAX_TARGETS
from fogline.envs.tables.boards import NO_PATH

UNAVAILABLE = -1  # in place of a game action
_WORST = np.int32(1 << 26)
_TRAIL = 6  # ticks for which an enemy out of sight is still worth following


def either(which: Array, chosen: Any, otherwise: Any) -> Array:
    """`np.where` for whole numbers. It has no branch to mispredict, which makes it several times quicker."""
    return otherwise + (chosen - otherwise) * which


def flat(values: Array) -> Array:
    """(n,) from (sessions, worlds)."""
    return values.T.ravel()


@lru_cache(maxsize=8)
def _cells(side: int) -> Array:
    """The cell of each Location code up to NO_LOCATION, or -1 if it is off a map of that side."""
    codes = np.arange(NO_LOCATION + 1, dtype=np.int32)
    x, y, _ = location_parts(codes)
    return np.where((np.maximum(x, y) < side) & (codes < NO_LOCATION), y * side + x, -1).astype(np.int32)


class Surroundings:
    """What a phantom's Action sees: the team's state and look-ups, with one entry for each of `n` phantoms.

    The policy makes it. Phantom `world * sessions + session` is one session in one world. Every array is `(n,)` unless
    another shape is given. A cell is the number `y * rules.side + x` in the team's frame, and a direction runs from 0
    (north) clockwise to 7.

    Args:
        state: The team's state. Under private sight it shows one session.
        seed: The policy's seed, for `draw`.

    Attributes:
        state: The [`TeamWorldState`][fogline.envs.TeamWorldState]. `each` rearranges any array of it that is not here,
            as in `around.each(around.state.me.mana)`.
        rules: The scenario as tables, which is `state.rules`.
        count: `n`, as an int.
        everyone: The indices from 0 to below `n`.
        cell: The cell that it stands on.
        facing: The direction that it faces.
        location: Its cell and facing, packed into one number, as `cell_at` takes them.
        kit: The number of its kit, an index into `rules.kit_names`.
        board: The number of its map as the team has it, for `rules.path(board, cell, goal)`.
        wounds: The health that it lacks.
        hurt: Whether it took damage in the last tick.
        ally_hurt: Whether an ally in its slots did.
        able: Whether it is alive, and neither stunned nor winding up.
        may_step: Whether it is not in the middle of a slow step.
        last_action: The game action that it executed in the last tick.
        legal: An int64 with a bit for each of the first 64 game actions, set if it is legal.
        free_steps: A bit for each direction in which it can step now.
        aims: An int64 with a bit for each legal game action from `CAST` on.
        enemy_in_sight: Whether it sees an enemy.
        can_attack: Whether a damaging skill is ready, with an enemy in its range.
        has_goal: Whether the mode gives it a goal to go to.
        at_work: Whether it stands where there is work to do.
        goal: The goal that it goes for, where it has one. Its `cell`, `radius` and `is_work` are `(sessions, worlds)`,
            so `around.goal.cell.T.ravel()` is `(n,)`.
        seen: A dict of the state's features that the stock Actions read, by names such as `"me.health"`,
            `"enemies.distance"` and `"door.closed"`. Each is `(n,)`, for the group's first slot. Only
            `"enemies.health"`, `"enemies.windup"`, `"allies.wounds"` and `"allies.hurt"` are `(slots, n)`.
    """

    def __init__(self, state: TeamWorldState, seed: int) -> None:
        self.state, self.rules, self._seed = state, state.rules, seed
        self.count = state.shape[0] * state.shape[1]
        self.seen = seen = glance(state)
        self.cell, self.facing, self.kit = seen["me.cell"], seen["me.facing"], seen["me.kit"]
        self.board, self.legal = self.each(state.board), self.each(state.legal).view(np.int64)
        self.location = location_code(seen["me.x"], seen["me.y"], self.facing)
        self.able = self.allows(FACE)  # alive, and neither stunned nor winding up
        self.free_steps = (self.legal >> RUN).astype(np.int16) & 255  # a bit for each direction that the mask allows
        self.may_step = seen["me.lag"] == 0  # not in the middle of a slow step
        self.last_action = self.each(state.last_actions)  # the game action executed last tick
        self.enemy_in_sight = seen["enemies.visible"] > 0
        self.aims = self.each(state.casts).view(np.int64)  # a bit for each cast that the mask allows
        self.can_attack = self.aims & kit_tables(self.rules).blows.take(self.kit) != 0  # ready, and in reach
        self.goal = Aims(state, self.cell.reshape(state.shape).T)
        self.has_goal, self.at_work = flat(self.goal.found), flat(self.goal.at_work)
        self.hurt, self.ally_hurt = seen["me.hurt"] > 0, (seen["allies.hurt"] > 0).any(axis=0)  # in the last tick
        self.wounds = self.rules.kits.health.take(self.kit) - seen["me.health"]
        self.everyone = np.arange(self.count)
        moment = state.key.astype(np.uint64) << np.uint64(12) | state.tick.astype(np.uint64)
        self._stream = self.each(rng.draws(moment, 0, seed % 2**64))
        self._slot = np.tile(state.slots.astype(np.uint64), state.shape[0])
        self._hand = (self.draw(0) < 0.5).astype(np.int16)  # which way it swerves
        self._closed = self.each(state.closed)
        self._home = self.rules.place(self.board, self.cell)

    def each(self, array: Array) -> Array:
        """Return an `array` of the state, which is `(worlds,)` or `(worlds, sessions)`, as `(n,)`."""
        return np.repeat(array, self.state.shape[1]) if array.ndim == 1 else array.ravel()

    def allows(self, action: int) -> Array:
        """Return `(n,)` bool: whether one game `action`, such as `POTION`, is legal. For casts, see `casts`."""
        return self.legal & (1 << action) != 0

    def draw(self, purpose: int, rows: Array | slice = slice(None)) -> Array:
        """Draw random numbers that are fixed by the seed, the game, the tick and the session, whatever the batch.

        Args:
            purpose: A number that sets this draw apart from the others of the tick. The phantom itself uses 0 to 7.
            rows: The indices of the phantoms to draw for. By default it is all of them.

        Returns:
            A float from 0 to below 1 for each of those phantoms.
        """
        bits = rng.draws(self._stream[rows], purpose << 8, self._slot[rows])
        return (bits >> np.uint64(40)).astype(np.int32).astype(np.float32) * np.float32(2**-24)

    def way(self, cell: Array) -> Array:
        """Return `(n,)`: the steps from each phantom to its entry of `cell`, or 4,095 where there is no path."""
        return self.rules.path(self.board, self.cell, cell)[0]

    def step(self, cell: Array, gait: int = RUN) -> Array:
        """Take the next step of the shortest path to a cell, opening doors and stepping round other units.

        Args:
            cell: `(n,)`: where each phantom is going.
            gait: `RUN` or `SNEAK`, of `fogline.envs.actions`.

        Returns:
            `(n,)` game actions. A phantom that has arrived idles.
        """
        way, heading = self.rules.path(self.board, self.cell, cell)
        action = swerve(self._hand, heading, self.free_steps).astype(np.int16)
        action *= (way > 1) | (action == RUN + heading)  # Nothing is gained by circling a cell that is taken.
        action += (action != IDLE) * np.int16(gait - RUN)
        shut = door_ahead(self.rules, self._home, heading, self._closed)
        return either(shut & (way > 0), np.int16(INTERACT), action)

    def cell_at(self, location: Array, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """Find the cells of packed Locations.

        Args:
            location: A packed Location for each of the phantoms `rows`.
            rows: The indices of the phantoms. By default it is all of them.

        Returns:
            The cells, and the steps from each phantom to its cell. A Location off the map is 4,095 steps away.
        """
        cells = _cells(self.rules.side).take(location, mode="clip")
        on_map = cells >= 0
        cell = cells * on_map
        return cell, either(on_map, self.rules.path(self.board[rows], self.cell[rows], cell)[0], np.int16(NO_PATH))

    def safe(self, cell: Array, rows: Array | slice = slice(None)) -> Array:
        """Tell whether cells lie within the closing zone. Without a zone, all do.

        Args:
            cell: A cell for each of the phantoms `rows`.
            rows: The indices of the phantoms. By default it is all of them.

        Returns:
            Bools in the shape of `cell`.
        """
        if not self.rules.game.zone_damage:
            return np.ones(np.shape(cell), bool)
        return self.rules.cells.ring.take(self.rules.place(self.board[rows], cell)) <= self._zone[rows]

    @cached_property
    def in_fight(self) -> Array:
        """`(n,)` bool: whether an enemy is in sight, or the phantom or an ally has just been hurt.

        Under full vision, the enemy must be within the scenario's `sight.radius`.
        """
        enemy = self.enemy_in_sight
        if self.state.full_vision:
            enemy = enemy & (self.seen["enemies.distance"] <= self.rules.scenario.sight.radius)
        return enemy | self.hurt | self.ally_hurt

    @cached_property
    def quarry(self) -> tuple[Array, Array]:
        """Two `(n,)` arrays: the cell of each phantom's quarry, and whether the phantom is near enough to it.

        The quarry is the nearest known enemy, unless the phantom's goal is nearer or it carries something. With neither
        an enemy nor a goal, it is the next place of a search. Near enough is within the goal's radius, or within the
        range of the kit's cheapest attack.
        """
        seen, rules = self.seen, self.rules
        age, to_enemy = seen["enemies.age"], seen["nearest.path"]
        goal, radius = self._objective()
        way, has_goal = self.way(goal), self.has_goal
        chase = self.enemy_in_sight | ((age > 0) & (age < _TRAIL) & (to_enemy > 1))
        on_the_way = (to_enemy <= np.maximum(way, 2 * radius)) & (seen["me.carrying"] == 0)
        chase &= (has_goal & on_the_way) | (~has_goal & self.safe(self.cell))
        enemy = self.cell + rules.cell(seen["enemies.dx"], seen["enemies.dy"])
        # The reach of a kit's cheapest attack is the distance at which it can keep fighting.
        kits = kit_tables(rules)
        cheapest = np.where(kits.harm > 0, kits.cost, np.iinfo(np.int16).max).argmin(axis=0)
        reach = np.where(kits.hostile, kits.strike_range, kits.range)[cheapest, np.arange(len(cheapest))].take(self.kit)
        engaged = (seen["enemies.clear"] > 0) & (seen["enemies.distance"] <= reach)
        return either(chase, enemy, goal), (chase & engaged) | (~chase & ((way <= radius) | (way >= NO_PATH)))

    @cached_property
    def to_quarry(self) -> Array:
        """`(n,)`: the steps to the quarry."""
        return self.way(self.quarry[0])

    @cached_property
    def alarm(self) -> Array:
        """`(n,)`: the direction to look in: of an enemy in sight, a noise, or a remembered enemy. Else its facing."""
        seen = self.seen
        heard = (seen["noise.fresh"] > 0) & ~self.enemy_in_sight
        dx, dy = either(heard, seen["noise.x"], seen["enemies.dx"]), either(heard, seen["noise.y"], seen["enemies.dy"])
        return either(dx | dy != 0, bearing(dx, dy), self.facing)

    @cached_property
    def casts(self) -> tuple[Array, Array]:
        """Two `(skill slots + 1, n)` arrays: each skill's cast at its best target, and whether it would do any good.

        A cast is a game action, or -1 where the skill can't be cast now. The last row stands for a skill that the kit
        lacks.
        """
        seen, kits, rules = self.seen, kit_tables(self.rules), self.rules
        health, windup, slots = seen["enemies.health"], seen["enemies.windup"], np.arange(rules.target_slots)[:, None]
        wounds = np.vstack([self.wounds, seen["allies.wounds"]])
        threatened = self.enemy_in_sight & (seen["enemies.distance"] <= kits.range.max())
        actions = np.full((rules.skill_slots + 1, self.count), UNAVAILABLE, np.int16)
        useful = np.zeros(actions.shape, bool)
        for skill in range(rules.skill_slots):
            aims = self.aims >> skill * rules.target_slots & (1 << rules.target_slots) - 1
            rows = np.flatnonzero(aims != 0)
            kit = self.kit.take(rows).astype(np.intp)
            at_enemy, heal, breaks = (table[skill].take(kit) for table in (kits.at_enemy, kits.heal, kits.breaks))
            # The lowest rank is best: a wind-up that the skill breaks, then the weakest enemy or most wounded ally.
            rank = either(at_enemy, health.take(rows, 1), -wounds.take(rows, 1)).astype(np.int32)
            rank -= ((windup.take(rows, 1) > 0) & breaks & at_enemy) * np.int32(1 << 16)
            best = (rank * MAX_TARGETS + slots + (~aims.take(rows) >> slots & 1) * _WORST).min(axis=0)
            actions[skill][rows] = CAST + skill * rules.target_slots + (best & MAX_TARGETS - 1)
            mends = -(best // MAX_TARGETS) * 2 >= heal
            useful[skill][rows] = at_enemy | ((heal > 0) & mends) | ((heal <= 0) & threatened.take(rows))
            if (around_caster := kits.hostile[skill] & ~kits.at_enemy[skill]).any():
                too_far = seen["enemies.distance"] > kits.strike_range[skill].take(self.kit)
                useful[skill] &= ~(around_caster.take(self.kit) & too_far)
        return actions, useful

    @cached_property
    def cooling(self) -> Array:
        """`(skill slots + 1, n)` bool: whether each skill is cooling down. The last row is False."""
        cooldowns = self.state.roster.cooldown[:, self.state.units].reshape(self.count, -1)
        return np.pad(cooldowns.T > 0, ((0, 1), (0, 0)))

    @cached_property
    def _zone(self) -> Array:
        return self.each(self.state.zone)

    def _objective(self) -> tuple[Array, Array]:
        """Its cell and its radius."""
        if not self.has_goal.any():
            return self._search()
        cell, radius = flat(self.goal.cell), flat(self.goal.radius)
        if self.has_goal.all():
            return cell, radius
        search, near = self._search()
        return either(self.has_goal, cell, search), either(self.has_goal, radius, near)

    def _search(self) -> tuple[Array, Array]:
        """With no goal the team searches together: the centre, the rival's home, then by turns anywhere and there."""
        state, rules, safe = self.state, self.rules, self.safe(self.cell)
        turn = state.tick // rules.side
        anywhere = (rng.draws(state.key, self._seed % 2**32 << 16, turn) % rules.num_cells).astype(np.int16)
        search = self.each(np.where(turn % 2 == 1, rules.frames.rival_home[state.map, state.team], anywhere))
        searching = self.each(turn > 0) & (self.way(search) < NO_PATH) & self.safe(search) & safe
        return np.where(searching, search, rules.boards.centre.take(self.board)), safe.astype(np.int16)


class Mind(Component):
    """What each phantom remembers."""

    state = column(np.int32, NO_STATE)  # the State in hand, and
    source = column(np.int8)  # what chose it,
    attempts = column()  # the ticks spent on its Action,
    done = column(bool)  # whether that has been performed,
    nearest = column(initial=NO_PATH)  # how near its Location has been,
    stalled = column()  # and the ticks since the last progress
    first = column(np.int32, NO_STATE)  # the last two States completed
    second = column(np.int32, NO_STATE)
    waited = column()  # ticks with nothing to do
    astray = column(bool)  # in the present fight it has had to give up one of its player's States
    diverged = column(bool)  # a fight of this game has not gone as its player's did, so no later one will
    parted = column(bool)  # in this life its allies have gone another way than its player's did
    player = column(np.int64, -1)  # whom it follows, and
    game = column(np.int64)  # in which of that player's games,
    cursor = column(np.int64)  # the place of the queue's next State,
    index = column(np.int64)  # and that of the State in hand


@dataclass
class Task:
    """The State that each phantom is working on. Every attribute is an `(n,)` array.

    Attributes:
        action: The number of its Action among those that the phantom knows.
        placed: Whether it has a Location. If not, `cell`, `facing` and `way` have no meaning. A State from the oracle,
            the manner or the `random` fall-back has none.
        cell: The Location's cell.
        facing: The Location's facing.
        way: The steps to that cell.
        miming: Whether it came from the player's queue.
        exact: Whether it is mimed, and the phantom has time to take the Location's facing too.
        attempts: The ticks that the phantom has spent on the Action itself, without the walk to the Location.
        done: Whether the Action has been performed, and is only looping.
        journey: Whether it has a Location, and its Action `travels` there by itself.
    """

    action: Array
    placed: Array
    cell: Array
    facing: Array
    way: Array
    miming: Array
    exact: Array
    attempts: Array
    done: Array
    journey: Array

"""A phantom's Actions: intents that say where they are available, and resolve into the game's actions."""

from abc import ABC, abstractmethod

import numpy as np

from fogline.baselines.common.navigation import stride
from fogline.baselines.phantom.oracle_file import clean_key
from fogline.baselines.phantom.state import skill_keys
from fogline.baselines.phantom.surroundings import UNAVAILABLE, Surroundings, Task, either, flat
from fogline.envs.actions import FACE, IDLE, INTERACT, POTION, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.tables.boards import NO_PATH
from fogline.envs.tables.rules import Rules


class Action(ABC):
    """What a phantom can do: an intent that says where it is available, and resolves into game actions.

    These are the stock Actions. The **quarry** is the nearest known enemy, or else the current objective.

    | key | does | is available to improvise |
    |---|---|---|
    | `run`, `sneak` | steps to the Location, or else to the quarry | with no attack ready, and somewhere to go |
    | `face` | turns as the player did, or else to an enemy or a noise | with no attack ready, and something to see |
    | `interact` | opens a door, or works at a goal | with no attack ready, and one within 2 steps |
    | `potion` | drinks | when at least half of the potion would heal |
    | `cast:NAME` | casts that skill | when it is ready, with a target in reach that it would affect |
    | `idle` | nothing | inside the zone, with no attack ready and no work at hand |

    Outside the zone, `run` and `sneak` are available even with an attack ready. All but `potion` loop, and `interact`
    does so only at work. A cast goes to a wind-up that it breaks, and else to the weakest enemy or the most wounded
    ally. Where the kits have more than 64 differently named skills, as generated ones do, the keys of casts tell the
    slot instead: `cast:0` to `cast:7`.

    For an Action of your own, set `key`, define `available` and `resolve`, and give an instance to
    `Phantom(actions=...)`. Each method answers for all `n` phantoms of the batch at once, with an `(n,)` NumPy array. A
    phantom takes your Action when its oracle or its histories name the key, or by the `random` fall-back.

    ```python
    from fogline.baselines.phantom import Action, Phantom, make_oracle


    class GoHome(Action):
        key = "go home"

        def available(self, around):
            return around.wounds > 50

        def resolve(self, around, task):
            home = around.state.objectives.cell[..., 2]  # in `elimination` and `raid`
            return around.step(around.each(home))

        def finished(self, around, task):
            return task.attempts >= 6


    oracle = make_oracle().oracle
    oracle.record("run", "idle", "go home", weight=10**6)
    homesick = Phantom(oracle=oracle, actions=[GoHome()])
    ```

    Attributes:
        key: The text that stands for it in histories and oracles. Letter case doesn't matter.
        looping: Whether a mimed Action goes on once it is performed, until the player's State changes or the source
            ends. By default False.
        travels: Whether it leads to the State's Location by itself. By default False: the phantom walks there first.
        turns: Whether it sets the facing by itself. By default False: a phantom that mimes turns as its player did
            first.
        urgent: Whether a phantom [in a hurry][fogline.baselines.phantom.danger] improvises nothing `leisurely` while
            this Action is available. By default False. `run` and `potion` are urgent.
        leisurely: Whether it gives way to an `urgent` Action in a hurry. By default False. `idle`, `face` and `sneak`
            are leisurely.
        radius: A remembered State with this Action is available if its Location is within this many steps. By default
            1.
        longest: After this many ticks it counts as performed, whatever `finished` says, unless it is travelling to a
            Location. By default 40.
    """

    key: str
    looping = False
    travels = False
    turns = False
    urgent = False
    leisurely = False
    radius = 1
    longest = 40

    @abstractmethod
    def available(self, around: Surroundings) -> Array:
        """Tell which phantoms could improvise this Action now.

        A phantom that is improvising it stops as soon as it is no longer available.

        Args:
            around: The phantoms' [`Surroundings`][fogline.baselines.phantom.Surroundings].

        Returns:
            `(n,)` bool.
        """

    @abstractmethod
    def resolve(self, around: Surroundings, task: Task) -> Array:
        """Choose this tick's game actions. Only the entries of the phantoms that are performing this Action are used.

        Args:
            around: The phantoms' Surroundings.
            task: The State that each is working on, as a [`Task`][fogline.baselines.phantom.Task].

        Returns:
            `(n,)` game actions, with -1 where it can't be performed now. A phantom idles in place of -1 or a masked
            action, and that tick counts against its patience.
        """

    def available_placed(self, around: Surroundings) -> Array:
        """As `available`, for a remembered State, which brings its own Location. By default it is `available`.

        Args:
            around: The phantoms' Surroundings.

        Returns:
            `(n,)` bool.
        """
        return self.available(around)

    def finished(self, around: Surroundings, task: Task) -> Array:
        """Tell which phantoms have performed this Action. By default one tick of it is enough.

        Args:
            around: The phantoms' Surroundings.
            task: The State that each is working on.

        Returns:
            `(n,)` bool.
        """
        return task.attempts > 0

    def imminent(self, around: Surroundings, task: Task) -> Array:
        """Tell which phantoms should wait for a mimed Action that is impossible now, and not pass it over.

        By default none should. A stock cast waits for its cooldown.

        Args:
            around: The phantoms' Surroundings.
            task: The State that each is working on.

        Returns:
            `(n,)` bool.
        """
        return np.zeros(around.count, bool)


class Idle(Action):
    """Available unless there is a blow to strike or the zone burns."""

    key, radius = "idle", 0
    looping = leisurely = True

    def available(self, around: Surroundings) -> Array:
        return ~around.can_attack & ~around.at_work & around.safe(around.cell)

    def resolve(self, around: Surroundings, task: Task) -> Array:
        return np.full(around.count, IDLE)


class _Move(Action):
    """Leads to the State's Location or, with none, toward the nearest known enemy or current objective."""

    looping = travels = True
    radius = NO_PATH - 1

    def available(self, around: Surroundings) -> Array:
        return self.available_placed(around) & ~around.quarry[1]

    def available_placed(self, around: Surroundings) -> Array:
        holding = around.quarry[1] & ~around.enemy_in_sight
        return ~(around.can_attack | holding) | ~around.safe(around.cell)

    def finished(self, around: Surroundings, task: Task) -> Array:
        return task.placed & (task.way == 0) & ((around.facing == task.facing) | ~task.exact)


class Run(_Move):
    key, longest, urgent = "run", 12, True

    def resolve(self, around: Surroundings, task: Task) -> Array:
        goal = self._approach(around, task) if task.miming.any() else task.cell
        action = around.step(either(task.placed, goal, around.quarry[0]))
        return either(task.placed & (task.way == 0) & (around.facing != task.facing), FACE + task.facing, action)

    @staticmethod
    def _approach(around: Surroundings, task: Task) -> Array:
        """Coming in from behind the Location leaves the phantom with the player's facing, and saves it a turn."""
        rules = around.rules
        exits = rules.cells.exits.take(rules.place(around.board, task.cell))
        behind = task.cell - stride(rules, task.facing) * (exits >> (task.facing ^ 4) & 1)
        way = around.way(behind)
        return either(task.miming & (way > 0) & (way < task.way), behind, task.cell)


class Sneak(_Move):
    key, longest, leisurely = "sneak", 6, True

    def resolve(self, around: Surroundings, task: Task) -> Array:
        action = around.step(either(task.placed, task.cell, around.quarry[0]), SNEAK)
        turning = task.placed & (task.exact | ~task.miming) & (around.facing != task.facing)
        return either(turning, FACE + task.facing, action)


class Face(Action):
    """Turns to the Location's facing or, with none, to the nearest known enemy or a noise."""

    key, radius = "face", 0
    looping = turns = leisurely = True

    def available(self, around: Surroundings) -> Array:
        on_guard = around.enemy_in_sight & around.quarry[1]
        return self.available_placed(around) & (on_guard | (around.alarm != around.facing))

    def available_placed(self, around: Surroundings) -> Array:
        return ~around.can_attack & ~around.at_work

    def resolve(self, around: Surroundings, task: Task) -> Array:
        return FACE + either(task.placed, task.facing, around.alarm)


class Interact(Action):
    """Works at a goal, or opens a door, going there if it is within the radius."""

    key, looping, radius = "interact", True, 2

    def available(self, around: Surroundings) -> Array:
        return self._target(around)[1] & ~around.can_attack

    def resolve(self, around: Surroundings, task: Task) -> Array:
        cell, found = self._target(around)
        on_the_spot = either(around.allows(INTERACT), np.int16(INTERACT), np.int16(UNAVAILABLE))
        action = either(task.miming & task.placed, on_the_spot, either(found, around.step(cell), UNAVAILABLE))
        # Work goes on while it loops, but a door is not swung to and fro.
        return either(around.at_work, INTERACT, either(task.done, IDLE, action))

    def finished(self, around: Surroundings, task: Task) -> Array:
        return (task.attempts > 0) & (around.last_action == INTERACT) & (task.miming | ~around.at_work)

    def _target(self, around: Surroundings) -> tuple[Array, Array]:
        rules, aims = around.rules, around.goal
        cell = around.cell + rules.cell(around.seen["door.dx"], around.seen["door.dy"])
        found = (around.seen["door.closed"] > 0) & (around.way(cell) <= self.radius)
        if aims.has_work:
            goal, radius, is_work = map(flat, (aims.cell, aims.radius, aims.is_work))
            site = is_work & (around.way(goal) <= radius + self.radius)
            cell, found = np.where(site, goal, cell), found | site
        return cell, found


class Potion(Action):
    """Available when at least half of a potion would heal."""

    key, urgent = "potion", True

    def available(self, around: Surroundings) -> Array:
        return around.allows(POTION) & (around.wounds >= around.rules.game.potion // 2)

    def resolve(self, around: Surroundings, task: Task) -> Array:
        return either(around.allows(POTION), np.int16(POTION), np.int16(UNAVAILABLE))


class Cast(Action):
    """Needs the skill in the kit and ready, and picks the best target within reach."""

    looping = turns = True
    radius = 0

    def __init__(self, skill: str, rules: Rules) -> None:
        key = f"cast:{skill}"
        self.key = clean_key(key)
        # (kits,): the slot in which each has the skill, or the one after the last
        self._slots = np.array([keys.index(key) if key in keys else rules.skill_slots for keys in skill_keys(rules)])

    def available(self, around: Surroundings) -> Array:
        return self._of(around, around.casts[1])

    def resolve(self, around: Surroundings, task: Task) -> Array:
        return self._of(around, around.casts[0])

    def imminent(self, around: Surroundings, task: Task) -> Array:
        return self._of(around, around.cooling)

    def _of(self, around: Surroundings, by_slot: Array) -> Array:
        """Each phantom's entry under the slot in which its kit has the skill."""
        return by_slot.take((self._slots * around.count).take(around.kit) + around.everyone)


class Repertoire:
    """The Actions that phantoms know in one scenario, idle first, with their traits as arrays."""

    def __init__(self, rules: Rules, own: tuple[Action, ...]) -> None:
        skills = sorted({key.removeprefix("cast:") for kit in skill_keys(rules) for key in kit})
        stock = [Idle(), Run(), Sneak(), Face(), Interact(), Potion(), *(Cast(skill, rules) for skill in skills)]
        by_key = {clean_key(action.key): action for action in (*stock, *own)}
        self.keys, self.actions = list(by_key), list(by_key.values())
        self._places = np.arange(len(self.keys)).astype(np.uint8)
        self.looping, self.travels, self.turns, self.urgent, self.leisurely, self.radius, self.longest = (
            np.array([getattr(action, trait) for action in self.actions])
            for trait in ("looping", "travels", "turns", "urgent", "leisurely", "radius", "longest")
        )

    def availability(self, around: Surroundings) -> Array:
        """What it offers, (2, actions, n) bool: the Actions that are available without a Location, and with one."""
        tables = np.empty((2, len(self.actions), around.count), bool)
        for place, action in enumerate(self.actions):
            tables[:, place] = action.available(around)
            if type(action).available_placed is not Action.available_placed:
                tables[1, place] = action.available_placed(around)
        return tables

    def hurry(self, offers: Array, whom: Array) -> None:
        """Where the mask `whom` is offered an urgent Action, withdraw the leisurely ones and the remembered moves."""
        unhurried = ~(whom & offers[0, self.urgent].any(axis=0))
        offers[:, self.leisurely] &= unhurried
        offers[1, self.travels] &= unhurried

    def dawdle(self, offers: Array, whom: Array) -> None:
        """Offer the mask `whom` the leisurely Actions and the moves, even with an attack ready, and nothing else."""
        offers[:, :, whom] = (self.leisurely | self.travels)[:, None]

    def ask(self, method: str, around: Surroundings, task: Task, whom: Array, otherwise: Array) -> Array:
        """For the agents of the mask `whom`, the answer of each one's own Action. It is written into `otherwise`."""
        rows = np.flatnonzero(whom)
        actions = task.action.take(rows).astype(np.uint8)
        order = actions.argsort(kind="stable")
        rows, starts = rows.take(order), np.searchsorted(actions.take(order), self._places).tolist()
        for action, start, end in zip(self.actions, starts, [*starts[1:], len(rows)], strict=True):
            if start < end:
                otherwise[rows[start:end]] = getattr(action, method)(around, task)[rows[start:end]]
        return otherwise

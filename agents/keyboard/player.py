"""The keyboard player: turns key presses and clicks into one character's actions."""

from typing import Any

import numpy as np

from fogline.baselines.common.navigation import at_work, door_ahead
from fogline.envs.actions import CAST, FACE, IDLE, INTERACT, POTION, RUN, SNEAK
from fogline.envs.arena import TeamWorldState
from fogline.envs.render.pen import load_pygame
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.geometry import NOWHERE, bearing
from fogline.envs.support.limits import MAX_SKILLS
from fogline.envs.viewer.labels import aims_of, target_slots

_STEPS = {"w": (0, -1), "up": (0, -1), "d": (1, 0), "right": (1, 0)}
_STEPS |= {"s": (0, 1), "down": (0, 1), "a": (-1, 0), "left": (-1, 0)}
_ORDERS = {"q": ("turn", -1), "e": ("turn", 1), "f": ("interact", 0), "r": ("potion", 0), ".": ("wait", 0)}
_ORDERS |= {str(slot + 1): ("cast", slot) for slot in range(MAX_SKILLS)}
_SHIFTS = {"left shift", "right shift"}
_GRACE = 2  # ticks for which an order that came a little early waits to become possible
_NOTICE_TICKS = 6  # for which a notice stays, unless there is new input


class KeyboardPlayer:
    """A policy that turns key presses and clicks into the actions of one session in one world.

    [`play`][fogline.agents.keyboard.play] has the keys, and runs one in a window. For a window of your own, give it
    pygame's events with `handle`, and call `act` once a tick. Directions and cells are those of the map as it is drawn,
    and not of the team's frame. An order that is not possible yet waits for 2 ticks, and is then dropped.

    Attributes:
        name: `"you"`, which is what replays call the player.
        target: The roster index of the unit that skills go to while it is in reach, or None.
        destination: The cell `(x, y)` that was clicked, while the character walks there, or None.
        notice: Why the last order came to nothing, as text to show, or `""`.
    """

    name = "you"

    def __init__(self) -> None:
        self.target: int | None = None  # the unit that skills go to, when it is in reach
        self.destination: tuple[int, int] | None = None  # the cell that was clicked
        self.notice = ""  # why the last order came to nothing
        self._held: set[str] = set()
        self._tapped: set[str] = set()  # since the last tick, so that a short press is not missed
        self._order: tuple[str, Any] | None = None
        self._waited = 0
        self._notice_age = 0
        self._working = False

    @property
    def ready(self) -> bool:
        """Whether a new order is waiting, or a standing one is being carried out. A game by turns steps when it is."""
        return bool(self._order or self._tapped & _STEPS.keys() or self.destination or self._working)

    def handle(self, event: Any, state: TeamWorldState, cell: tuple[int, int] | None = None) -> None:
        """Take a pygame event. Those that are not keys, clicks or a loss of focus are ignored.

        Args:
            event: The event.
            state: The state of the player's session.
            cell: For a click, the map's cell `(x, y)` under the pointer.
        """
        pygame = load_pygame()
        if event.type == pygame.KEYDOWN:
            self.press(pygame.key.name(event.key), state)
        elif event.type == pygame.KEYUP:
            self.release(pygame.key.name(event.key))
        elif event.type == pygame.WINDOWFOCUSLOST:
            self.release()  # Their releases go to another window.
        elif (
            event.type == pygame.MOUSEBUTTONDOWN and cell and event.button in (pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT)
        ):
            self.click(cell, state, look=event.button == pygame.BUTTON_RIGHT)

    def act(self, state: TeamWorldState) -> Array:
        """Carry out the player's orders for one tick.

        Args:
            state: The state of one session in one world.

        Returns:
            `(1, 1)`: a game action, which is always legal.
        """
        if state.shape != (1, 1):
            raise InputError(f"the keyboard plays one session in one world, not {state.shape[1]} in {state.shape[0]}")
        masks = state.masks[0, 0]
        action = IDLE
        self._notice_age += 1
        if self._notice_age >= _NOTICE_TICKS:
            self.notice = ""
        if not state.me.alive[0, 0]:
            self.forget()
        elif masks[FACE]:  # Otherwise it is stunned or winding up, and its orders keep.
            ordered = self._obey(state) if self._order else None
            action = self._move(state) if ordered is None else ordered
        return np.full((1, 1), action if masks[action] else IDLE)

    def aim(self, state: TeamWorldState, skill: int) -> int | None:
        """Find the cast of a skill at the `target` if it is in reach, and else at the nearest enemy or the character.

        Args:
            state: The state of the player's session.
            skill: The skill's slot, from 0.

        Returns:
            The game action, or None if the skill can't be cast now.
        """
        slots, aims = state.rules.target_slots, aims_of(state)[int(state.units[0])]
        casts = [action for action in aims if (action - CAST) // slots == skill]
        return min(casts, key=lambda action: aims[action] != self.target, default=None)

    def release(self, key: str | None = None) -> None:
        """Let go of a `key`, as pygame names it, or with None of all keys."""
        self._held = set() if key is None else self._held - {key}

    def forget(self) -> None:
        """Drop every order."""
        self._give(None)
        self._tapped.clear()

    def refuse_impossible(self, state: TeamWorldState) -> bool:
        """Drop a waiting order that can't be carried out now, and say why in `notice`.

        Call it while the clock stands still, as the order would then wait in vain.

        Args:
            state: The state of the player's session.

        Returns:
            Whether there was such an order.
        """
        free = state.masks[0, 0, FACE]
        if self._order is None or not free or self._action_for_order(state) is not None:
            return False
        self._refuse(_why_not(state, *self._order))
        return True

    def press(self, key: str, state: TeamWorldState) -> bool:
        """Press a key, which stays held until `release`.

        Args:
            key: The key as pygame names it, such as `"w"` or `"left shift"`.
            state: The state of the player's session.

        Returns:
            Whether it gave an order.
        """
        self._held.add(key)
        self.notice = ""
        if key in _STEPS:
            self._tapped |= {key} | self._held & _SHIFTS
            self.destination, self._working = None, False
        elif key in _ORDERS:
            self._give(_ORDERS[key])
        elif key == "tab":
            enemies, allies = ([unit for unit in side[0].tolist() if unit >= 0] for side in target_slots(state))
            units = sorted(unit for unit in enemies if state.roster.seen[0, unit] == state.tick[0]) + sorted(allies)
            following = units.index(self.target) + 1 if self.target in units else 0
            self.target = units[following % len(units)] if units else None
        return key in _STEPS or key in _ORDERS

    def click(self, cell: tuple[int, int], state: TeamWorldState, look: bool = False) -> bool:
        """Pick the unit on a cell as the target or, if none is in sight there, walk to the cell.

        Args:
            cell: The map's cell `(x, y)`.
            state: The state of the player's session.
            look: True only turns the character toward the cell, as a right click does.

        Returns:
            Whether it gave an order.
        """
        self.notice = ""
        if look:
            self._give(("look", cell))
            return True
        roster, (x, y) = state.roster, _in_frame(state, cell)
        there = np.flatnonzero((roster.x == x) & (roster.y == y) & (roster.alive > 0) & (roster.seen == state.tick))
        if len(there):
            self.target = int(there[0])
            return False
        if _way_to(state, cell)[1].item() == NOWHERE:
            self._refuse("There is no way there")
            return False
        self._give(None)
        self.destination = cell
        return True

    def _give(self, order: tuple[str, Any] | None) -> None:
        self._order, self._waited, self.notice = order, 0, ""
        self.destination, self._working = None, False

    def _refuse(self, reason: str) -> None:
        self._order, self.notice, self._notice_age = None, reason, 0

    def _obey(self, state: TeamWorldState) -> int | None:
        """The waiting order's action. If it is not possible, the order waits a little, and is then dropped."""
        assert self._order is not None
        action = self._action_for_order(state)
        if action is not None:
            self._order, self._working = None, action == INTERACT and at_work(state).item()
            return action
        self._waited += 1
        if self._waited > _GRACE:
            self._refuse(_why_not(state, *self._order))
        return None

    def _action_for_order(self, state: TeamWorldState) -> int | None:
        """None if the waiting order is not possible now."""
        assert self._order is not None
        verb, argument = self._order
        me, action = state.me, None
        if verb == "cast":
            action = self.aim(state, argument)
        elif verb == "turn":
            action = FACE + (int(me.facing[0, 0]) + argument) % 8
        elif verb == "look":
            x, y = _in_frame(state, argument)
            direction = int(bearing(x - me.x, y - me.y)[0, 0])
            action = None if direction == NOWHERE else FACE + direction
        else:
            action = {"interact": INTERACT, "potion": POTION, "wait": IDLE}[verb]
        return action if action is not None and state.masks[0, 0, action] else None

    def _move(self, state: TeamWorldState) -> int:
        if state.me.lag[0, 0]:
            return IDLE
        keys, self._tapped = self._held | self._tapped, set()
        gait = SNEAK if keys & _SHIFTS else RUN
        dx, dy = np.sign(np.sum([(0, 0), *(_STEPS[key] for key in keys & _STEPS.keys())], axis=0))
        if (dx or dy or self.destination) and _holds(state, state.rules.game.rooting):
            self.notice, self._notice_age = "You can't step now", 0
        if dx or dy:
            return _walk(state, (int(bearing(dx, dy)) + int(state.rules.teams.turn[state.team])) % 8, gait)
        if self.destination is not None and _holds(state, state.rules.game.rooting):
            return IDLE  # It goes on when it is free again.
        if self.destination is not None:
            rules, here = state.rules, state.me.cell[0]
            ways, headings = _way_to(state, self.destination)
            way, heading = ways.item(), headings.item()
            if heading != NOWHERE and door_ahead(rules, rules.place(state.board, here), headings, state.closed):
                return INTERACT
            action = IDLE if heading == NOWHERE else _walk(state, heading, gait)
            if way <= 1 or not gait <= action < gait + 8:
                self.destination = None
            return action
        self._working = self._working and at_work(state).item()
        return INTERACT if self._working else IDLE


def _walk(state: TeamWorldState, direction: int, gait: int) -> int:
    """A step that way, sliding along a wall if it is diagonal; where there is no way on, a turn."""
    for turn in (0, 1, -1) if direction % 2 else (0,):
        if state.masks[0, 0, gait + (direction + turn) % 8]:
            return gait + (direction + turn) % 8
    return FACE + direction if gait == RUN and state.me.facing[0, 0] != direction else IDLE


def _in_frame(state: TeamWorldState, cell: tuple[int, int]) -> tuple[Array, Array]:
    return state.rules.to_frame(state.team, np.array(cell[0]), np.array(cell[1]))


def _way_to(state: TeamWorldState, cell: tuple[int, int]) -> tuple[Array, Array]:
    """The length and first direction of the character's shortest path to a cell of the map."""
    return state.path(state.me.cell[0], state.rules.cell(*_in_frame(state, cell)))


def _holds(state: TeamWorldState, statuses: int) -> bool:
    """Whether the character has any of these, which have a bit each."""
    return bool(state.roster.statuses[0, state.units[0]] & statuses)


def cannot_cast(state: TeamWorldState, slot: int) -> str:
    """What keeps the character from a skill that it has, whatever its target: "silenced", "cooldown", "mana" or ""."""
    rules, roster, me = state.rules, state.roster, (0, state.units[0])
    causes = {
        "silenced": _holds(state, rules.game.silencing),
        "cooldown": roster.cooldown[me][slot],
        "mana": roster.mana[me] < rules.skills.cost[roster.kit[me], slot],
    }
    return next((cause for cause, applies in causes.items() if applies), "")


def _why_not(state: TeamWorldState, verb: str, slot: int) -> str:
    if verb == "interact":
        return "No door or site here"
    if verb == "look":
        return "Pick another cell to look at"
    if verb == "potion":
        return "You are unhurt" if state.me.potions[0, 0] else "No potion left"
    skills = state.rules.skill_names[state.me.kit[0, 0]]
    if slot >= len(skills):
        return f"You have no skill {slot + 1}"
    return {
        "silenced": "You can't cast now",
        "cooldown": f"{skills[slot]} is cooling down",
        "mana": f"Too little mana for {skills[slot]}",
        "": "No target in reach",
    }[cannot_cast(state, slot)]

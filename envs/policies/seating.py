"""Which policy plays which sessions of an arena, and the gathering of their actions."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.checks import checked_actions, checked_team, checked_world_mask
from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.policies.knowers import PerKnower, player_of
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, PolicyError, described


@dataclass(frozen=True)
class Seat:
    """One policy, and the worlds and sessions that it plays. [`Seating.seat`][fogline.envs.Seating.seat] returns it.

    Attributes:
        name: What errors and replays call the policy.
        state: The team's state, narrowed to those worlds and sessions.
    """

    players: PerKnower
    name: str
    state: TeamWorldState
    _told: dict[int, list[Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def policy(self) -> Policy:
        """The object that plays this seat, or under private sight its first session."""
        return self.players.playing(self.state)

    def act(self, actions: Array, worlds: Array | None = None, explained: int = 0) -> None:
        """Ask the policy, and write its sessions' actions.

        Args:
            actions: The arena's array (worlds, units), which is changed in place.
            worlds: A bool array (worlds,) of the only worlds to ask for. The default is all of the seat's.
            explained: Under private sight, the one row that `explanations` can tell of afterwards.
        """
        state = self.state
        if worlds is not None and not (wanted := worlds[state.worlds]).all():
            state = state.select(wanted)
        if min(state.shape):
            self._told.clear()
            after = partial(self._hear, explained) if self._asked_apart and hasattr(self.policy, "explain") else None
            actions[state._sessions] = ask(self.players, self.name, state, after)

    def explanations(self, world: int = 0) -> list[Any] | None:
        """Return the policy's `explain(world)` for its last `act`: an entry per session, or None if it has none."""
        if not (explain := getattr(self.policy, "explain", None)):
            return None
        if not self._asked_apart:
            return explain(world)
        if world not in self._told:
            raise InputError(f"under private sight, explanations({world}) must follow act(actions, explained={world})")
        if failure := next((each for each in self._told[world] if isinstance(each, Exception)), None):
            raise failure
        return self._told[world]

    @property
    def _asked_apart(self) -> bool:
        return self.state.private and self.state.shape[1] > 1

    def _hear(self, world: int, session: TeamWorldState) -> None:
        """A policy explains only its last `act`, so each session's reasons are taken before the next is asked."""
        told = self._told.setdefault(world, [])
        try:
            told += copy.deepcopy(self.players.playing(session).explain(world))  # type: ignore[attr-defined]
        except Exception as error:  # It matters only to someone who asks for the explanations.
            told.append(error)


class Seating:
    """Assigns policies to an arena's teams, sessions and worlds, and gathers their actions.

    ```python
    seating = envs.Seating(arena)
    seating.seat("goap", team=0)
    seating.seat("rush", team=1)
    step = arena.step(seating.act())
    ```

    Seats are asked in order, so a later seat overrides an earlier one for the sessions that they share.

    An object of yours that is seated for several teams plays the first itself, or under private sight the first
    session. Each other one gets a copy, so that nothing it remembers can reach them. The copies follow the changes that
    you make to the object, and share its [`Memory`][fogline.envs.Memory].

    Args:
        arena: The arena whose units are played.

    Attributes:
        arena (Arena): That arena.
        seats (list[Seat]): The seats, in the order in which they were added.
    """

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.seats: list[Seat] = []

    def seat(
        self,
        policy: Any,
        team: int | str,
        sessions: Any = None,
        worlds: Any = None,
        name: str | None = None,
        seed: int = 0,
    ) -> Seat:
        """Let a policy play a team, or some of its sessions and worlds.

        Args:
            policy: Anything that [`make_policy`][fogline.envs.make_policy] takes.
            team: A Team ID or name.
            sessions: Places in the team, as an index, several indices, a slice or a bool mask. The default is all.
            worlds: Worlds of the arena, in the same forms. The default is all.
            name: What errors and replays call the policy. The default is its [`policy_name`][fogline.envs.policy_name].
            seed: The seed with which `make_policy` makes it.

        Returns:
            The new seat.
        """
        state = self.arena.teams[checked_team(self.arena.scenario, team)].world_state.select(worlds, sessions)
        made = make_policy(policy, seed)
        beside = (seat.players for seat in self.seats if player_of(seat.players.policy) is player_of(made))
        self.seats.append(Seat(PerKnower(made, [state], next(beside, None)), name or policy_name(policy), state))
        return self.seats[-1]

    def act(self, actions: Array | None = None, worlds: Any = None) -> Array:
        """Ask every seated policy for its actions.

        Args:
            actions: An integer array (worlds, units) to write into. The entries of units without a seat stay as they
                are. The default is a new array in which those units idle.
            worlds: A bool mask (worlds,) of the only worlds to ask for. The default is all.

        Returns:
            That array, ready for `arena.step`.

        Raises:
            InputError: If a policy raises or returns bad actions. The message names it.
        """
        if actions is None:
            actions = np.zeros((self.arena.num_worlds, self.arena.num_units), np.int64)
        if worlds is not None:
            worlds = checked_world_mask(worlds, self.arena.num_worlds)
        for seat in self.seats:
            seat.act(actions, worlds)
        return actions


def ask(
    policy: Policy, name: str, state: TeamWorldState, after: Callable[[TeamWorldState], object] | None = None
) -> Array:
    """The policy's checked actions (worlds, sessions), or a PolicyError that names it.

    Under private sight it is asked for one session at a time, so that it cannot pool their sight by accident.
    `after` is called with each state that it has answered.
    """
    actions = np.empty(state.shape, np.int64)
    for session, part in enumerate(state.apart()):
        _put_answer(policy, name, part, actions[:, session : session + part.shape[1]])
        if after:
            after(part)
    return actions


def _put_answer(policy: Policy, name: str, state: TeamWorldState, actions: Array) -> None:
    try:
        given = policy.act(state)
    except PolicyError:  # It plays through another policy, which is the one to name.
        raise
    except Exception as error:
        cause = f"says: {error}" if isinstance(error, InputError) else f"raised {described(error)}"
        raise PolicyError(f"policy {name!r} {cause}") from error
    team = state.rules.scenario.teams[state.team].name
    try:
        names = [f"{team}_{slot}" for slot in state.slots.tolist()]
        checked_actions(given, actions, names, state.rules.num_choices(state.team))
    except InputError as error:
        raise PolicyError(f"policy {name!r} returned bad actions: {error}") from None

"""Which policy plays which sessions of an arena, and the gathering of their actions."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.checks import checked_actions, checked_team, checked_world_mask
from fogline.envs.arena.copies import Copies, is_shared
from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.policies.models import ModelPolicy
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, PolicyError, described


@dataclass(frozen=True)
class Seat:
    policy: Policy
    name: str
    state: TeamWorldState
    copies: Copies | None = field(default=None, repr=False, compare=False)  # of its player, for other teams
    _told: dict[int, list[Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def act(self, actions: Array, worlds: Array | None = None, explained: int = 0) -> None:
        """Fill in its sessions' actions. Under private sight, `explanations` can then tell of the row `explained`."""
        state = self.state
        if worlds is not None and not (wanted := worlds[state.worlds]).all():
            state = state.select(wanted)
        if min(state.shape):
            self._told.clear()
            after = partial(self._hear, explained) if self._asked_apart and hasattr(self.policy, "explain") else None
            with self._sharing():
                actions[state.worlds[:, None], state.units] = ask(self.policy, self.name, state, after)

    def explanations(self, world: int = 0) -> list[Any] | None:
        """The policy's `explain(world)` of the last `act`, an entry per session; None if it has no `explain`."""
        if not (explain := getattr(self.policy, "explain", None)):
            return None
        if not self._asked_apart:
            return explain(world)
        if world not in self._told:
            raise InputError(f"under private sight, explanations({world}) must follow act(actions, explained={world})")
        if failure := next((each for each in self._told[world] if isinstance(each, Exception)), None):
            raise failure
        return self._told[world]

    @contextmanager
    def _sharing(self) -> Iterator[None]:
        """What the user changes in a player reaches its copies, but not what it remembers of its own team's game."""
        if self.copies is None or not self.copies.by_key:
            yield
            return
        self.copies.update()
        try:
            yield
        finally:
            if _player_of(self.policy) is self.copies.original:
                self.copies.look()

    @property
    def _asked_apart(self) -> bool:
        return bool(self.state.rules.game.private) and self.state.shape[1] > 1

    def _hear(self, world: int) -> None:
        """A policy explains only its last `act`, so each session's reasons are taken before the next is asked."""
        told = self._told.setdefault(world, [])
        try:
            told += copy.deepcopy(self.policy.explain(world))  # type: ignore[attr-defined]
        except Exception as error:  # It matters only to someone who asks for the explanations.
            told.append(error)


class Seating:
    """Seats are asked in order, so a later one overrides an earlier one for the sessions that they share.

    A user's object plays the first team that it is seated for, and each other team gets a copy of it.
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
        """Let a policy, or anything that `make_policy` takes, play a team or some of its sessions and worlds."""
        state = self.arena.teams[checked_team(self.arena.scenario, team)].world_state.select(worlds, sessions)
        playing, copies = self._for_team(make_policy(policy, seed), state)
        self.seats.append(Seat(playing, name or policy_name(policy), state, copies))
        return self.seats[-1]

    def act(self, actions: Array | None = None, worlds: Any = None) -> Array:
        """Fill in the seated sessions' actions (worlds, units), only in the worlds of the bool mask if one is given."""
        if actions is None:
            actions = np.zeros((self.arena.num_worlds, self.arena.num_units), np.int64)
        if worlds is not None:
            worlds = checked_world_mask(worlds, self.arena.num_worlds)
        for seat in self.seats:
            seat.act(actions, worlds)
        return actions

    def _for_team(self, policy: Policy, state: TeamWorldState) -> tuple[Policy, Copies | None]:
        """The policy itself, or a copy if its player is a user's object that plays another team already."""
        player = _player_of(policy)
        if is_shared(player) or not min(state.shape):
            return policy, None
        first = next((seat for seat in self.seats if seat.copies and seat.copies.original is player), None)
        if first is None or first.copies is None:
            return policy, Copies(player, share_memories=True)
        if first.state.team == state.team:
            return policy, first.copies
        first.copies.update()
        if not isinstance(policy, ModelPolicy):
            return first.copies[state.team], first.copies
        wrapper = copy.copy(policy)
        wrapper.model = first.copies[state.team]
        return wrapper, first.copies


def _player_of(policy: Policy) -> Any:
    """The object that may remember a game: the model that a policy wraps, or else the policy."""
    return policy.model if isinstance(policy, ModelPolicy) else policy


def ask(policy: Policy, name: str, state: TeamWorldState, after: Callable[[], object] | None = None) -> Array:
    """The policy's checked actions (worlds, sessions), or a PolicyError that names it.

    Under private sight it is asked for one session at a time, so that it cannot pool their sight by accident.
    `after` is called after each of its answers.
    """
    actions = np.empty(state.shape, np.int64)
    for session, part in enumerate(state.apart()):
        actions[:, session : session + part.shape[1]] = _checked_answer(policy, name, part)
        if after:
            after()
    return actions


def _checked_answer(policy: Policy, name: str, state: TeamWorldState) -> Array:
    try:
        given = policy.act(state)
    except PolicyError:  # It plays through another policy, which is the one to name.
        raise
    except Exception as error:
        cause = f"says: {error}" if isinstance(error, InputError) else f"raised {described(error)}"
        raise PolicyError(f"policy {name!r} {cause}") from error
    actions, team = np.empty(state.shape, np.int64), state.rules.scenario.teams[state.team].name
    try:
        checked_actions(given, actions, [f"{team}_{slot}" for slot in state.slots.tolist()])
    except InputError as error:
        raise PolicyError(f"policy {name!r} returned bad actions: {error}") from None
    return actions

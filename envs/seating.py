"""Which policy plays which sessions of an arena, and the gathering of their actions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.checks import checked_actions
from fogline.envs.errors import InputError
from fogline.envs.policy import Policy, make_policy, policy_name
from fogline.envs.table import Array
from fogline.envs.teams import TeamWorldState


class PolicyError(InputError):
    """A policy raised, or returned something other than actions. Its own exception is the cause."""


@dataclass(frozen=True)
class Seat:
    policy: Policy
    name: str
    state: TeamWorldState


class Seating:
    """Seats are asked in order, so a later one overrides an earlier one for the sessions that they share."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self.seats: list[Seat] = []

    def seat(
        self, policy: Any, team: int, sessions: Any = None, worlds: Any = None, name: str | None = None, seed: int = 0
    ) -> Seat:
        """Let a policy, or anything that `make_policy` takes, play a team or some of its sessions and worlds."""
        state = self.arena.teams[team].world_state.select(worlds, sessions)
        self.seats.append(Seat(make_policy(policy, seed), name or policy_name(policy), state))
        return self.seats[-1]

    def act(self, actions: Array | None = None, worlds: Array | None = None) -> Array:
        """Fill in the seated sessions' actions (worlds, units), only in the worlds of the bool mask if one is given."""
        if actions is None:
            actions = np.zeros((self.arena.num_worlds, self.arena.num_units), np.int64)
        for seat in self.seats:
            state = seat.state
            if worlds is not None and not (wanted := worlds[state.worlds]).all():
                state = state.select(wanted)
            if min(state.shape):
                actions[state.worlds[:, None], state.units] = self._ask(seat, state)
        return actions

    def _ask(self, seat: Seat, state: TeamWorldState) -> Array:
        try:
            given = seat.policy.act(state)
        except Exception as error:
            cause = f"says: {error}" if isinstance(error, InputError) else f"raised {type(error).__name__}: {error}"
            raise PolicyError(f"policy {seat.name!r} {cause}") from error
        actions = np.empty(state.shape, np.int64)
        try:
            checked_actions(given, actions, [self.arena.agents[unit] for unit in state.units])
        except InputError as error:
            raise PolicyError(f"policy {seat.name!r} returned bad actions: {error}") from None
        return actions

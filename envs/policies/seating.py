"""Which policy plays which sessions of an arena, and the gathering of their actions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fogline.envs.arena import Arena, TeamWorldState
from fogline.envs.arena.checks import checked_actions, checked_team, checked_world_mask
from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, PolicyError, described


@dataclass(frozen=True)
class Seat:
    policy: Policy
    name: str
    state: TeamWorldState

    def act(self, actions: Array, worlds: Array | None = None) -> None:
        state = self.state
        if worlds is not None and not (wanted := worlds[state.worlds]).all():
            state = state.select(wanted)
        if min(state.shape):
            actions[state.worlds[:, None], state.units] = ask(self.policy, self.name, state)


class Seating:
    """Seats are asked in order, so a later one overrides an earlier one for the sessions that they share."""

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
        self.seats.append(Seat(make_policy(policy, seed), name or policy_name(policy), state))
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


def ask(policy: Policy, name: str, state: TeamWorldState) -> Array:
    """The policy's checked actions (worlds, sessions), or a PolicyError that names it."""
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

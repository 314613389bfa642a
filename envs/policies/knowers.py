"""A copy of a user's player for each knower, so that what it keeps in its attributes reaches no other."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.copies import Copies, copy_of, is_shared
from fogline.envs.policies.handicaps import Handicapped
from fogline.envs.policies.models import ModelPolicy
from fogline.envs.policies.protocol import Policy
from fogline.envs.policies.registry import policy_name
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import PolicyError, described

Knower = tuple[int, int | None]  # a Team ID, and under private sight a session


class PerKnower:
    """A Policy in which the user's own object plays the first knower of `states`, and a copy of it each other one.

    It must be made before the object has played any of them. Fogline's own policies keep knowers apart by themselves.

    Args:
        beside: one that has the same player in other seats.
    """

    def __init__(self, policy: Policy, states: Iterable[TeamWorldState], beside: "PerKnower | None" = None) -> None:
        self.policy = policy
        knowers = [_knower(part) for state in states if min(state.shape) for part in state.apart()]
        self._first: Knower | None = (beside and beside._first) or next(iter(knowers), None)
        self._copies: Copies = beside._copies if beside else Copies(player_of(policy), share_memories=True)
        others = [] if is_shared(player_of(policy)) else [each for each in knowers if each != self._first]
        if others:
            self._copies.update()
        self._others = {knower: _with_player(policy, self._copies[knower]) for knower in others}

    def playing(self, state: TeamWorldState) -> Policy:
        """The one that plays the first knower of `state`."""
        return self._others.get(_knower(state), self.policy) if self._others else self.policy

    def act(self, state: TeamWorldState) -> Array:
        """For one knower."""
        with self._in_step(policy := self.playing(state)):
            return policy.act(state)

    @contextmanager
    def _in_step(self, policy: Policy) -> Iterator[None]:
        """What the user changes in the object reaches its copies, but not what it remembers of its own game."""
        if not self._copies.by_key:
            yield
            return
        self._copies.update()
        try:
            yield
        finally:
            if policy is self.policy:
                self._copies.look()


def copy_policy(policy: Policy, shared: Iterable[object] = ()) -> Policy:
    """A deep copy, which shares with the original only the `shared` objects, and parts such as locks and open files."""
    kept = {id(each): each for each in shared}
    try:
        return copy.deepcopy(policy, dict(kept))
    except Exception as error:
        if is_shared(player := player_of(policy)):
            raise PolicyError(
                f"policy {policy_name(policy)!r} cannot be copied ({described(error)}), and one object on both sides "
                "would know its enemy's secrets; give it as module:factory, or define __deepcopy__"
            ) from error
        return _with_player(policy, copy_of(player, replacing=kept))


def player_of(policy: Policy) -> Any:
    """The object that may remember a game: the one that Fogline's wrappers hold, or else the policy."""
    if isinstance(policy, Handicapped):
        return player_of(policy.policy)
    return policy.model if isinstance(policy, ModelPolicy) else policy


def _with_player(policy: Policy, player: Any) -> Policy:
    if not isinstance(policy, Handicapped | ModelPolicy):
        return player
    wrapper = copy.copy(policy)
    if isinstance(wrapper, Handicapped):
        wrapper.policy = _with_player(wrapper.policy, player)
    else:
        wrapper.model = player
    return wrapper


def _knower(state: TeamWorldState) -> Knower:
    return state.team, int(state.slots[0]) if state.private else None

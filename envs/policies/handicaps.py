"""Any policy, made weaker: it perceives late, makes mistakes, or chooses at a higher temperature."""

import copy
import math
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from fogline.envs.actions import action_label
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.checks import checked_actions
from fogline.envs.policies.delay import Delay, own_kits
from fogline.envs.policies.protocol import Policy
from fogline.envs.policies.registry import policy_name, with_level
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, whole_number

_LONGEST_DELAY = 100
_LEAD = 3  # At a temperature T above 1, a script's choice has a logit of this over (T - 1), and all others 0.
_PURPOSE = 90  # of its draws: this one and the next two


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class Weaknesses:
    """The arguments of `handicap`. By default there are none."""

    delay: int = 0
    mistakes: float = 0
    temperature: float = 1

    def __post_init__(self) -> None:
        whole_number("delay", self.delay, 0, _LONGEST_DELAY)
        if not (_is_number(self.mistakes) and 0 <= self.mistakes <= 1):
            raise InputError(f"mistakes must be a probability, from 0 to 1, not {self.mistakes!r}")
        if not (_is_number(self.temperature) and 0 <= self.temperature < math.inf):
            raise InputError(f"temperature must be a finite number, 0 or more, not {self.temperature!r}")


# They are benchmarks, as the versioned bots are, and never change.
LEVELS = {
    "easy": Weaknesses(delay=1, mistakes=0.08, temperature=1.25),
    "medium": Weaknesses(mistakes=0.08, temperature=1.25),
}


class Handicapped:
    """What `handicap` gives. It has `explain`, `extended` and `trained_on` if its `policy` does."""

    _not_in_fingerprint: tuple[str, ...] = ("_delays", "_last")
    _given_name: str | None = None

    def __init__(self, policy: Policy, weaknesses: Weaknesses, seed: int, level: str | None = None) -> None:
        self.policy, self.weaknesses, self.seed, self._level = policy, weaknesses, seed, level
        # One handicap inside another draws numbers of its own.
        self._purpose: int = policy._purpose + 3 if isinstance(policy, Handicapped) else _PURPOSE
        self._delays: dict[tuple[int, int], Delay] = {}  # by team and batch size
        self._last: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        if self._given_name is not None:
            return self._given_name
        if self._level:
            return with_level(policy_name(self.policy), self._level)
        usual = asdict(Weaknesses())
        given = [f"{name}={value:g}" for name, value in asdict(self.weaknesses).items() if value != usual[name]]
        return f"handicap({', '.join([policy_name(self.policy), *given])})"

    @name.setter
    def name(self, name: str) -> None:
        self._given_name = name

    @property
    def trained_on(self) -> Any:
        return getattr(self.policy, "trained_on", None)

    def act(self, state: TeamWorldState) -> Array:
        if not min(state.shape):
            return np.zeros(state.shape, np.int64)
        rules, weaknesses = state.rules, self.weaknesses
        shown, real = self._delay(state).perceived(state) if weaknesses.delay else (state, None)
        choices, names = np.empty(state.shape, np.int64), [f"session {slot}" for slot in state.slots.tolist()]
        checked_actions(self.policy.act(shown), choices, names, rules.num_choices(state.team))
        symbols, intended = np.divmod(choices, rules.num_actions)
        actions = intended if weaknesses.temperature == 1 else self._with_temperature(shown, intended)
        if weaknesses.mistakes:
            slips = shown.random(self.seed, self._purpose + 1) < weaknesses.mistakes
            actions = np.where(slips, _drawn(shown.masks, shown.random(self.seed, self._purpose + 2)), actions)
        self._last = rules.skill_names, rules.target_slots, own_kits(state), actions, actions != intended
        if real is not None:
            actions = np.take_along_axis(real, actions[..., None], axis=2)[..., 0]
        return actions + rules.num_actions * symbols

    def _with_temperature(self, state: TeamWorldState, intended: Array) -> Array:
        temperature, probabilities = self.weaknesses.temperature, getattr(self.policy, "probabilities", None)
        if probabilities is None:
            if temperature < 1:
                return intended
            is_intended = np.arange(state.rules.num_actions) == intended[..., None]
            weights = np.where(is_intended, 1, state.masks * math.exp(-_LEAD / (temperature - 1)))
        else:
            if np.shape(probabilities) != state.masks.shape:
                raise InputError(
                    f"the probabilities of {policy_name(self.policy)} have the shape {np.shape(probabilities)}, "
                    f"but must have that of the masks, {state.masks.shape}"
                )
            legal = np.where(state.masks, probabilities, 0).astype(np.float64)
            weights = (legal / legal.max(axis=2, keepdims=True).clip(1e-300)) ** (1 / max(temperature, 1e-300))
        return np.where(weights.any(axis=2), _drawn(weights, state.random(self.seed, self._purpose)), intended)

    def _delay(self, state: TeamWorldState) -> Delay:
        found = self._delays.get(key := (state.team, state.batch_size))
        if found is None or not found.fits(state):
            found = self._delays[key] = Delay(self.weaknesses.delay, state)
        return found

    @property
    def explain(self) -> Any:
        """The policy's own reasons. Where a session does something else, that is under "handicap"."""
        reasons = self.policy.explain  # type: ignore[attr-defined]

        def explain(world: int) -> list[Any]:
            told = list(reasons(world))
            skills, slots, kits, actions, changed = self._last
            for session in np.flatnonzero(changed[world]).tolist():
                instead = action_label(actions[world, session], skills[kits[world, session]], slots)
                told[session] = {**told[session], "handicap": instead}
            return told

        return explain

    @property
    def extended(self) -> Any:
        """As the policy's own, with the same handicap."""
        extend = self.policy.extended  # type: ignore[attr-defined]
        return lambda **parts: Handicapped(extend(**parts), self.weaknesses, self.seed, self._level)

    def snapshot(self) -> Any:
        return copy.deepcopy(self._delays), getattr(self.policy, "snapshot", lambda: None)()

    def restore(self, saved: Any) -> None:
        self._delays.clear()  # in place, as the copies for other knowers share it
        self._delays.update(copy.deepcopy(saved[0]))
        getattr(self.policy, "restore", lambda _: None)(saved[1])


def _drawn(weights: Array, uniform: Array) -> Array:
    """An index along the last axis, in proportion to the weights."""
    totals = weights.cumsum(axis=-1)
    return (totals <= uniform[..., None] * totals[..., -1:]).sum(axis=-1)

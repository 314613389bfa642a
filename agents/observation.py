"""What a network reads, and how a checkpoint records that."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fogline.envs.arena import TeamWorldState
from fogline.envs.observations.layout import BOUND, LAYOUT, NUM_OBSERVED, scales_of
from fogline.envs.scenario import load_scenario, scenario_names
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules, rules_of

# Shares of the map's side, the clock and the winning score. "Half way" means the same only by the game's own limits.
_SHARES = [LAYOUT[name].start for name in ("me.x", "me.y", "game.clock", "game.score", "game.rival_score")]


@dataclass(frozen=True, eq=False)
class SlotsObservation:
    """The `slots` observation by the scales of the scenario that a network learnt in, whichever one it plays.

    Without `scales`, it takes those of the scenario at hand, and warns if that is not the one called `trained_on`.
    """

    name: ClassVar[str] = "slots"
    scales: Array | None = None  # (features,) float32
    trained_on: str | None = None

    @classmethod
    def of(cls, rules: Rules) -> "SlotsObservation":
        """What an arena with these rules gives as its observations."""
        return cls(np.array(scales_of(rules)))

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "SlotsObservation":
        """What a checkpoint records. A ValueError or TypeError means that it is damaged."""
        theirs, ours = header.get("layout"), _layout()
        if not isinstance(theirs, dict):
            raise ValueError("it has no observation layout")
        if differing := [name for name in {**ours, **theirs} if theirs.get(name) != ours.get(name)]:
            more = f" and {len(differing) - 3} more" if len(differing) > 3 else ""
            raise InputError(f"its observation layout differs in {', '.join(differing[:3])}{more}")
        if header.get("scales") is not None:
            scales = np.array(header["scales"], np.float32)
            if scales.shape != (NUM_OBSERVED,) or not ((scales > 1e-9) & (scales < 1e9)).all():
                raise ValueError(f"its scales are not {NUM_OBSERVED} positive numbers")
            return cls(scales)
        # Format 1 has only the scenario's name, which is enough for a built-in one: all were at v0, and stay so.
        scenario = dict(header.get("origin", {})).get("scenario")
        if scenario in [f"{name}-v0" for name in scenario_names()]:
            return cls.of(rules_of(load_scenario(str(scenario))))
        return cls(trained_on=scenario)

    def header(self) -> dict[str, Any]:
        scales = None if self.scales is None else self.scales.tolist()
        return {"observation": self.name, "layout": _layout(), "scales": scales}

    def __call__(self, state: TeamWorldState) -> Array:
        """A new array (worlds, sessions, features)."""
        scales = self._scales_in(scales_of(state.rules))
        if self.scales is None and self.trained_on not in (None, state.rules.scenario.name):
            warnings.warn(
                f"a checkpoint of {self.trained_on} that does not record its scales plays {state.rules.scenario.name}, "
                "and misreads any that differ, such as health's. Resume its run to save it with them",
                stacklevel=1,
            )
        if np.array_equal(scales, scales_of(state.rules)):
            return np.array(state.observations, order="C")
        observations = np.multiply(state.features[..., :NUM_OBSERVED], scales, order="C")
        return observations.clip(-BOUND, BOUND, out=observations)  # No network has learnt from more.

    def factors(self, other: "SlotsObservation") -> Array:
        """(features,): what turns `other`'s values into these."""
        if other.scales is None:
            return np.ones(NUM_OBSERVED, np.float32)
        return self._scales_in(other.scales) / other.scales

    def _scales_in(self, scenario_scales: Array) -> Array:
        scales = np.array(scenario_scales if self.scales is None else self.scales)
        scales[_SHARES] = scenario_scales[_SHARES]
        return scales


OBSERVATIONS = {SlotsObservation.name: SlotsObservation}  # By the name in a checkpoint, which is never imported.


def _layout() -> dict[str, list[int]]:
    return {name: [place.start, place.stop, place.step] for name, place in LAYOUT.items()}

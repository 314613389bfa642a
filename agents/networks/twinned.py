"""A network that has a compiled twin, which stands in for it wherever it may."""

from abc import abstractmethod

import numpy as np
from torch import Tensor

from fogline.agents.networks.base import HEARD, Layered, Outputs, Tensors
from fogline.agents.observation import Arrays


class Twinned(Layered):
    @abstractmethod
    def uses_twin(self) -> bool:
        """Whether the compiled code may stand in for `features` and `decide`."""

    @abstractmethod
    def compiled_features(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None: ...

    @abstractmethod
    def compiled_decide(self, features: Tensors, memory: Tensor | None, ended: Tensor | None) -> Outputs: ...

    def room_for(self, observations: Arrays) -> Arrays:
        """For the features of all these observations, which may be of a scenario that it never met."""
        return self.empty_features(len(observations["me"]))

    def write_features(self, observations: Arrays, rows: np.ndarray, out: Arrays) -> None:
        if not self._twin_stands_in():
            super().write_features(observations, rows, out)
            return
        self.compiled_features(observations, rows, out)
        if HEARD in out:
            keys = ("me", *self.observation.signals.spaces)
            chosen = self.tensors({key: observations[key].take(rows, axis=0) for key in keys} | {"frame": out["frame"]})
            out[HEARD][:] = self.listening(chosen, chosen["frame"]).cpu().numpy()

    def decide_quickly(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        compiled = features["own"].is_cpu and self._twin_stands_in()
        return (self.compiled_decide if compiled else self.decide)(features, memory, ended)

    def act(self, observations: Arrays, memory: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
        if not self._twin_stands_in():
            return super().act(observations, memory)
        features = self.room_for(observations)
        self.write_features(observations, np.arange(len(observations["me"])), features)
        return self.decide_quickly(self.tensors(features), memory).joined()

    def _twin_stands_in(self) -> bool:
        return self.products.derived("uses_twin", self.uses_twin)

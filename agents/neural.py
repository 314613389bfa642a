"""A torch network as a Policy."""

from typing import Any

import numpy as np
import torch

from fogline.agents.draws import masked_log_probs, sample
from fogline.agents.learned import Decision, LearnedPolicy
from fogline.agents.networks.base import Network
from fogline.agents.observation import Arrays, Observation
from fogline.agents.torch_state import torch_defaults, torch_threads


class NeuralPolicy(LearnedPolicy):
    """The `LearnedPolicy` of a run or a checkpoint, which torch runs on one CPU thread.

    Attributes:
        network: Its torch module. `network.torch_module` is the instance of your own class, if the run had one.
    """

    def __init__(self, network: Network, seed: int = 0, name: str = "network") -> None:
        super().__init__(network.spec.memory, seed, name)
        self.network = network

    @property
    def observation(self) -> Observation:
        return self.network.observation

    @property
    def is_greedy(self) -> bool:
        return self.network.spec.q_values

    def decide(self, observations: Arrays, masks: np.ndarray, memory: Any, uniform: np.ndarray) -> Decision:
        masks |= self.network.spec.blind
        # One thread: no contest with the world step's, and the same arithmetic whatever the number of cores.
        with torch_defaults(), torch.inference_mode(), torch_threads(1):
            logits, values, kept = self.network.act(observations, None if memory is None else torch.from_numpy(memory))
            logits, speech = self.observation.signals.split(logits)
            logits, legal = logits[:, : masks.shape[1]], torch.from_numpy(masks)
            if self.network.spec.q_values:
                values, best = logits.masked_fill(~legal, -torch.inf).max(1)
                legal = torch.zeros_like(legal).scatter_(1, best[:, None], True)
            probabilities = masked_log_probs(logits, legal).softmax(1)
            actions = sample(probabilities, uniform)
        memory, speech = (None if each is None else each.numpy() for each in (kept, speech))
        return Decision(actions, probabilities.numpy(), values.numpy(), memory, speech)

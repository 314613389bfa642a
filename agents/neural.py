"""A network as a Policy."""

from typing import Any

import numpy as np
import torch

from fogline.agents.draws import masked_log_probs, sample
from fogline.agents.networks.base import Network
from fogline.agents.observation import as_rows
from fogline.agents.threads import torch_threads
from fogline.baselines.common.components import Remembers
from fogline.envs.actions import action_label
from fogline.envs.arena import TeamWorldState
from fogline.envs.policies.memory import Memory
from fogline.envs.support.errors import InputError, whole_number

_PURPOSE = 77  # Keeps these draws apart from those of other policies with the same seed.


class NeuralPolicy(Remembers):
    """Draws each session's action from the network's distribution over the legal ones."""

    def __init__(self, network: Network, seed: int = 0, name: str = "network") -> None:
        self.network, self.seed, self.name = network, seed, name
        self.memory = Memory(recalled=np.zeros(network.spec.memory, np.float32))
        self._last: dict[str, Any] | None = None

    def act(self, state: TeamWorldState) -> np.ndarray:
        worlds, sessions = state.shape
        observations = as_rows(self.network.observation(state))
        masks = np.array(state.masks, order="C").reshape(worlds * sessions, -1)
        if self.network.spec.blind:
            masks[:] = True
        kept = self.memory.load(state) if self.network.spec.memory else None
        # One thread: no contest with the world step's, and the same arithmetic whatever the number of cores.
        with torch.inference_mode(), torch_threads(1):
            memory = None if kept is None else torch.from_numpy(kept.recalled).flatten(0, 1)
            logits, values, memory = self.network.act(observations, memory)
            probabilities = masked_log_probs(logits, torch.from_numpy(masks)).softmax(1)
            actions = sample(probabilities, state.random(self.seed, _PURPOSE).ravel()).reshape(worlds, sessions)
        if kept is not None and memory is not None:
            kept.recalled = memory.numpy().reshape(worlds, sessions, -1)
            self.memory.store(state, kept)
        self._last = {
            "rules": state.rules,
            "kits": state.me.kit.copy(),
            "actions": actions.copy(),
            "masks": masks.reshape(worlds, sessions, -1),
            "probabilities": probabilities.numpy().reshape(worlds, sessions, -1),
            "values": values.numpy().reshape(worlds, sessions),
        }
        return actions

    def explain(self, world: int) -> list[dict[str, Any]]:
        """For each session in the last `act`: the action, the probabilities of the legal ones, and the value."""
        if (last := self._last) is None:
            raise InputError("there is nothing to explain before the first act()")
        world = whole_number("world", world, 0, len(last["actions"]) - 1)
        explanations = []
        for session, kit in enumerate(last["kits"][world]):
            skills = last["rules"].scenario.kits[last["rules"].kit_names[kit]].skills
            chances = last["probabilities"][world, session]
            legal = sorted(np.flatnonzero(last["masks"][world, session]), key=lambda action: -chances[action])
            explanations.append(
                {
                    "action": action_label(last["actions"][world, session], skills),
                    "probabilities": {action_label(int(a), skills): round(float(chances[a]), 4) for a in legal},
                    "value": round(float(last["values"][world, session]), 4),
                }
            )
        return explanations

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last": None}  # It holds a scenario's tables, which are large.

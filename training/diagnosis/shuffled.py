"""The test of whether anyone listens (Lowe et al., 2019, "On the pitfalls of measuring emergent communication")."""

import numpy as np

from fogline.envs import Policy, TeamWorldState


class Shuffled:
    """A policy whose units hear what their allies say in another game. They still know what they said themselves."""

    name = "shuffled messages"

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def act(self, state: TeamWorldState) -> np.ndarray:
        knowledge, listeners = state._knowledge, np.ix_(state.worlds, state.units)
        symbols = knowledge.heard.symbol.copy()
        is_own = state.slots[:, None] == np.arange(symbols.shape[2])
        symbols[listeners] = np.where(is_own, symbols[listeners], np.roll(symbols[listeners], 1, axis=0))
        with knowledge.hearing(symbols):
            return self.policy.act(state)

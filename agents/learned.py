"""What every learned Policy does, whichever library runs its network."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from fogline.agents.known_kits import BY_HEART, check_kits
from fogline.agents.observation import Arrays, as_rows
from fogline.baselines.common.components import Remembers
from fogline.envs.actions import action_label
from fogline.envs.arena import TeamWorldState
from fogline.envs.arena.cohorts import Cohorts
from fogline.envs.policies.memory import Memory
from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.rules import Rules

_PURPOSE = 77  # Keeps these draws apart from those of other policies with the same seed.
_SPEECH_PURPOSE = 78


class Decision(NamedTuple):
    """A row for each observation."""

    actions: np.ndarray
    probabilities: np.ndarray
    values: np.ndarray
    memory: Any  # the next one, or None
    speech: Any  # the logits of silence and of each symbol, or None


def drawn(logits: np.ndarray, greedy: bool, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A choice for each row, from one number in [0, 1) each; and the probabilities."""
    best = np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]
    probabilities = best.astype(np.float32) if greedy else softmax(logits, axis=1)
    cumulative = probabilities.cumsum(axis=1)
    return (cumulative <= uniform[:, None] * (cumulative[:, -1:] * (1 - 1e-6))).sum(axis=1), probabilities


class LearnedPolicy(Remembers, ABC):
    """The policy of a run, a checkpoint or an ONNX file. `Run.policy` and `make_policy` return one.

    Each unit draws its action from the network's probabilities over the legal actions. The policy builds its own
    observation from the team's state, and keeps the network's memory for each unit.

    Attributes:
        name (str): What results call it, which is the path that it was loaded from.
        seed (int): Seeds its draws, which come from `state.random`.
        trained_on: The task that it was trained on, or None if its file doesn't say. It has the `scenarios`, their
            names as `title`, and the `seat`, which is None after pure self-play.
    """

    _not_in_fingerprint: tuple[str, ...] = ("_cohorts",)
    observation: Any
    trained_on: TrainedOn | None = None

    def __init__(self, memory: int, seed: int, name: str) -> None:
        """`memory` is the width of what each session remembers, or 0."""
        self.seed, self.name, self._remembers = seed, name, bool(memory)
        self.memory = Memory(recalled=np.zeros(memory, np.float32))
        self._last: dict[str, Any] | None = None

    @property
    @abstractmethod
    def is_greedy(self) -> bool:
        """Whether it always takes the action with the highest value, as after training by `vdn` or `qmix`."""

    @abstractmethod
    def decide(self, observations: Arrays, masks: np.ndarray, memory: Any, uniform: np.ndarray) -> Decision:
        """The actions are drawn by one number in [0, 1) each."""

    def act(self, state: TeamWorldState) -> np.ndarray:
        """Choose the actions of one team.

        Args:
            state: What the team knows.

        Returns:
            An integer array of shape (worlds, sessions), where a session is one of the units that it plays. If it
            speaks on a radio, each entry is `action + num_actions * symbol`.
        """
        worlds, sessions = state.shape
        speaks = self.observation.signals.speaks_in(state.rules, state.team)
        masks = np.array(state.masks, order="C").reshape(worlds * sessions, -1)
        kept = self.memory.load(state) if self._remembers else None
        recalled, uniform = kept and kept.recalled.reshape(len(masks), -1), state.random(self.seed, _PURPOSE).ravel()
        observations = as_rows(self.observation(state, self._cohorts)) | self.observation.book_for(state.rules)
        self.check_kits(state.rules, state.team)
        actions, probabilities, values, memory, speech = self.decide(observations, masks, recalled, uniform)
        if kept is not None:
            kept.recalled = memory.reshape(worlds, sessions, -1)
            self.memory.store(state, kept)
        columns = {"actions": actions.copy(), "masks": masks, "probabilities": probabilities, "values": values}
        if speaks:
            speech = np.array(speech)
            speech[state.me.alive.ravel() == 0, 1:] = -np.inf
            symbols, shares = drawn(speech, self.is_greedy, state.random(self.seed, _SPEECH_PURPOSE).ravel())
            columns |= {"symbols": symbols, "symbol_probabilities": shares}
            actions = actions + state.rules.num_actions * symbols
        self._last = {name: column.reshape(worlds, sessions, *column.shape[1:]) for name, column in columns.items()}
        self._last |= {"rules": state.rules, "kits": state.me.kit.copy()}
        return actions.reshape(worlds, sessions)

    def check_kits(self, rules: Rules, team: int) -> None:
        """Refuse a team whose kits it would misread."""
        if self.trained_on and self.observation.name in BY_HEART:
            check_kits(rules, team, self.trained_on)

    @property
    def probabilities(self) -> np.ndarray | None:
        """The probabilities in the last `act`, of shape (worlds, sessions, actions).

        It is None before the first `act`, and for a greedy policy.
        """
        return None if self._last is None or self.is_greedy else self._last["probabilities"]

    def explain(self, world: int) -> list[dict[str, Any]]:
        """Say what the policy chose in the last `act`, and how likely each choice was.

        Args:
            world: The row of the state that `act` was given.

        Returns:
            A dict for each session. `"action"` is the chosen action's label. `"probabilities"` maps the label of each
            legal action to its probability, the likeliest first. `"value"` is the discounted return that the unit
            expects, from what it knows. On a radio, `"symbol"` is what it said, where 0 is silence, and
            `"symbol_probabilities"` lists the probabilities of silence and of each symbol.

        Raises:
            InputError: It has not acted yet, or there is no such world.
        """
        if (last := self._last) is None:
            raise InputError("there is nothing to explain before the first act()")
        world = whole_number("world", world, 0, len(last["actions"]) - 1)
        explanations = []
        for session, kit in enumerate(last["kits"][world]):
            skills, targets = last["rules"].skill_names[kit], last["rules"].target_slots
            probabilities = last["probabilities"][world, session]
            legal = sorted(np.flatnonzero(last["masks"][world, session]), key=lambda action: -probabilities[action])
            explanations.append(
                {
                    "action": action_label(last["actions"][world, session], skills, targets),
                    "probabilities": {
                        action_label(int(a), skills, targets): round(float(probabilities[a]), 4) for a in legal
                    },
                    "value": round(float(last["values"][world, session]), 4),
                }
            )
            if "symbols" in last:
                shares = [round(float(each), 4) for each in last["symbol_probabilities"][world, session]]
                explanations[-1] |= {"symbol": int(last["symbols"][world, session]), "symbol_probabilities": shares}
        return explanations

    def snapshot(self) -> Any:
        """All that the network and its observation remember, to keep beside an arena's snapshot."""
        return super().snapshot(), self._cohorts.snapshot()

    def restore(self, saved: Any) -> None:
        """Go back to `saved`, which `snapshot` returned."""
        super().restore(saved[0])
        self._cohorts.restore(saved[1])

    @cached_property
    def _cohorts(self) -> Cohorts:
        """What a user's observation remembers. It is not the network's, since policies may share one."""
        return Cohorts(self.observation.source)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_last": None}  # It holds a scenario's tables, which are large.

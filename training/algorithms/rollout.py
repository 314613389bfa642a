"""PPO's first step, `collect`: play a table for some ticks, straight on the arena's arrays."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network, Outputs
from fogline.agents.observation import Arrays
from fogline.envs.actions import NUM_ACTIONS
from fogline.envs.support.columns import Array
from fogline.training.algorithms.critic import Critic
from fogline.training.algorithms.kernels import sample
from fogline.training.algorithms.loss import EVERY_ACTION
from fogline.training.algorithms.table import Table


@dataclass
class Rollout:
    """What the learners did. Those who share a reward are a stream, whose value is the mean of their estimates.

    A row is one unit at one tick. Units with no choice (dead, stunned, winding up) get none, except that every tick of
    every stream keeps one for its value, and that a recurrent network needs them all, in order.
    """

    cues: Arrays  # (rows, ...)
    legal: Array  # (rows,) uint64: a bit per action
    actions: Array  # (rows,)
    log_probs: Array  # (rows, actions)
    chooses: Array  # (rows,): there was more than idle to choose from
    places: Array  # (rows,): in (ticks, worlds, learners), flattened
    moments: Array  # (rows,): in (ticks, worlds, streams), flattened
    labels: Array  # (rows,): what the teacher would have done, or -1
    states: Array  # (ticks, worlds, teams, features): what the critic was told of the truth, if anything
    memory: Array | None  # (worlds * learners, width), before the first tick
    values: Array  # (ticks + 1, worlds, streams)
    rewards: Array  # (ticks, worlds, streams)
    shaped: Array  # (ticks, worlds, streams): the part of the rewards that is not the outcome
    ended: Array  # (ticks, worlds, streams): nothing that follows is owed to this tick
    final_values: Array  # (ticks, worlds, streams): where a game was truncated, the value of its last tick; else 0
    over: Array  # (ticks, worlds): the next tick belongs to a new game
    merits: Array  # (ticks, worlds, learners): damage dealt and health regained, less damage taken
    stream_of: Array  # (learners,)
    team_of: Array  # (learners,): counted among the teams that learn


class Rows:
    """The learners with a choice, and in a stream without any, one unit, living if possible."""

    def __init__(self, table: Table, chooses: Array) -> None:
        kept, alive = chooses | (table.memory is not None), table.step.alive[:, table.units]
        for start, stop in zip(table.firsts, [*table.firsts[1:], table.learners], strict=True):
            waiting = np.flatnonzero(~kept[:, start:stop].any(axis=1))
            kept[waiting, start + alive[waiting, start:stop].argmax(axis=1)] = True
        self.places = np.flatnonzero(kept)  # in (worlds, learners)
        world, learner = np.divmod(self.places, table.learners)
        self.units = world * table.arena.num_units + table.units.start + learner  # in (worlds, units)
        self.streams = world * len(table.firsts) + table.stream_of[learner]  # in (worlds, streams)

    def __len__(self) -> int:
        return len(self.places)


class Judge:
    """Makes of the network's outputs the logits to act on, and the values (worlds, streams)."""

    def __init__(self, critic: Critic | None = None) -> None:
        self.critic, self.features = critic, critic.features if critic else 0

    def __call__(self, table: Table, rows: Rows, logits: Tensor, values: Tensor, states: Array) -> tuple[Tensor, Array]:
        means = (np.bincount(rows.streams, values.cpu().numpy()) / np.bincount(rows.streams)).reshape(table.worlds, -1)
        if self.critic is not None:
            means += as_array(self.critic(torch.from_numpy(states).to(logits.device)))[:, table.team_of[table.firsts]]
        return logits, means


class Collector:
    """Reuses its largest arrays, since fresh pages would cost as much as filling them."""

    def __init__(self, horizon: int, seed: int) -> None:
        self._horizon, self._rng = horizon, np.random.default_rng(seed)
        self._cues: Arrays = {}
        self._log_probs = np.empty((0, NUM_ACTIONS), np.float32)

    @torch.no_grad()
    def collect(self, table: Table, network: Network, judge: Judge, imitate: bool = False) -> Rollout:
        """The next `horizon` ticks. The result is valid until the next call."""
        agents, streams = table.worlds * table.learners, (table.worlds, len(table.firsts))
        if len(self._log_probs) < (most := (self._horizon + 1) * agents):
            self._cues, self._log_probs = network.empty_cues(most), np.empty((most, NUM_ACTIONS), np.float32)
        if table.memory is None:
            table.memory = network.blank_memory(agents)
        first_memory = None if table.memory is None else table.memory.cpu().numpy().copy()
        values, final_values = np.zeros((2, self._horizon + 1, *streams), np.float32)
        columns, ticks, states, filled = [], [], [], 0

        for tick in range(self._horizon):
            legal = table.legal()
            chooses = legal > 1
            rows = Rows(table, chooses)
            states.append(table.states(judge.features))
            logits, estimates, table.memory = self._decide(table, network, rows, filled)
            logits, values[tick] = judge(table, rows, logits, estimates, states[-1])
            labels = table.labels().take(rows.places) if imitate else np.full(len(rows), -1)
            legal = np.full(len(rows), EVERY_ACTION) if network.spec.blind else legal.take(rows.places)
            chosen, log_probs = np.empty(len(rows), np.int64), self._log_probs[filled : filled + len(rows)]
            sample(as_array(logits), legal, self._rng.random(len(rows), np.float32), chosen, log_probs)
            where = tick * agents + rows.places, tick * values[0].size + rows.streams
            columns.append((legal, chosen, chooses.take(rows.places), *where, labels))
            filled += len(rows)

            actions = np.zeros(table.step.alive.shape, np.int64)
            actions.put(rows.units, chosen)
            ticks.append(played := table.play(actions))
            if played.cut.any():
                final_values[tick] = played.cut[:, None] * self._values(table, network, judge, filled)
            table.go_on(played.over)

        values[-1] = self._values(table, network, judge, filled)
        table.stagger()
        legal, chosen, chooses, places, moments, labels = map(np.concatenate, zip(*columns, strict=True))
        return Rollout(
            cues={key: part[:filled] for key, part in self._cues.items()},
            legal=legal,
            actions=chosen,
            log_probs=self._log_probs[:filled],
            chooses=chooses,
            places=places,
            moments=moments,
            labels=labels,
            states=np.stack(states),
            memory=first_memory,
            values=values,
            final_values=final_values[:-1],
            stream_of=table.stream_of,
            team_of=table.team_of,
            **{
                name: np.stack([getattr(each, name) for each in ticks])
                for name in ("rewards", "shaped", "ended", "over", "merits")
            },
        )

    def _decide(self, table: Table, network: Network, rows: Rows, at: int) -> Outputs:
        """The rows' cues are left in the buffer, from `at` on."""
        cues = {key: part[at : at + len(rows)] for key, part in self._cues.items()}
        network.write_cues(table.observations(), rows.units, cues)
        return network.decide_quickly(network.tensors(cues), table.memory)

    def _values(self, table: Table, network: Network, judge: Judge, free: int) -> Array:
        logits, estimates, _ = self._decide(table, network, rows := Rows(table, table.able()), free)
        return judge(table, rows, logits, estimates, table.states(judge.features))[1]


def as_array(outputs: Tensor) -> Array:
    """A network's outputs, as the kernels take them."""
    return outputs.detach().contiguous().cpu().numpy()

"""PPO's second step, `advantages`, and the choice of the samples that are worth a gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogline.agents.observation import Arrays
from fogline.envs.support.columns import Array
from fogline.training.algorithms.loss import Targets
from fogline.training.algorithms.rollout import Rollout
from fogline.training.config import TrainConfig


@dataclass(frozen=True)
class Samples:
    """What `update` learns from. Only the rows in `sequences` count."""

    cues: Arrays
    targets: Targets
    sequences: Array  # (length, sequences) rows: whole ones, tick by tick, for a network with memory; else single rows
    extras: Arrays  # by row: which of the states is its "state", and for a network with memory, whether it was "over"
    states: Array  # (states, features): what the critic is told of the truth
    memory: Array | None  # (sequences, units, width), before the first tick
    units: int = 1  # that each tick of a sequence holds

    def part(self, sequences: Array | slice = slice(None)) -> "Samples":
        """A copy of these sequences, without any other rows."""
        rows = self.sequences[:, sequences]
        cues, extras = ({key: part[rows.ravel()] for key, part in each.items()} for each in (self.cues, self.extras))
        targets = Targets(*(column[rows.ravel()] for column in self.targets))
        memory = None if self.memory is None else self.memory[sequences]
        states, extras["state"] = self.states[extras["state"]], np.arange(rows.size)
        return Samples(cues, targets, np.arange(rows.size).reshape(rows.shape), extras, states, memory, self.units)

    @staticmethod
    def joined(parts: Sequence["Samples"]) -> "Samples":
        """Of copies from `part`."""

        def join(tables: Sequence[Arrays]) -> Arrays:
            return {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}

        starts = np.cumsum([0, *(len(part.targets.actions) for part in parts)])
        return Samples(
            join([part.cues for part in parts]),
            Targets(**join([part.targets._asdict() for part in parts])),
            np.hstack([part.sequences + start for part, start in zip(parts, starts, strict=False)]),
            join([part.extras for part in parts]) | {"state": np.arange(starts[-1])},
            np.concatenate([part.states for part in parts]),
            None if parts[0].memory is None else np.concatenate([part.memory for part in parts]),
        )


def advantages(rollout: Rollout, gamma: float, gae_lambda: float, shaping: float = 1.0) -> Array:
    """(ticks, worlds, streams): generalised advantage estimates. None reaches across the end of a game."""
    next_values = np.where(rollout.ended, rollout.final_values, rollout.values[1:])
    surprises = rollout.rewards + (shaping - 1) * rollout.shaped + gamma * next_values - rollout.values[:-1]
    return _discounted(surprises, gamma * gae_lambda * ~rollout.ended)


def credits(rollout: Rollout, decay: float) -> Array:
    """(ticks, worlds, learners): each unit's lead in damage over the next ticks, less the mean of its stream's."""
    leads = _discounted(rollout.merits.astype(np.float32), decay * ~rollout.over[..., None])
    together = rollout.stream_of[:, None] == rollout.stream_of
    return leads - np.einsum("twl,lk->twk", leads, (together / together.sum(axis=0)).astype(np.float32))


def samples_of(rollout: Rollout, config: TrainConfig, shaping: float) -> Samples:
    """The share `config.keep` of the rows, by the size of their advantage. Memory needs them all."""
    estimates = advantages(rollout, config.gamma, config.gae_lambda, shaping)
    returns = (estimates + rollout.values[:-1]).take(rollout.moments)
    gains = _standardised(estimates.take(rollout.moments), rollout.chooses)
    if config.credit and len(rollout.stream_of) > estimates.shape[2]:
        own = credits(rollout, config.gamma * config.gae_lambda).take(rollout.places)
        gains = (gains + config.credit * _standardised(own, rollout.chooses)) / float(np.hypot(1, config.credit))
    columns = rollout.legal, rollout.actions, rollout.log_probs, rollout.chooses
    targets = Targets(*columns, gains.astype(np.float32), returns.astype(np.float32), rollout.labels)

    ticks, worlds, teams, features = rollout.states.shape
    game_tick, learner = np.divmod(rollout.places, len(rollout.team_of))
    extras, rows = {"state": game_tick * teams + rollout.team_of[learner]}, len(gains)
    states = rollout.states.reshape(ticks * worlds * teams, features)
    if rollout.memory is not None:
        extras["over"] = rollout.over.repeat(len(rollout.stream_of))
        return Samples(
            rollout.cues, targets, np.arange(rows).reshape(ticks, -1), extras, states, rollout.memory[:, None]
        )
    dropped = int(rows * (1 - config.keep))
    slight = abs(gains) < np.partition(abs(gains), dropped)[dropped]  # NaN is kept, so that the loss shows it.
    return Samples(rollout.cues, targets, np.flatnonzero(~slight)[None], extras, states, None)


def _discounted(terms: Array, decays: Array) -> Array:
    """In place: each tick's term, and the later ones at a discount."""
    for tick in reversed(range(len(terms) - 1)):
        terms[tick] += decays[tick] * terms[tick + 1]
    return terms


def _standardised(values: Array, chooses: Array) -> Array:
    """Ticks without a choice don't set the scale."""
    decisions = values[chooses]
    return (values - decisions.mean()) / (decisions.std() + 1e-8) if len(decisions) > 1 else values

"""`collect`: play a runner's games for some ticks, straight on the arena's arrays."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.agents.observation import Arrays, blank_rows
from fogline.envs.knowledge.slots import unpacked
from fogline.envs.support.columns import Array
from fogline.training.rollouts.batch import Batch, Key, Speech
from fogline.training.rollouts.categorical import draw
from fogline.training.rollouts.league import Results
from fogline.training.rollouts.runner import Runner, Transition
from fogline.training.rollouts.truth import Sizes, truth_column

_KNOWN_LATER = {"actions", "old_log_probs", "teacher_actions", "old_values", "advantages", "returns"}
_KNOWN_LATER |= {"speech.actions", "speech.old_log_probs", "speech.teacher_actions"}

Columns = dict[Key, Array]


class Actor(Protocol):
    """What collecting asks of an `Algorithm`."""

    sizes: Sizes
    truth: tuple[str, ...]
    critic_input: str | None
    whole_teams: bool

    @property
    def needs_teacher(self) -> bool: ...

    def values(self, batch: Batch) -> Tensor: ...

    def behaviour(self, batch: Batch) -> Tensor: ...

    def speech_behaviour(self, speech: Speech) -> Tensor: ...


@dataclass
class Rollout:
    """What the learners did over `horizon` ticks, in some games of one scenario against one kind of opponent.

    An update has one or more rollouts. Their arrays are NumPy, of shape (ticks, worlds, learners) unless they say
    otherwise. A *world* is one of the games that are played at once, and the *learners* are the units that learn in it:
    in self-play, those of all teams.

    Not every unit has a sample at every tick. One that can neither act nor speak has none, unless its team needs it for
    a value, or `whole_teams` or the network's memory needs them all. `by_sample` picks those that have one.

    Attributes:
        columns: The samples by column, each of shape (samples, ...). Among the keys are `"actions"`, `"masks"`,
            `"has_choice"`, `"old_log_probs"`, `"old_values"`, `"advantages"` and `"returns"`, as in a `Batch`. The last
            two are valid only after `Algorithm.advantages`. The arrays are reused, so copy what you keep.
        places: Each sample's index in the flattened (ticks, worlds, learners), of shape (samples,).
        team_of: Each learner's team, counted among the teams that learn, of shape (learners,).
        values: The estimates from `Algorithm.values`, of shape (ticks + 1, worlds, learners). The last row is for
            bootstrapping. Without `whole_teams`, units that share their rewards have their team's mean.
        final_values: The value of the last observation where `max_cycles` truncated a game, and elsewhere 0.
        rewards: The rewards to learn from, with the shaping applied.
        scenario_rewards: What those would have been without a `reward` in place of the scenario's.
        shaped_rewards: The sum of the scenario's components besides the outcome, before `shaping` multiplies them.
        ended: True at the last tick of a learner's episode: its game is over, or its team is out of it.
        over: True where the next tick belongs to a new game, of shape (ticks, worlds).
        dealt: The damage that each learner dealt, plus the health that it regained.
        taken: The damage that it took.
        results: By opponent's name, the number of games that ended, and the learner's points in them.
    """

    columns: Columns
    places: Array
    team_of: Array
    values: Array
    final_values: Array
    rewards: Array
    scenario_rewards: Array
    shaped_rewards: Array
    ended: Array
    over: Array
    dealt: Array
    taken: Array
    results: Results

    def by_sample(self, values: Array) -> Array:
        """Pick the entries that have a sample.

        Args:
            values: An array of shape (ticks, worlds, learners).

        Returns:
            An array of shape (samples,), in the order of `columns`.
        """
        return values.take(self.places)


def empty_columns(network: Network, actor: Actor, rows: int, keep_observations: bool) -> Columns:
    """Room for so many samples."""
    actions = network.observation.num_actions  # In a mixture the most of any scenario. Those to spare are masked.
    blank: Columns = {
        "masks": np.zeros((1, actions), bool),
        "old_log_probs": np.zeros((1, actions), np.float32),
        # A row per team and tick, to which the column "team" points.
        "states": np.zeros((1, actor.sizes.of_critic_input(actor.critic_input)), np.float32),
        "memory": np.zeros((1, network.spec.memory), np.float32),  # only of a rollout's first tick
    }
    blank |= dict.fromkeys(("has_choice", "over"), np.zeros(1, bool))
    blank |= dict.fromkeys(("actions", "teacher_actions", "team", "slots"), np.zeros(1, np.int64))
    blank |= dict.fromkeys(("old_values", "advantages", "returns"), np.zeros(1, np.float32))
    if choices := network.observation.signals.speech_logits:
        blank["speech.masks"] = np.zeros((1, choices), bool)
        blank["speech.old_log_probs"] = np.zeros((1, choices), np.float32)
        blank |= {f"speech.{name}": blank[name] for name in ("has_choice", "actions", "teacher_actions")}
    blank |= {("features", key): part for key, part in network.empty_features(1).items()}
    blank |= {("truth", name): np.zeros((1, *actor.sizes.of_truth(name)), np.float32) for name in actor.truth}
    if keep_observations and not network.features_are_observations:
        blank |= {("observations", key): part for key, part in blank_rows(network.observation.space, 1).items()}
    return {key: np.empty((rows, *row.shape[1:]), row.dtype) for key, row in blank.items()}


@torch.no_grad()
def collect(
    runner: Runner, network: Network, actor: Actor, ticks: int, columns: Columns, rng: np.random.Generator
) -> Rollout:
    """Play so many ticks. The samples go into `columns`, which need room for one tick more."""
    shape, agents = (runner.worlds, len(runner.units)), runner.worlds * len(runner.units)
    if runner.memory is None:
        runner.memory = network.blank_memory(agents)
    if runner.memory is not None:
        columns["memory"][:agents] = _as_array(runner.memory)
    writer = _Writer(runner, network, actor, columns)
    values, final_values = np.zeros((2, ticks + 1, *shape), np.float32)
    places, transitions = [], list[Transition]()

    for tick in range(ticks):
        legal = _Legal.of(runner)
        own, batch, values[tick], runner.memory = writer.evaluate(legal, legal.has_choice)
        rows = writer.keep(own)
        choices = draw(actor.behaviour(batch), columns["masks"][rows], rng, columns["old_log_probs"][rows])
        columns["actions"][rows] = choices
        labels, said = (each.take(own) for each in runner.teacher_choices()) if actor.needs_teacher else (-1, -1)
        columns["teacher_actions"][rows] = labels
        if (speech := batch.speech) is not None:
            columns["speech.teacher_actions"][rows] = said
            masks, log_probs = columns["speech.masks"][rows], columns["speech.old_log_probs"][rows]
            columns["speech.actions"][rows] = symbols = draw(actor.speech_behaviour(speech), masks, rng, log_probs)
            choices = choices + runner.arena.rules.num_actions * symbols
        places.append(tick * agents + own)

        actions = np.zeros((runner.worlds, runner.arena.num_units), np.int64)
        actions.put(writer.in_arena[own], choices)
        transitions.append(runner.play(actions))
        if (truncated := (runner.step.truncated & ~runner.step.terminated)[:, None]).any():
            # A game's last tick has no masks, so it is valued by those of the tick before.
            final_values[tick] = truncated * writer.evaluate(legal, has_choice=_able(runner))[2]
        runner.restart(transitions[-1].over)

    legal = _Legal.of(runner)
    values[-1] = writer.evaluate(legal, legal.has_choice)[2]
    runner.stagger()
    rollout = Rollout(
        columns={key: column[: writer.filled] for key, column in columns.items()},
        places=np.concatenate(places),
        team_of=runner.team_of,
        values=values,
        final_values=final_values[:-1],
        results=runner.league.take_results(),
        **dict(zip(Transition._fields, map(np.stack, zip(*transitions, strict=True)), strict=True)),
    )
    rollout.columns["old_values"][:] = rollout.by_sample(values)
    rollout.columns["over"][:] = rollout.over.take(rollout.places // shape[1])
    return rollout


class _Legal(NamedTuple):
    """The learners' masks as bits, (worlds, learners) each: of the first 64 actions, and of all casts."""

    first: Array
    casts: Array

    @classmethod
    def of(cls, runner: Runner) -> "_Legal":
        return cls(runner.knowledge.slots.legal[:, runner.units], runner.knowledge.slots.casts[:, runner.units])

    @property
    def has_choice(self) -> Array:
        return self.first > 1

    def masks(self, places: Array, actions: int) -> Array:
        return unpacked(self.first.take(places), self.casts.take(places), actions)


class _Writer:
    """Writes the present tick's samples after those that are kept, and runs the network on them."""

    def __init__(self, runner: Runner, network: Network, actor: Actor, columns: Columns) -> None:
        self._runner, self._network, self._actor, self._columns = runner, network, actor, columns
        self._tensors = {key: torch.from_numpy(column) for key, column in columns.items() if key not in _KNOWN_LATER}
        self.filled = self._teams_filled = 0
        # By place in (worlds, learners): the index in (worlds, units), the one in (worlds, teams), and the slot.
        worlds = np.arange(runner.worlds)[:, None]
        self.in_arena = (worlds * runner.arena.num_units + runner.units).ravel()
        self._team = (worlds * len(runner.teams) + runner.team_of).ravel()
        self._slots = np.tile(runner.slots, runner.worlds)
        self._teams = runner.worlds * len(runner.teams)
        self._averages = runner.shares_rewards and not actor.whole_teams

    def evaluate(self, legal: _Legal, has_choice: Array) -> tuple[Array, Batch, Array, Tensor | None]:
        """The places in (worlds, learners) that get a sample, their batch, every unit's value, and the next memory."""
        runner, network, actor, columns = self._runner, self._network, self._actor, self._columns
        can_speak = runner.can_speak() if network.observation.signals.symbols else None
        own = self._places(has_choice if can_speak is None else has_choice | can_speak)
        rows = slice(self.filled, self.filled + len(own))
        observations, units = runner.observations(), runner.observation_rows[own]
        out: dict[str, Arrays] = {"features": {}, "observations": {}, "truth": {}}
        for key in (key for key in columns if isinstance(key, tuple)):
            out[key[0]][key[1]] = columns[key][rows]

        network.write_features(observations, units, out["features"])
        for key, part in out["observations"].items():
            rows_here = observations[key].shape[1:]
            if rows_here != part.shape[1:]:  # In a mixture, a smaller scenario has fewer entities.
                part[:] = 0
                part = part[:, : rows_here[0]]
            observations[key].take(units, axis=0, out=part, mode="clip")  # Any other mode goes through a buffer.
        for name, part in out["truth"].items():
            whole = runner.of_learners(partial(truth_column, runner.arena, name=name, sizes=actor.sizes))
            part[:] = whole.reshape(-1, *part.shape[1:])[own]
        states = runner.critic_input()
        states, teams = states.reshape(self._teams, states.shape[-1]), self._team[own]
        columns["states"][self._teams_filled :][: self._teams] = states
        columns["team"][rows], columns["slots"][rows] = self._teams_filled + teams, self._slots[own]
        columns["masks"][rows] = network.spec.blind or legal.masks(own, columns["masks"].shape[1])
        columns["has_choice"][rows] = has_choice.take(own)
        if can_speak is not None:
            columns["speech.has_choice"][rows] = speaks = can_speak.take(own)
            columns["speech.masks"][rows, 0], columns["speech.masks"][rows, 1:] = True, speaks[:, None]

        outputs = network.decide_quickly(network.tensors(out["features"]), runner.memory)
        batch = Batch(self._tensors, rows, network, self._teams)
        batch.set_outputs(outputs.logits, outputs.values, lambda: outputs.further, outputs.speech)
        batch.states, batch.team_of = network.tensors({"states": states, "teams": teams}).values()
        values = _as_array(actor.values(batch))
        if self._averages:
            values = (np.bincount(teams, values) / np.bincount(teams))[self._team]
        return own, batch, values.reshape(has_choice.shape), outputs.memory

    def keep(self, own: Array) -> slice:
        """The rows of the samples that were written last."""
        self.filled, self._teams_filled = self.filled + len(own), self._teams_filled + self._teams
        return slice(self.filled - len(own), self.filled)

    def _places(self, has_choice: Array) -> Array:
        """The learners with a choice, and in a team without any, one unit for its value: a living one if possible."""
        runner = self._runner
        if not self._averages or runner.memory is not None:
            return np.arange(has_choice.size)
        kept, alive = has_choice.copy(), runner.step.alive[:, runner.units]
        for start, stop in zip(runner.firsts, [*runner.firsts[1:], len(runner.units)], strict=True):
            waiting = np.flatnonzero(~kept[:, start:stop].any(axis=1))
            kept[waiting, start + alive[waiting, start:stop].argmax(axis=1)] = True
        return np.flatnonzero(kept)


def _able(runner: Runner) -> Array:
    """Who has a choice, found without masks."""
    return runner.of_learners(lambda state: (state.me.alive > 0) & (state.me.stun == 0) & (state.me.windup == 0))


def _as_array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().cpu().numpy()

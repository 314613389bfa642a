"""The league is the default set of opponents: the learner itself, frozen past selves, and fixed baselines.

| opponent | share of the updates | by default |
|---|---|---|
| the learner itself, with every team learning | seven eighths of `self_play` | 0.66 |
| its past selves, of which `snapshots` are kept | one eighth of `self_play` | 0.09 |
| the `baselines`, by default `tricks` and `utility` | the rest | 0.25 |

- Within their shares, baselines and past selves are drawn in proportion to 1.05 minus the learner's score in about the
  last 1,000 games against each. So the learner mostly meets those that still beat it.
- A snapshot is taken every `snapshot_every` updates. If the pool is full, it replaces the past self that the learner
  beats most easily. Until the first one, the learner itself has the past selves' share.
- Any policy can be a baseline, such as the run of a [best response][fogline.training.exploit].
- `snapshots=0` turns self-play off, and leaves a mix of the baselines.
- A run's evaluations are against its baselines, or its one named opponent. `opponent="self"` has no other members, and
  is evaluated against `random-v0` and `utility-v1`.

[Run.league][fogline.training.Run.league] has the standings.
"""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from fogline.agents.networks.base import Network
from fogline.agents.neural import NeuralPolicy
from fogline.envs import Policy, TeamWorldState
from fogline.envs.policies.seating import ask
from fogline.training.runs.folder import Member, Standings
from fogline.training.settings.schema import SELF

PAST = "self@"
_RECENT_GAMES = 1000  # How far back a score or a rating looks.
_FLOOR = 0.05  # A beaten opponent is still met now and then, so that it is not forgotten.
_PAST_SHARE = 1 / 8  # Of self-play. Against a past self only one seat learns, so it costs twice as much.
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread most evenly over [0, 1).
_ELO_PER_SCORE = 1600 / np.log(10)  # The slope of the Elo curve at an even match.

Results = dict[str, tuple[int, float]]  # opponent -> games, and the learner's points in them


@dataclass(frozen=True)
class Lineup:
    """Whom to meet next, how often, and the networks of those that are copies of the learner."""

    probabilities: dict[str, float]
    networks: dict[str, Network]

    @property
    def kind(self) -> str:
        """Of a lineup from `turn`: the one opponent's name, or PAST."""
        return self._kind(next(iter(self.probabilities)))

    def turn(self, update: int) -> "Lineup":
        """The part of it that this update meets: one opponent, or all the past selves.

        A script is asked once a tick whatever the number of its games, so it is cheaper to give it a whole batch now
        and then than a few games always.
        """
        names, ends = list(self.probabilities), np.cumsum(list(self.probabilities.values()))
        kind = self._kind(names[np.searchsorted(ends, update * _GOLDEN % 1 * ends[-1], side="right")])
        probabilities = {name: share for name, share in self.probabilities.items() if self._kind(name) == kind}
        return Lineup(
            _shares(probabilities), {name: self.networks[name] for name in probabilities if name in self.networks}
        )

    def _kind(self, name: str) -> str:
        return PAST if name in self.networks and name != SELF else name


class Pool:
    """The league's standings and snapshots. `self_play` is the share of the learner and its past selves."""

    def __init__(self, fixed: list[str], learner: Network, snapshots: int, self_play: float) -> None:
        self.rating = 1000.0
        self.members = {name: self._newcomer(name) for name in fixed}
        self.networks: dict[str, Network] = {}
        self._learner, self._capacity, self._self_play = learner, snapshots, self_play
        if snapshots or not fixed:
            self._add(SELF)

    def lineup(self) -> Lineup:
        """Baselines, and past selves, are drawn in proportion to how often they still win."""
        if SELF in self.networks:
            self.networks[SELF].load_state_dict(self._learner.state_dict())
        weights = {name: 1 - member.score + _FLOOR for name, member in self.members.items()}
        fixed = {name: weight for name, weight in weights.items() if name not in self.networks}
        if not self.networks:
            return Lineup(_shares(fixed), {})
        share = self._self_play if fixed else 1.0
        past = _shares({name: weights[name] for name in self.networks if name != SELF}, share * _PAST_SHARE)
        selves = {SELF: share - sum(past.values()), **past}
        return Lineup(_shares(fixed, 1 - share) | selves, dict(self.networks))

    def record(self, results: Results) -> None:
        """Update scores and Elo ratings. The first fixed opponent anchors the scale at 1000."""
        anchor = next(iter(self.members))
        for name, (games, points) in results.items():
            if (member := self.members.get(name)) is None:
                continue  # A snapshot that was dropped during these games.
            member.games += games
            share = min(1.0, games / min(member.games, _RECENT_GAMES))
            member.score += share * (points / games - member.score)
            if name != SELF:
                expected = 1 / (1 + 10 ** ((member.rating - self.rating) / 400))
                change = float(min(0.5, games / _RECENT_GAMES) * _ELO_PER_SCORE * (points / games - expected))
                if name == anchor:
                    self.rating += change
                else:
                    self.rating += change / 2
                    member.rating -= change / 2
        if SELF in self.members:
            self.members[SELF].rating = self.rating

    def snapshot(self, steps: int) -> None:
        """Freeze a copy of the learner. A full pool drops the snapshot that the learner beats most easily."""
        if not self._capacity:
            return
        while len(past := [name for name in self.networks if name != SELF]) >= self._capacity:
            weakest = max(past, key=lambda name: self.members[name].score)
            del self.members[weakest], self.networks[weakest]
        self._add(f"{PAST}{steps}")

    def standings(self) -> Standings:
        """Everything but the networks' weights."""
        return Standings(rating=self.rating, members=list(self.members.values()), networks=list(self.networks))

    def restore(self, standings: Standings) -> None:
        """Take up `standings`. The caller then loads the weights into `networks`."""
        members = {member.name: member for member in standings.members}
        if members.keys() != (expected := {*self.members, *standings.networks}):
            raise ValueError(f"its opponents are {sorted(members)}, not {sorted(expected)}")
        for name in standings.networks:
            self._add(name)
        self.rating, self.members = standings.rating, members

    def _newcomer(self, name: str) -> Member:
        return Member(name=name, games=0, score=0.5, rating=self.rating)

    def _add(self, name: str) -> None:
        self.members[name] = self._newcomer(name)
        self.networks[name] = copy.deepcopy(self._learner).cpu().requires_grad_(False)


class League:
    """A Policy that gives each game to one policy from the lineup. Tell it of every finished game with `record`."""

    def __init__(self, fixed: Mapping[str, Policy], num_worlds: int, seed: int) -> None:
        self._policies = dict(fixed)
        self._seed = seed
        self._rng = np.random.default_rng([seed, 1])
        self._names: list[str] = []  # Only ever grows, so that a number means one opponent.
        self._cumulative = np.zeros(0)  # of the names' probabilities
        self._playing = np.full(num_worlds, -1)  # (worlds,): an index into _names
        self._results: Results = {}

    def seat(self, lineup: Lineup) -> None:
        """Draw future games from `lineup`. Games under way keep their opponent."""
        for name, network in lineup.networks.items():
            if isinstance(policy := self._policies.get(name), NeuralPolicy):
                policy.network = network
            else:
                self._policies[name] = NeuralPolicy(network, seed=self._seed, name=name)
        self._names += [name for name in lineup.probabilities if name not in self._names]
        self._cumulative = np.cumsum([lineup.probabilities.get(name, 0.0) for name in self._names])
        self.draw(np.flatnonzero(self._playing < 0))
        needed = {*lineup.probabilities, *(self._names[index] for index in np.unique(self._playing))}
        self._policies = {name: policy for name, policy in self._policies.items() if name in needed}

    def act(self, state: TeamWorldState) -> np.ndarray:
        playing = self._playing[state.worlds]
        present = np.bincount(playing).nonzero()[0].tolist()
        if len(present) == 1:
            return self._ask(present[0], state)
        actions = np.zeros(state.shape, np.int64)
        for index in present:
            rows = np.flatnonzero(playing == index)
            actions[rows] = self._ask(index, state.select(worlds=rows))
        return actions

    def record(self, worlds: np.ndarray, scores: np.ndarray) -> None:
        """The games in `worlds` ended with these scores for the learner. Their next opponents are drawn."""
        for index, score in zip(self._playing[worlds].tolist(), np.asarray(scores).tolist(), strict=True):
            games, points = self._results.get(self._names[index], (0, 0.0))
            self._results[self._names[index]] = (games + 1, points + score)
        self.draw(worlds)

    def take_results(self) -> Results:
        """The results since the last call."""
        results, self._results = self._results, {}
        return results

    def _ask(self, index: int, state: TeamWorldState) -> np.ndarray:
        return ask(self._policies[self._names[index]], self._names[index], state)

    def draw(self, worlds: np.ndarray) -> None:
        """Choose who plays the next game in these worlds."""
        self._playing[worlds] = self._cumulative.searchsorted(
            self._rng.random(len(worlds)) * self._cumulative[-1], "right"
        )


def summed(results: Iterable[Results]) -> Results:
    total: Results = {}
    for each in results:
        for name, (games, points) in each.items():
            before = total.get(name, (0, 0.0))
            total[name] = (before[0] + games, before[1] + points)
    return total


def _shares(weights: Mapping[str, float], whole: float = 1.0) -> dict[str, float]:
    total = sum(weights.values())
    return {name: whole * weight / total for name, weight in weights.items()}

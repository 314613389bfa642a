"""The games of one scenario against one kind of opponent, which keep running from one rollout to the next."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from fogline.agents.observation import Arrays, as_rows
from fogline.envs import Arena, Scenario
from fogline.envs.policies import policy_name
from fogline.envs.policies.knowers import PerKnower
from fogline.envs.policies.seating import Seating, ask
from fogline.envs.support.columns import Array
from fogline.envs.support.scores import team_scores
from fogline.training.algorithms.critic import tallies
from fogline.training.algorithms.games import Games
from fogline.training.config import REFERENCE, SELF
from fogline.training.league import League, Lineup, Results

_OUTCOME = 0  # of the reward's components


@dataclass(frozen=True)
class Tick:
    """What a step gave the learners. A stream is those who share a value: a team, or a single unit."""

    rewards: Array  # (worlds, streams)
    shaped: Array  # (worlds, streams): the part of them that is not the outcome
    ended: Array  # (worlds, streams): nothing that follows is owed to this tick
    over: Array  # (worlds,): a game has ended
    cut: Array  # (worlds,): by truncation. It stands still until `go_on`.
    merits: Array  # (worlds, learners): damage dealt and health regained, less damage taken


class Table:
    """In self-play all teams learn. Otherwise the one in the configured seat does, and a League plays the rest."""

    def __init__(self, games: Games, scenario: Scenario, self_play: bool, seed: int, portion: float = 1) -> None:
        config, self._games, self._self_play = games.config, games, self_play
        teams = range(len(scenario.teams)) if self_play else range(config.seat, config.seat + 1)
        self.worlds = games.worlds(sum(scenario.teams[team].size for team in teams), portion)
        self.arena = arena = Arena(scenario, self.worlds, autoreset=config.max_cycles is None, **games.arena_options())
        self.teams = arena.teams[teams.start : teams.stop]
        self.units = slice(self.teams[0].units.start, self.teams[-1].units.stop)
        self.learners = self.units.stop - self.units.start
        self.team_of = arena.rules.team_of[self.units].astype(np.intp) - teams.start
        apart = config.algo in REFERENCE or (games.reward is not None and config.reward != "dense")
        self.stream_of = np.arange(self.learners) if apart else self.team_of
        self.firsts = np.flatnonzero(np.diff(self.stream_of, prepend=-1))  # each stream's first learner
        self.memory: Tensor | None = None
        self.step = arena.reset(seed=seed)

        rivals = [team.world_state for team in arena.teams if team.id not in teams]
        opponents = {name: PerKnower(policy, rivals) for name, policy in games.opponents.items()}
        self._league, self._others = League(opponents, self.worlds, seed), Seating(arena)
        for rival in rivals:
            self._others.seat(self._league, rival.team)
        pupils = [team.world_state for team in self.teams]
        self._teacher = None if games.teacher is None else PerKnower(games.teacher, pupils)
        self._own_games = (0, 0.0)
        self._can_drop_out = len(arena.teams) > 2 and not scenario.respawn and games.reward is None
        self._out = np.zeros((self.worlds, len(self.firsts)), bool)
        groups = min(scenario.clock, config.max_cycles or scenario.clock) // config.horizon
        self._rollouts_to_restart = np.arange(self.worlds) % max(1, groups)

    def seat(self, lineup: Lineup) -> None:
        if not self._self_play:
            self._league.seat(lineup)

    def observations(self) -> Arrays:
        """A row for every unit of every world."""
        return as_rows(self._games.observation.adapted(self.step.observations, self.arena.rules))

    def legal(self) -> Array:
        """(worlds, learners) uint64: a bit per action."""
        return np.concatenate([team.world_state.legal for team in self.teams], axis=1)

    def able(self) -> Array:
        """(worlds, learners): who has a choice, found without masks, which a game's last tick lacks."""
        everyone = [team.world_state.me for team in self.teams]
        return np.concatenate([(me.alive > 0) & (me.stun == 0) & (me.windup == 0) for me in everyone], axis=1)

    def states(self, width: int) -> Array:
        """(worlds, learning teams, width): what the critic is told of each, padded with zeros."""
        if self._games.config.critic == "tallies":
            return tallies(self.arena, [team.id for team in self.teams])
        states = np.zeros((self.worlds, len(self.teams), width), np.float32)
        if width:
            for number, team in enumerate(self.teams):
                states[:, number, : self.arena.state_space.shape[0]] = self.arena.state(team.id)
        return states

    def labels(self) -> Array:
        """(worlds, learners): what the teacher would do."""
        teacher, name = self._teacher, policy_name(self._games.teacher)
        assert teacher is not None
        return np.concatenate([ask(teacher, name, team.world_state) for team in self.teams], axis=1)

    def play(self, actions: Array) -> Tick:
        """Step with the learners' `actions` (worlds, units), and the opponents' own."""
        self._others.act(actions)
        health = self._felt("health")
        self.step = step = self.arena.step(actions)
        over, teams = step.terminated | step.truncated, self.teams[0].id + self.team_of[self.firsts]
        rewards = step.rewards[:, self.units.start + self.firsts]
        built_in = self._games.reward is None
        shaped = rewards - step.reward_components[:, teams, _OUTCOME] if built_in else np.zeros_like(rewards)
        ended = np.repeat(over[:, None], len(self.firsts), axis=1)
        if self._can_drop_out:
            self._settle_the_fallen(rewards, shaped, ended, teams)
        if len(finished := np.flatnonzero(over)):
            self._record(finished)
        taken = self._felt("taken")
        mended = (self._felt("health") - health + taken).clip(0, self._felt("healed"))  # Wasted healing earns nothing.
        merits = self._felt("dealt") + mended - np.float32(self._games.config.credit_taken) * taken
        return Tick(rewards, shaped, ended, over, step.truncated & ~step.terminated, merits)

    def go_on(self, over: Array) -> None:
        """Forget the games that are over, and start new ones where the arena has not."""
        if over.any():
            self._out[over], self._rollouts_to_restart[over] = False, 0
            if self.memory is not None:
                self.memory.view(self.worlds, self.learners, -1)[np.flatnonzero(over)] = 0
            if not self.arena.autoreset:
                self.step = self.arena.reset(worlds=over)

    def stagger(self) -> None:
        """Restart some first games after each of the first rollouts, or all would stay at one hour of the clock."""
        self._rollouts_to_restart -= 1
        if (due := self._rollouts_to_restart == 0).any():
            if self.arena.autoreset:
                self.step = self.arena.reset(worlds=due)
            self.go_on(due)

    def take_results(self) -> Results:
        """Since the last call. In self-play they are those of the configured seat."""
        own, self._own_games = self._own_games, (0, 0.0)
        return self._league.take_results() | ({SELF: own} if own[0] else {})

    def _felt(self, name: str) -> Array:
        """(worlds, learners): a copy of what each knows of itself."""
        return np.concatenate([getattr(team.world_state.me, name) for team in self.teams], axis=1)

    def _record(self, worlds: Array) -> None:
        step = self.step
        scores = np.where(step.terminated[worlds], team_scores(step.ranks[worlds])[:, self._games.config.seat], 0.5)
        if self._self_play:
            self._own_games = (self._own_games[0] + len(worlds), self._own_games[1] + float(scores.sum()))
        else:
            self._league.record(worlds, scores)

    def _settle_the_fallen(self, rewards: Array, shaped: Array, ended: Array, teams: Array) -> None:
        """A team that is wiped out while others fight on gets its outcome now, not long after its last action."""
        rules = self.arena.rules
        standing = np.logical_or.reduceat(self.step.alive, rules.teams.first, axis=1)
        fell = ~standing[:, teams] & ~self._out & ~ended
        if fell.any():
            ahead = standing.sum(axis=1, keepdims=True)
            tied = fell[:, np.unique(teams, return_index=True)[1]].sum(axis=1, keepdims=True)
            rewards += fell * (rules.num_teams - tied - 2 * ahead) * rules.teams.pay[teams, _OUTCOME]
        rewards[self._out] = shaped[self._out] = 0
        self._out |= fell
        ended |= self._out

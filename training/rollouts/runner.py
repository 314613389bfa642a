"""The games of one assignment, which keep running from one rollout to the next.

For speed, the arena's step writes only what is learnt from: the learners' observations, and the critic's features.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
from torch import Tensor

from fogline.agents.observation import Arrays, as_rows
from fogline.envs import Arena, Policy, TeamWorldState
from fogline.envs.policies import policy_name
from fogline.envs.policies.knowers import PerKnower
from fogline.envs.policies.seating import Seating, ask
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.scores import team_scores
from fogline.training.rollouts.games import Assignment, Games
from fogline.training.rollouts.league import League, Lineup
from fogline.training.rollouts.rewards import OUTCOME, SHAPED, ShapedReward
from fogline.training.rollouts.truth import critic_input
from fogline.training.settings.schema import SELF


class Transition(NamedTuple):
    """What a tick gave the learners. `Rollout` says what each is."""

    rewards: Array
    scenario_rewards: Array
    shaped_rewards: Array
    ended: Array
    over: Array
    dealt: Array
    taken: Array


class Runner:
    """In self-play all teams learn. Otherwise the one in the run's seat does, and a League plays the others.

    Its arrays are (worlds, learners) unless they say otherwise.

    Attributes:
        states: the learners of each learning team.
        units, team_of, slots: (learners,): its number in the arena, its team among `states`, and its place there.
        league: the opponents, and the results of the run's seat against them. In self-play it has no team to play.
        critic_input: gives the present (worlds, learning teams, features) of the kind that `critic` names.
        shares_rewards: whether a team's learners have so far always been paid alike.
    """

    def __init__(self, games: Games, assignment: Assignment, seed: int, critic: str | None = None) -> None:
        settings, scenario = games.settings, games.scenarios[assignment.scenario]
        if assignment.lineup.networks:
            scenario = settings.among_selves(scenario)
        self._games, self.worlds = games, assignment.worlds
        self.reward = ShapedReward(games.reward, self._before_paying)
        self.arena = arena = Arena(
            scenario, self.worlds, reward=self.reward, autoreset=settings.max_cycles is None, **games.arena_options()
        )
        learners = settings.learners_in(scenario, assignment.lineup.kind == SELF)
        self.states = [arena.teams[team].world_state.select(sessions=slice(count)) for team, count in learners.items()]
        self.teams, self.knowledge = list(learners), arena._batch.knowledge
        self.units = np.concatenate([state.units for state in self.states])
        self.slots = np.concatenate([state.slots for state in self.states])
        self.team_of = np.cumsum(self.slots == 0) - 1
        self.firsts = np.flatnonzero(self.slots == 0)  # each team's first learner
        assert arena._task is not None
        arena._task.serve_only(self.units)
        shown, worlds = arena._task.units, np.arange(self.worlds)[:, None]
        self.observation_rows = (worlds * len(shown) + shown.searchsorted(self.units)).ravel()
        self.critic_input = critic_input(arena, self.teams, critic, games.sizes)
        self.step = arena.reset(seed=seed)

        self.memory: Tensor | None = None
        self.shares_rewards = self._pays_as_the_scenario = True

        self._others = Seating(arena)
        rivals = [team.world_state for team in arena.teams if team.id not in learners]
        self.league, self._allies = self._seated(games.opponents, rivals, seed), None
        if games.allies:  # Past selves have them too, as they learnt to play beside them.
            teams = [team for team in arena.teams if team.id in learners or assignment.lineup.networks]
            places = [team.world_state.select(sessions=slice(settings.learners, None)) for team in teams]
            self._allies = self._seated(games.allies, places, seed + 1)
            self._allies.seat(
                Lineup({name: settings.allies.count(name) / len(settings.allies) for name in games.allies}, {})
            )
        self._teacher = None if games.teacher is None else PerKnower(games.teacher, self.states)
        self._teacher_speaks = False

        self._can_drop_out = len(arena.teams) > 2 and not scenario.respawn
        self._out = np.zeros((self.worlds, len(arena.teams)), bool)
        groups = min(scenario.clock, settings.max_cycles or scenario.clock) // settings.horizon
        self._rollouts_to_restart = np.arange(self.worlds) % max(1, groups)

    def observations(self) -> Arrays:
        """The learners' are at `observation_rows`."""
        return as_rows(self._games.observation.adapted(self.step.observations, self.arena.rules))

    def of_learners(self, read: Callable[[TeamWorldState], Array]) -> Array:
        """A copy of what `read` gives for each team's learners."""
        return np.concatenate([read(state) for state in self.states], axis=1)

    def can_speak(self) -> Array:
        rules = self.arena.rules
        return self.step.alive[:, self.units] & (rules.teams.symbols[rules.team_of[self.units]] > 0)

    def teacher_choices(self) -> tuple[Array, Array]:
        """Its actions, and its symbols or -1.

        A teacher that has never spoken has no code to teach. Nor does it listen, as the learners make up their own.
        """
        if (teacher := self._teacher) is None:
            raise InputError("the algorithm's needs_teacher is true, but the run has no teacher: give it `imitate`")
        name = policy_name(self._games.teacher)
        with nullcontext() if self._teacher_speaks else self.knowledge.hearing(0):
            chosen = self.of_learners(lambda state: ask(teacher, name, state))
        symbols, actions = np.divmod(chosen, self.arena.rules.num_actions)
        self._teacher_speaks |= bool(symbols.any())
        return actions, symbols if self._teacher_speaks else np.full_like(symbols, -1)

    def play(self, actions: Array) -> Transition:
        """Step with the learners' `actions` (worlds, units), and everyone else's own."""
        self._others.act(actions)
        self._health = self._own("health")
        team_ids = self.arena.rules.team_of[self.units]
        was_out = self._out[:, team_ids]
        self.step = step = self.arena.step(actions)
        over = step.terminated | step.truncated
        rewards, scenario_rewards = step.rewards[:, self.units], self.reward.scenario_rewards[:, self.units]
        if self._games.reward is not None:
            self.shares_rewards &= np.array_equal(rewards, rewards[:, self.firsts[self.team_of]])
            self._pays_as_the_scenario &= np.allclose(rewards, scenario_rewards)

        ended = np.repeat(over[:, None], len(self.units), axis=1)
        if self._can_drop_out and self._pays_as_the_scenario:
            rewards[was_out] = scenario_rewards[was_out] = 0
            ended |= self._out[:, team_ids]
        if over.any():
            self._record(np.flatnonzero(over))
        shaped = step.reward_components[..., SHAPED].sum(axis=-1)[:, team_ids]
        return Transition(rewards, scenario_rewards, shaped, ended, over, self._dealt, self._taken)

    def restart(self, over: Array) -> None:
        """Forget the games that are `over` (worlds,), and start new ones where the arena has not."""
        if over.any():
            self._out[over], self._rollouts_to_restart[over] = False, 0
            if self.memory is not None:
                self.memory.view(self.worlds, len(self.units), -1)[np.flatnonzero(over)] = 0
            if not self.arena.autoreset:
                self.step = self.arena.reset(worlds=over)

    def stagger(self) -> None:
        """Restart some first games after each of the first rollouts, so that the games are at different ticks."""
        self._rollouts_to_restart -= 1
        if (due := self._rollouts_to_restart == 0).any():
            if self.arena.autoreset:
                self.step = self.arena.reset(worlds=due)
            self.restart(due)

    def _seated(self, policies: Mapping[str, Policy], places: Sequence[TeamWorldState], seed: int) -> League:
        league = League({name: PerKnower(policy, places) for name, policy in policies.items()}, self.worlds, seed)
        for place in places:
            self._others.seat(league, place.team, place.slots)
        return league

    def _before_paying(self) -> Array | float:
        """Within the step, as a game's last blows are gone once it has started anew."""
        self._note_damage()
        return self._drop_out() if self._can_drop_out and self._pays_as_the_scenario else 0.0

    def _note_damage(self) -> None:
        felt = self.knowledge.felt
        self._taken = felt.taken[:, self.units]
        regained = self._own("health") - self._health + self._taken
        self._dealt = felt.dealt[:, self.units] + np.minimum(np.maximum(regained, 0), felt.healed[:, self.units])

    def _own(self, column: str) -> Array:
        """What each learner knows of itself."""
        return self.knowledge.roster.columns[column][:, self.arena.rules.knower_of[self.units], self.units]

    def _record(self, worlds: Array) -> None:
        step, seat = self.step, self._games.settings.seat
        self.league.record(worlds, np.where(step.terminated[worlds], team_scores(step.ranks[worlds])[:, seat], 0.5))
        if self._allies is not None:
            self._allies.draw(worlds)

    def _drop_out(self) -> Array:
        """(worlds, teams): the outcome of each that has just been wiped out while others fight on.

        It is paid now, and not long after the team's last action. A user's reward finds it among the components.
        """
        rules, world = self.arena.rules, self.arena.world
        standing = np.logical_or.reduceat(world.units.health > 0, rules.teams.first, axis=1)
        over = world.match.terminated | world.match.truncated
        fell = ~standing & ~self._out & ~over[:, None]
        self._out |= fell
        ahead, behind = standing.sum(axis=1), (self._out & ~fell).sum(axis=1)
        return fell * (behind - ahead)[:, None] * rules.teams.pay[:, OUTCOME]

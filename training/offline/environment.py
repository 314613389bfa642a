"""The Gymnasium environment of a data set, which Minari's `recover_environment()` makes."""

import os
from collections.abc import Container, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from fogline.envs import Arena, Scenario, Seating, Step, policy_name
from fogline.envs.adapters.arguments import checked_action, game_over
from fogline.envs.adapters.display import METADATA, Display
from fogline.envs.adapters.infos import session_infos
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.adapters.observations import Observations
from fogline.envs.arena.checks import checked_team
from fogline.envs.policies.choices import choice_counts, silenced
from fogline.envs.policies.names import PolicyName
from fogline.envs.policies.registry import registered
from fogline.envs.policies.trained_on import Sides, sides_for
from fogline.envs.scenario.by_team import plain
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.rules import rules_of
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.schedule import arrangements
from fogline.training.identity.digests import policy_digest


class DatasetEnv(gymnasium.Env[Any, Any]):
    """The Gymnasium environment that a data set's `recover_environment()` makes. You play one unit.

    The recorded policy decides for that unit's whole team, as it did in the data, and your action then replaces that
    unit's. So an episode's seed, options and actions play it again, if the other policies draw only from
    `state.random`, as Fogline's own do. Data sets of format version 1 have no environment.

    The data set supplies the arguments, and any that you give to `recover_environment` replace its own. A file never
    causes an import, so you are asked for a policy, an observation, a reward or a mod that was your own code. You are
    also asked for a policy whose file has changed or moved.

    Args:
        scenario: The scenario.
        allies: The recorded policy, which plays your team-mates and any other teams on your side.
        opponent: The policy of the other teams.
        policy_seed: Seeds those two policies.
        agent: The unit that you play if `reset` names none, such as `"red_0"`. By default it is the first.
        observation: A built-in observation's name, or your own.
        reward: `"dense"` or your own function, in place of the scenario's reward.
        render_mode: `"human"`, `"rgb_array"` or `"ansi"`.
        render_team: Draw only what this team knows.
        mask_in_observation: Observe a `Dict` of `"observation"` and `"action_mask"`.
        **options: Those of an `Arena`, such as `maps`, `kits`, `vision`, `radio`, `mods`, `max_cycles` and `backend`. A
            pair for `vision` or `radio` is (allies, opponent).

    Attributes:
        arena (Arena): The arena of the present episode. With a pair, each arrangement of the seats has its own.
        layout: Where each field lies in a built-in observation.
    """

    metadata = METADATA

    def __init__(
        self,
        scenario: Any,
        allies: Any,
        opponent: Any,
        *,
        policy_seed: int = 0,
        agent: str | None = None,
        observation: Any = "slots",
        reward: Any = None,
        render_mode: str | None = None,
        render_team: int | str | None = None,
        mask_in_observation: bool = False,
        **options: Any,
    ) -> None:
        scenario = Scenario.from_stored(scenario) if isinstance(scenario, Mapping) else scenario
        task = {"observation": _recovered("observation", observation), "reward": _recovered("reward", reward)}
        game = {name: options.pop(name, None) for name in ("maps", "kits", "vision", "radio", "mods")}
        self._sides = sides_for([], [], scenario, **game)
        self._arenas: dict[Scenario, Arena] = {}
        self._arena_options = task | options
        self._policies, self._policy_seed = {"allies": allies, "opponent": opponent}, policy_seed
        self._seatings: dict[tuple[int, frozenset[int]], Seating] = {}
        self.arena = arena = self._arena_for({0})
        self._default_unit = self._unit = 0 if agent is None else self._unit_of(agent)
        self._latest: Step | None = None
        self._choices = recorded_choices(self._sides)
        self._observations = Observations(arena, mask_in_observation, choices=self._choices)
        self._display, self._render_team = Display(arena, render_mode, render_team), render_team
        self.layout, self.render_mode = arena.layout, render_mode
        self.metadata = dict(METADATA)  # Gymnasium's vectorisers write into it
        self.observation_space, self.action_space = self._observations.space, Discrete(self._choices)

    @property
    def agent(self) -> str:
        """The name of the unit that you play in this episode."""
        return self.arena.agents[self._unit]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start a game.

        Args:
            seed: The game's own seed, as an episode's metadata has it.
            options: `"agent"` is the unit that you play. `"teams"` are the Team IDs that `allies` plays, while
                `opponent` plays the others. Other keys are ignored, so an episode's `options` can be given whole.

        Returns:
            The observation and the info, which has the `"action_mask"`.
        """
        seed = None if seed is None else whole_number("seed", seed, 0, 2**64 - 1)
        options = options or {}
        unit = self._unit_of(options["agent"]) if "agent" in options else self._default_unit
        self._seating = self._seating_for(int(self.arena.rules.team_of[unit]), options.get("teams"))
        self._unit = unit
        super().reset(seed=seed)
        if self._seating.arena is not self.arena:
            self.arena = self._seating.arena
            self._display.close()
            self._display = Display(self.arena, self.render_mode, self._render_team)
            seed = int(self.np_random.integers(2**63)) if seed is None else seed  # The last seed went to another arena.
        return self._perceive(self.arena.reset(None if seed is None else [seed]))

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one tick.

        Args:
            action: Your unit's action. On a radio it is `action + num_actions * symbol`.

        Returns:
            The observation, the reward, whether the game terminated, whether it was truncated, and the info.
        """
        before, action = self._begun(), checked_action(action, self.agent, self._choices)
        if before.terminated[0] or before.truncated[0]:
            raise game_over()
        actions = self._seating.act()
        actions[0, self._unit] = silenced(self.arena.rules, np.asarray(action), self.arena.rules.team_of[self._unit])
        observation, info = self._perceive(step := self.arena.step(actions))
        return observation, step.rewards.item(0, self._unit), step.terminated.item(0), step.truncated.item(0), info

    def action_masks(self) -> np.ndarray:
        """A bool array of shape (actions,), which is true for the legal actions. MaskablePPO calls this."""
        return agent_masks(self._begun(), lambda array: array[0, self._unit].copy(), self._choices)

    def render(self) -> Any:
        """Draw the game in the `render_mode`."""
        return self._display.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()

    def _unit_of(self, agent: str) -> int:
        if (name := find(agent, self.arena.agents)) is None:
            raise unknown("agent", agent, self.arena.agents)
        return self.arena.agents.index(name)

    def _arena_for(self, allied: Container[int]) -> Arena:
        if (scenario := self._sides.seated(allied)) not in self._arenas:
            self._arenas[scenario] = Arena(scenario, 1, threads=1, autoreset=False, **self._arena_options)
        return self._arenas[scenario]

    def _seating_for(self, own: int, teams: Any) -> Seating:
        """Each has policies of its own, so that no object plays two teams."""
        arena = self.arena
        if teams is None:
            teams = next(np.flatnonzero(seats) for seats in arrangements(len(arena.teams)) if seats[own])
        allied = frozenset({own, *(checked_team(arena.scenario, team) for team in teams)})
        if (own, allied) not in self._seatings:
            seating = Seating(self._arena_for(allied))
            for team in seating.arena.teams:
                if team.id != own or len(team.sessions) > 1:
                    role = "allies" if team.id in allied else "opponent"
                    entrant = _entrant(role, self._policies[role], self._policy_seed)
                    seating.seat(entrant.policy(), team.id, name=entrant.name)
            self._seatings[own, allied] = seating
        return self._seatings[own, allied]

    def _begun(self) -> Step:
        if self._latest is None:
            raise InputError("there is no game yet: call reset() first")
        return self._latest

    def _perceive(self, step: Step) -> tuple[Any, dict[str, Any]]:
        self._latest = step
        self._display.refresh()
        session = self._unit, int(self.arena.rules.team_of[self._unit])
        return self._observations.one(step, 0, self._unit), session_infos(step, [session], choices=self._choices)[0]


def recorded_choices(sides: Sides) -> int:
    """The size of the action space: the most that the recorded policy has in any seat."""
    return choice_counts(rules_of(sides.scenario))[-1]


def environment_spec(sides: Sides, policy: Any, opponent: Any, seed: int, observation: Any, reward: Any) -> EnvSpec:
    """What a data set stores of its DatasetEnv. Policies and code become dicts, unlike any that a user passes."""
    arguments = {
        "scenario": sides.seated([0]).model_dump(mode="json"),
        **plain(sides.pairs),
        "allies": _stored_policy(policy),
        "opponent": _stored_policy(opponent),
        "policy_seed": seed,
        "observation": _stored_code(observation),
        "reward": None if reward is None else _stored_code(reward),
    }
    return EnvSpec("fogline/Dataset-v0", "fogline.training:DatasetEnv", order_enforce=False, kwargs=arguments)


def _stored_code(spec: Any) -> dict[str, Any]:
    """`own` marks what its name cannot bring back."""
    return {"name": spec, "own": ":" in spec} if isinstance(spec, str) else {"name": policy_name(spec), "own": True}


def _stored_policy(spec: Any) -> dict[str, Any]:
    """One that may come from a file has a fingerprint, since the file may change."""
    name = policy_name(spec)
    if not isinstance(spec, str | os.PathLike) or getattr(spec, "code", None) or PolicyName.of(name).code:
        return {"name": name, "own": True}
    if isinstance(spec, str) and registered(name):
        return {"name": name, "own": False}
    if isinstance(spec, os.PathLike) or (PolicyName.of(name).is_path and PolicyName.of(name).file):
        name = os.path.abspath(os.path.expanduser(name))
    return {"name": name, "own": False, "fingerprint": policy_digest(name)}


def _recovered(argument: str, given: Any) -> Any:
    """What the user gave, or the name that the data set stored."""
    if not isinstance(given, Mapping):
        return given
    if given["own"] or PolicyName.of(given["name"]).code:
        raise InputError(
            f"this data set was made with code of your own, {given['name']}, and a file never causes an import: "
            f"pass it as recover_environment({argument}=...)"
        )
    return given["name"]


def _entrant(argument: str, given: Any, seed: int) -> Entrant:
    spec = _recovered(argument, given)
    if not isinstance(given, Mapping) or "fingerprint" not in given:
        return Entrant(spec, seed)
    remedy = f"pass a policy as recover_environment({argument}=...)"
    try:
        entrant = Entrant(spec, seed)
    except InputError as error:
        raise InputError(f"this data set's {spec} cannot be opened here: {remedy}. {error}") from error
    if entrant.fingerprint() != given["fingerprint"]:
        raise InputError(f"{spec} has changed since this data set was made: {remedy}")
    return entrant

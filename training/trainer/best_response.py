"""`exploit`: how well a fresh learner does against one frozen policy."""

import os
import pkgutil
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fogline.agents.champion import champion_path
from fogline.agents.code import network_among, observation_among
from fogline.envs import Scenario, make_policy
from fogline.envs.policies.names import PolicyName
from fogline.envs.policies.registry import split_level
from fogline.envs.policies.trained_on import sides_for
from fogline.envs.scenario.by_team import BY_TEAM
from fogline.envs.scenario.loading import DEFAULT_SCENARIO
from fogline.envs.support.errors import InputError, require_extra, whole_number
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import evaluate
from fogline.training.runs.folder import Run, load_run, stored_scenarios
from fogline.training.runs.opponents import original_spec
from fogline.training.settings.schema import LEAGUE, SELF, is_code, settled
from fogline.training.trainer.launch import train

_RECIPE = {"preset": "best-response", "algo": "ppo"}
_ANOTHER_START = (*_RECIPE, "network", "observation", "hidden", "blind", "imitate")


@dataclass(frozen=True)
class Exploitation:
    """The result of `exploit`.

    Its score is a lower bound on exploitability, as a longer search may find more. A policy that cannot be exploited
    concedes 0.5.

    Attributes:
        run: The run of the best response.
        games: How many games were played to score it. None of them was trained on.
        score: The best response's score against the frozen policy, from 0 to 1.
        low: The lower end of the score's 95% interval.
        high: The upper end.
    """

    run: Run
    games: int
    score: float
    low: float
    high: float


def exploit(
    policy: Any,
    scenario: str | os.PathLike[str] | Scenario | None = None,
    *,
    games: int = 1000,
    progress: bool = True,
    **settings: Any,
) -> Exploitation:
    """Train a best response: a learner whose only aim is to beat one frozen policy. Then score it against that policy.

    Against a checkpoint, a run or a champion, the learner starts as a copy of it, and trains by the preset
    `best-response`. Against any other policy it starts from nothing, like any run against a named opponent. So it does
    if the policy was trained by `vdn`, by `qmix` or `blind`, or if `settings` ask for another algorithm, preset,
    network, observation or teacher.

    Args:
        policy: The policy to exploit: anything that `make_policy` takes.
        scenario: By default a learned policy's own, or else `duel-v0`.
        games: How many games the final score rests on.
        progress: Show the run's progress, on standard error.
        **settings: Those of [train][fogline.training.train], such as `minutes`, `out` and `resume`, but not `opponent`.
            `vision` and `radio` default to those that the policy was trained with, and a pair is
            (best response, policy). Where the sides differ, `seat` defaults to one that the policy was not trained in.

    Returns:
        An [Exploitation][fogline.training.trainer.best_response.Exploitation], with the run and its score.
    """
    require_extra("train", "torch")
    whole_number("games", games, 1)
    settings = {name: value for name, value in settings.items() if value is not None}
    if "opponent" in settings or (isinstance(policy, str) and policy in (LEAGUE, SELF)):
        raise InputError("a best response is trained against the one frozen policy, not a league or another opponent")
    if settings.get("resume") and settings.get("out"):
        stored = load_run(settings["out"]).config
        own = (each.with_code(policy.code if isinstance(policy, Run) else ()) for each in stored_scenarios(stored))
        scenario = scenario or next(own, DEFAULT_SCENARIO)
        if stored["settings"].get("init"):
            settings = _own_code(policy, stored["settings"]) | settings
    else:
        task = Entrant(policy, 0).trained_on
        sides = sides_for([], [task], scenario, **{name: settings.get(name) for name in (*BY_TEAM, "kits", "mods")})
        scenario = sides.scenario
        settings |= sides.pairs
        if task is not None:
            settings.setdefault("seat", 1 if task.seat_in(scenario) == 0 else 0)
            # Stored, so that the same command resumes the search.
            settings |= {option: sides.pairs.get(option, getattr(scenario, option) or False) for option in BY_TEAM}
        settings = _recipe(policy, scenario, settings) | settings
    with redirect_stdout(sys.stderr):  # Its result is the score below, which a command may print as JSON.
        run = train(scenario, opponent=policy, progress=progress, **{"gauntlet_games": 0, **settings})
    config = run.config
    used = config["settings"]
    # As the run has them: after a resume, a bare name may mean a newer version than the one that it was trained on.
    frozen = original_spec(run, used["opponent"], used["opponent"] if isinstance(policy, str) else policy)
    options = {name: used[name] for name in ("seed", "backend", "threads")}
    options |= {"allies": settings.get("allies") or used["allies"] or None, "learners": used["learners"]}
    result = evaluate(run, frozen, scenario=stored_scenarios(config)[0].with_code(run.code), games=games, **options)
    return Exploitation(run, result.games, result.score, result.low, result.high)


def _recipe(policy: Any, scenario: Scenario, given: dict[str, Any]) -> dict[str, Any]:
    """The settings that start the search from the policy's own weights, if it has any that PPO can train."""
    from fogline.agents.neural import NeuralPolicy

    if given.get("init"):
        return {"preset": "best-response"}
    asked = {name: settled(name, given[name]) for name in _ANOTHER_START if given.get(name)}
    if not isinstance(policy, str | os.PathLike) or any(asked[name] != _RECIPE.get(name) for name in asked):
        return {}
    if isinstance(policy, str) and PolicyName.of(policy).level:
        policy = split_level(policy)[0]
    if isinstance(policy, str) and champion_path(policy, scenario):
        return {"preset": "best-response", "init": policy}
    made, name = make_policy(policy), PolicyName.of(policy)
    if not (isinstance(made, NeuralPolicy) and name.file) or made.network.spec.q_values or made.network.spec.blind:
        return {}
    own = _own_code(policy, {"network": made.network.spec.code, "observation": made.observation.name})
    return {"preset": "best-response", "init": Path(name.file), **own}


def _own_code(policy: Any, names: dict[str, Any]) -> dict[str, Any]:
    """The network and the observation that come with `policy`, where `names` has them as a user's own."""
    code = list(policy.code if isinstance(policy, Run) else ())
    if isinstance(policy, str):
        name = PolicyName.of(policy)
        code += map(pkgutil.resolve_name, filter(None, (name.code, name.inner.code)))
    found = {"network": network_among(code), "observation": observation_among(code, names.get("observation", ""))}
    return {setting: each for setting, each in found.items() if is_code(names.get(setting))}

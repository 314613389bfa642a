"""A study's units of work. Each needs only the study's folder, and can be run again after a kill."""

import sys
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fogline.agents.checkpoint import load_policy
from fogline.envs import Policy, Scenario, TeamWorldState, load_scenario
from fogline.envs.policies.trained_on import sides_differ
from fogline.envs.support.errors import InputError, described
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.gauntlet import OPPONENTS
from fogline.training.evaluation.match import Match
from fogline.training.runs.folder import CHECKPOINTS, CONFIG, Run, TrainingError
from fogline.training.studies.protocols import BEST_RESPONSE
from fogline.training.studies.records import FILE, Failure, Pairing, Point, Terms, Trial, runs_of
from fogline.training.trainer.launch import train
from fogline.training.trainer.own_code import OwnCode

_SEED = 800_000_011  # All runs are judged on the same games, which are not those of any training.
_QUIET: dict[str, Any] = {"progress": False, "evaluation_games": 0, "gauntlet_games": 0}


@dataclass(frozen=True)
class Job:
    """With one seed, train and judge that run. With several, which are all trained, play them crosswise."""

    folder: Path
    method: str
    settings: dict[str, Any]
    scenario: Scenario
    seeds: tuple[int, ...]
    terms: Terms
    judge: Any  # what the one judging policy is made from; None for a gauntlet
    script: str | None = field(default_factory=lambda: getattr(sys.modules["__main__"], "__file__", None))

    def __call__(self) -> Trial | list[Pairing] | Failure:
        vars(main := sys.modules["__main__"]).pop("__file__", None)
        if self.script:  # A run names the code of the user's script after this.
            main.__file__ = self.script
        try:
            if not (self.folder / FILE).exists():
                raise InputError(f"its worker cannot see {self.folder}: put the study on a shared file system")
            return self._cross_play() if self.seeds[1:] else self._trial(self.seeds[0])
        except (InputError, TrainingError, OSError) as error:
            return self.failure(str(error))
        except (Exception, SystemExit) as error:
            return self.failure(described(error))

    def failure(self, cause: str) -> Failure:
        seed = None if self.seeds[1:] else self.seeds[0]
        return Failure(method=self.method, scenario=self.scenario.name, seed=seed, cause=cause)

    def _trial(self, seed: int) -> Trial:
        terms, settings = self.terms, {"threads": 1, "device": "cpu", **self.settings}
        run = _finished(self.scenario, self._run(seed).path, seed=seed, evaluations=terms.points, **settings)
        gauntlet = OPPONENTS[terms.opponent] if self.judge is None else ()
        opponents = {name: name for name in gauntlet} or {terms.opponent: self.judge}
        scores = {name: self._score(run, opponent, terms.games, self._seat) for name, opponent in opponents.items()}
        history, curve = run.history, []
        for file in sorted(run.path.glob(f"{CHECKPOINTS}/[0-9]*.safetensors")):
            policy, steps = load_policy(file, _SEED, code=run.code), int(file.stem)
            score = self._score(policy, self._yardstick, terms.curve_games, self._seat)
            curve.append(Point(steps=steps, seconds=np.interp(steps, history.steps, history.seconds), score=score))
        trial = Trial(method=self.method, scenario=self.scenario.name, seed=seed, scores=scores, curve=curve)
        trial.seat = None if self._seat is None else self.scenario.teams[self._seat].name
        trial.trained_on_test_maps = run.config["test_maps"]
        if terms.best_response:
            maps = {"maps": "train"} if terms.maps == "test" else {}
            search = BEST_RESPONSE | maps | {"steps": terms.best_response, "vision": terms.vision}
            seat = 1 if self._seat == 0 else 0
            search |= {"threads": 1, "device": settings["device"], "seat": seat}
            place = run.path.with_name(f"{run.path.name}-response")
            response = _finished(self.scenario, place, opponent=run, seed=seed, evaluations=0, **search)
            games = max(terms.games, 2 * terms.curve_games)
            trial.best_response = self._score(response, run, games, None if self._seat is None else seat)
        return trial

    def _cross_play(self) -> list[Pairing]:
        games, pairings = self.terms.curve_games, []
        in_teams = all(team.size > 1 for team in self.scenario.teams)
        for seed, other in combinations(self.seeds, 2):
            runs = self._run(seed), self._run(other)
            mixed = _Mixed(*(run.policy(_SEED) for run in runs))
            scores = {"against": self._score(*runs, games, None)}
            together = self._score(mixed, self._yardstick, games, self._seat) if in_teams else None
            where = {"method": self.method, "scenario": self.scenario.name, "seed": seed, "other": other}
            pairings.append(Pairing.model_validate(where | scores | {"together": together}))
        return pairings

    @property
    def _yardstick(self) -> Any:
        return self.terms.yardstick if self.judge is None else self.judge

    def _run(self, seed: int) -> Run:
        path = runs_of(self.folder, self.method, self.scenario.name) / f"seed-{seed}"
        return Run(path, OwnCode.given(self.settings)[0].to_play)

    @property
    def _seat(self) -> int | None:
        """The one in which every run is judged, or None for all."""
        return self.terms.seat if sides_differ(self.scenario) else None

    def _score(self, policy: Any, opponent: Any, games: int, seat: int | None) -> float:
        """Only copies of an object play, as every match has the same games."""
        scenario = load_scenario(self.scenario, maps=self.terms.maps, vision=self.terms.vision)
        match = Match(scenario, games, _SEED, threads=1, held=None if seat is None else (seat,))
        return match.play(Entrant(policy, _SEED), Entrant(opponent, _SEED)).score


class _Mixed:
    """A team whose sessions are played by two policies in turn."""

    name = "mixed team"

    def __init__(self, *policies: Policy) -> None:
        self._policies = policies

    def act(self, state: TeamWorldState) -> np.ndarray:
        return np.choose(state.slots % 2, [policy.act(state) for policy in self._policies])


def _finished(scenario: Scenario, folder: Path, **settings: Any) -> Run:
    return train(scenario, out=folder, resume=(folder / CONFIG).exists(), **_QUIET, **settings)

"""A study's units of work. Each needs only the study's folder, and can be run again after a kill."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fogline.agents.checkpoint import load_policy
from fogline.agents.shape import is_like_built_in
from fogline.envs import Policy, Scenario, TeamWorldState, load_scenario
from fogline.envs.policies.trained_on import TEST_POOLS, sides_differ, sides_for
from fogline.envs.scenario.by_team import is_pair
from fogline.envs.scenario.option_text import option_text
from fogline.envs.support.errors import InputError, described
from fogline.envs.support.files import write_atomically
from fogline.envs.tables.rules import rules_of
from fogline.training.evaluation.allies import enter_allies
from fogline.training.evaluation.conditions import in_words, mod_text
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.gauntlet import OPPONENTS
from fogline.training.evaluation.match import Match
from fogline.training.runs.folder import CHECKPOINTS, CONFIG, Run, TrainingError, load_run, title_of
from fogline.training.studies.records import FILE, CrossPlay, Failure, Point, Terms, Trial, run_folder, runs_of
from fogline.training.trainer.launch import train
from fogline.training.trainer.own_code import OwnCode

SEED = 800_000_011  # All runs are judged on the same games, which are not those of any training.
_QUIET: dict[str, Any] = {"progress": False, "evaluation_games": 0, "gauntlet_games": 0}
_ONE_CORE: dict[str, Any] = {"threads": 1, "device": "cpu"}

Outcome = Trial | list[CrossPlay] | Failure


@dataclass(frozen=True)
class Job:
    """With one seed, train that run and judge it. With several, which are all trained, play them crosswise."""

    folder: Path
    method: str
    settings: dict[str, Any]
    options: dict[str, Any]  # the method's vision and radio, in which a pair is (the run's, its opponent's)
    train_on: tuple[Scenario, ...]
    scenarios: tuple[Scenario, ...]  # those to judge in
    seeds: tuple[int, ...]
    trained: bool  # whether the runs have been judged before, and so must stay as they are
    terms: Terms
    judge: Any  # what the one judging policy is made from; None for a gauntlet
    allies: tuple[Any, ...]  # what each of `terms.beside` is made from
    script: str | None = field(default_factory=lambda: getattr(sys.modules["__main__"], "__file__", None))

    def __call__(self) -> Sequence[Outcome]:
        """An outcome for each of its scenarios."""
        vars(main := sys.modules["__main__"]).pop("__file__", None)
        if self.script:  # A run names the code of the user's script after this.
            main.__file__ = self.script
        try:
            if not (self.folder / FILE).exists():
                raise InputError(f"its worker cannot see {self.folder}: put the study on a shared file system")
            runs = {seed: self._run(seed) for seed in self.seeds}
        except (Exception, SystemExit) as error:
            return self.failures(_cause(error))
        return [self._outcome(runs, scenario) for scenario in self.scenarios]

    def failures(self, cause: str) -> list[Failure]:
        return [self._failure(scenario, cause) for scenario in self.scenarios]

    def _failure(self, scenario: Scenario, cause: str) -> Failure:
        seed = None if self.seeds[1:] else self.seeds[0]
        return Failure(method=self.method, scenario=scenario.name, seed=seed, cause=cause)

    def _run(self, seed: int) -> Run:
        path = run_folder(self.folder, self.method, title_of(self.train_on), seed)
        if self.trained:
            return Run(load_run(path).path, OwnCode.given(self.settings)[0].to_play)
        _begin_like_the_other_seeds(path, seed)
        return _finished(self.train_on, path, seed=seed, evaluations=self.terms.points, **_ONE_CORE | self.settings)

    def _outcome(self, runs: dict[int, Run], scenario: Scenario) -> Outcome:
        try:
            if self.seeds[1:]:
                return self._cross_play(runs, scenario)
            return self._trial(runs[self.seeds[0]], self.seeds[0], scenario)
        except (Exception, SystemExit) as error:
            return self._failure(scenario, _cause(error))

    def _trial(self, run: Run, seed: int, scenario: Scenario) -> Trial:
        terms, seat = self.terms, self._seat(scenario)
        gauntlet = OPPONENTS[terms.opponent] if self.judge is None else ()
        opponents = {name: name for name in gauntlet} or {terms.opponent: self.judge}
        allies = enter_allies(self.allies, SEED)
        final = replace(self._match(scenario, terms.games, seat), allies=allies, learners=terms.beside_learners)
        scores = {name: score_in(final, run, opponent) for name, opponent in opponents.items()}
        history, curve = run.history, []
        for file in sorted(run.path.glob(f"{CHECKPOINTS}/[0-9]*.safetensors")):
            policy, steps = load_policy(file, SEED, code=run.code), int(file.stem)
            score = score_in(replace(final, games=terms.curve_games), policy, self._yardstick)
            curve.append(Point(steps=steps, seconds=np.interp(steps, history.steps, history.seconds), score=score))
        game = final.scenario  # in which all have the run's vision and radio
        vision, radio = (final.pairs.get(option, getattr(game, option)) for option in ("vision", "radio"))
        trained_with = dict.fromkeys(mod_text(mod) for each in self.train_on for mod in each.mods)
        return Trial(
            method=self.method,
            scenario=scenario.name,
            seed=seed,
            scores=scores,
            seat=None if seat is None else scenario.teams[seat].name,
            vision=option_text(game.vision),
            radio=option_text(game.radio),
            conditions=in_words(game.name, vision, radio, game.mods),
            **{f"trained_on_{flag}": run.config.get(flag, False) for flag in TEST_POOLS},
            held_out=self._game(scenario) not in map(self._game, self.train_on),
            settings=run.config["settings"] | {"mods": list(trained_with)},
            best_response=self._best_response(run, seed, scenario) if terms.best_response else None,
            curve=curve,
        )

    def _best_response(self, run: Run, seed: int, scenario: Scenario) -> float:
        terms, kept_seat = self.terms, self._seat(scenario)
        pools = {name: "train" for name in ("maps", "kits") if getattr(terms, name) == "test"}
        flipped = {option: value[::-1] if is_pair(value) else value for option, value in self.options.items()}
        search = {"preset": "study-response", "steps": terms.best_response} | pools | flipped
        if not is_like_built_in(rules_of(load_scenario(scenario, kits=terms.kits, **flipped))):
            search["network"] = "skill"  # The preset's would be blind to some of the game.
        seat = 1 if kept_seat == 0 else 0
        search |= {"threads": 1, "device": (_ONE_CORE | self.settings)["device"], "seat": seat}
        place = runs_of(self.folder, self.method, scenario.name) / f"{run.path.name}-response"
        response = _finished([scenario], place, opponent=run, seed=seed, evaluations=0, **search)
        games = max(terms.games, 2 * terms.curve_games)
        match = replace(self, options=flipped)._match(scenario, games, None if kept_seat is None else seat)
        return score_in(match, response, run)

    def _cross_play(self, runs: dict[int, Run], scenario: Scenario) -> list[CrossPlay]:
        in_teams = all(team.size > 1 for team in scenario.teams)
        all_seats = replace(self._match(scenario, self.terms.curve_games, None), pairs={})  # Both are learners.
        own_seat = self._match(scenario, self.terms.curve_games, self._seat(scenario))
        pairings = []
        for seed, other in combinations(self.seeds, 2):
            mixed = _Mixed(runs[seed].policy(SEED), runs[other].policy(SEED))
            scores = {"against": score_in(all_seats, runs[seed], runs[other])}
            together = score_in(own_seat, mixed, self._yardstick) if in_teams else None
            where = {"method": self.method, "scenario": scenario.name, "seed": seed, "other": other}
            pairings.append(CrossPlay.model_validate(where | scores | {"together": together}))
        return pairings

    @property
    def _yardstick(self) -> Any:
        return self.terms.yardstick if self.judge is None else self.judge

    def _seat(self, scenario: Scenario) -> int | None:
        """The one in which every run is judged, or None for all."""
        return self.terms.seat if sides_differ(sides_for([], [], scenario, **self.options).scenario) else None

    def _match(self, scenario: Scenario, games: int, seat: int | None) -> Match:
        return judging_match(self.terms, scenario, self.options, games, seat)

    def _game(self, scenario: Scenario) -> dict[str, Any]:
        """The values that make it another game, which are not its name, nor those that the terms replace."""
        terms = {"maps": self.terms.maps, "kit_pool": self.terms.kits, **self.options}
        replaced = {key for key, value in terms.items() if value is not None}
        return scenario.model_dump(exclude={"name", "description", *replaced})


def judging_match(terms: Terms, scenario: Scenario, options: dict[str, Any], games: int, seat: int | None) -> Match:
    """For a run with these `options`, in one seat or in all."""
    sides = sides_for([], [], scenario, maps=terms.maps, kits=terms.kits, **options)
    return Match(sides.scenario, games, SEED, threads=1, held=None if seat is None else (seat,), pairs=sides.pairs)


def score_in(match: Match, policy: Any, opponent: Any) -> float:
    """Only copies of an object play, as every match has the same games."""
    return match.play(Entrant(policy, SEED), Entrant(opponent, SEED)).score


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError | TrainingError | OSError) else described(error)


class _Mixed:
    """A team whose sessions are played by two policies in turn."""

    name = "mixed team"

    def __init__(self, *policies: Policy) -> None:
        self._policies = policies

    def act(self, state: TeamWorldState) -> np.ndarray:
        return np.choose(state.slots % 2, [policy.act(state) for policy in self._policies])


def _begin_like_the_other_seeds(folder: Path, seed: int) -> None:
    """A seed that is added later trains with the settings of the first, even if the defaults have changed since."""
    others = (Run(path.parent) for path in sorted(folder.parent.glob(f"seed-*[0-9]/{CONFIG}")))
    if not (folder / CONFIG).exists() and (config := next((run.config for run in others if run.steps), None)):
        config["settings"]["seed"] = seed
        write_atomically(folder / CONFIG, json.dumps(config))


def _finished(scenarios: Sequence[Scenario], folder: Path, **settings: Any) -> Run:
    return train(scenarios, out=folder, resume=(folder / CONFIG).exists(), **_QUIET, **settings)

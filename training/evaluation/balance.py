"""`balance`: what each kit and each skill is worth to a side, in one policy's games against itself."""

import json
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fogline.envs import Arena, Scenario, Step
from fogline.envs.policies.trained_on import scenario_for
from fogline.envs.support.errors import InputError
from fogline.envs.support.scores import Z, team_scores
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.progress import GameBar
from fogline.training.evaluation.result import Evaluation, setting_of

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Balance:
    """Each row has an estimate, the ends of its 95% interval, and the games that it rests on.

    Attributes:
        kits: the `score` of a side that was dealt one more of a kit than its rivals. Kits are dealt at random, so this
            is the kit's effect, in place of an average other one.
        skills: the `worth` of a skill: how much less a side that has it scores in the same games if it may not use it.
    """

    policy: str
    setting: str
    games: int
    kits: pd.DataFrame
    skills: pd.DataFrame

    def to_json(self) -> str:
        tables = {name: json.loads(getattr(self, name).to_json(orient="index")) for name in ("kits", "skills")}
        terms = {"version": FORMAT_VERSION, "policy": self.policy, "scenario": self.setting, "games": self.games}
        return json.dumps(terms | tables, indent=2)

    def __repr__(self) -> str:
        kits, skills = (table.to_string(float_format="{:.3f}".format) for table in (self.kits, self.skills))
        return (
            f"{self.policy} against itself in {self.games} games of {self.setting}. low to high is a 95% interval.\n\n"
            f"The score of a side with one more of a kit than its rivals:\n"
            f"{kits if len(self.kits) else 'No kits vary from game to game.'}\n\n"
            f"What a skill is worth: how much less a side scores when it may not use it.\n{skills}"
        )


def balance(
    scenario: str | os.PathLike[str] | Scenario | None = None,
    policy: Any = "utility",
    games: int = 2000,
    seed: int = 0,
    *,
    maps: str | None = None,
    kits: str | None = None,
    vision: str | None = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Balance:
    """Play `games` for the kits, and the same games again without each skill. The result holds for this policy."""
    entrant = Entrant(policy, seed)
    scenario = scenario_for([entrant.trained_on], scenario, maps, vision, kits)
    # A seed of its own for each game: with the same policy on both sides, a swap would repeat the game.
    match = Match(scenario, games, seed, False, backend, threads)
    if match.games < 2:
        raise InputError("balance needs two games or more")
    skills = list(dict.fromkeys(skill for kit in scenario.kits.values() for skill in kit.skills))
    if not any(scenario.skills[skill].cooldown for skill in skills):
        raise InputError(f"balance bans a skill by keeping it cooling down, but none of {scenario.name} has a cooldown")
    with GameBar(progress, match.total * (1 + len(skills)), f"balance of {scenario.name}") as bar:
        plain = replace(match, watcher=(dealer := _Referee(match.total))).play(entrant, entrant, bar.advance)
        worths = {}
        for skill in skills:
            holders = np.array([skill in kit.skills for kit in scenario.kits.values()])
            held = dealer.counts[..., holders].sum(axis=2) > 0  # (games, teams)
            for team in np.flatnonzero(held.sum(axis=0) > 1)[:1].tolist():
                without = replace(match, watcher=_Referee(match.total, skill, team)).play(entrant, entrant, bar.advance)
                losses = (team_scores(plain.ranks) - team_scores(without.ranks))[held[:, team], team]
                worths[skill] = _row(losses.mean(), losses.std(ddof=1) / len(losses) ** 0.5, len(losses))
    kits = _kit_scores(plain, dealer.counts, list(scenario.kits))
    return Balance(
        plain.policy, setting_of(plain), plain.games, _table(kits, "kit", "score"), _table(worths, "skill", "worth")
    )


class _Referee:
    """Notes each team's kits, and keeps a `banned` skill of one `team` cooling down."""

    def __init__(self, games: int, banned: str | None = None, team: int = 0) -> None:
        self._games, self._banned, self._team, self.counts = games, banned, team, np.zeros((0, 0, 0))

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        rules, kit = arena.rules, arena.world.units.kit
        dealt = np.add.reduceat(np.eye(len(rules.kit_names))[kit], rules.teams.first, axis=1)
        if not self.counts.size:
            self.counts = np.zeros((self._games, *dealt.shape[1:]))  # (games, teams, kits)
        self.counts[games] = dealt[: len(games)]
        self._arena = arena
        slots = np.array(rules.skill_names, object)[kit] == self._banned
        self._barred = slots & (rules.team_of == self._team)[:, None]
        self.note(step, ~step.terminated)

    def note(self, step: Step, running: np.ndarray) -> None:
        if (self._barred & (self._arena.world.units.cooldown < 2))[running].any():
            with self._arena.edit() as world:
                world.units.cooldown[self._barred] = self._arena.rules.skills.cooldown.max()

    def end(self, ticks: np.ndarray) -> None:
        pass


def _kit_scores(result: Evaluation, counts: np.ndarray, names: list[str]) -> dict[str, tuple[float, ...]]:
    """The slope of a side's score against its lead in a kit, with each seat's means taken out."""
    teams, rows = counts.shape[1], {}
    leads = counts - (counts.sum(axis=1, keepdims=True) - counts) / (teams - 1)
    leads, scores = (each - each.mean(axis=0) for each in (leads, team_scores(result.ranks)))
    for name, lead in zip(names, leads.transpose(2, 0, 1), strict=True):
        if (spread := np.square(lead).sum()) > 1e-9:
            slope = (lead * scores).sum() / spread
            error = np.linalg.norm((lead * (scores - slope * lead)).sum(axis=1)) / spread  # A game is one observation.
            rows[name] = _row(0.5 + slope, error, len(lead))
    return rows


def _row(estimate: Any, error: Any, games: int) -> tuple[float, ...]:
    return float(estimate), float(estimate - Z * error), float(estimate + Z * error), games


def _table(rows: dict[str, tuple[float, ...]], index: str, estimate: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=index), [estimate, "low", "high", "games"])
    return table.sort_values(estimate, ascending=False)

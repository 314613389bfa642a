"""`balance`: what each kit and each skill is worth to a side, in one policy's games against itself."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fogline.envs import Scenario
from fogline.envs.policies.trained_on import scenario_for
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.scores import Z, score_interval, team_scores
from fogline.envs.tables.rules import Rules, rules_of
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.progress import GameBar
from fogline.training.evaluation.referees import NOBODY, Ban, Deal, Pairing
from fogline.training.evaluation.result import Evaluation, game_scores, setting_of

FORMAT_VERSION = 1
MOST_IN_FOCUS = 16  # kits, unless they are named: the games grow with their number, and the table with its square
_FEWEST_GAMES, _GAMES_PER_KIT = 2000, 100
_PRINTED_KITS = 20

Row = tuple[float, float, float, int]  # an estimate, the ends of its interval, and its games
Play = Callable[[Match], Evaluation]


@dataclass(frozen=True, repr=False)
class Balance:
    """Each row has an estimate, the ends of its 95% interval, and the games that it rests on.

    Attributes:
        kits: the `score` of a side that was dealt one more of a kit than its rivals. Kits are dealt at random, so this
            is the kit's effect, in place of an average other one.
        skills: the `worth` of a skill: how much less a side that has it scores in the same games if it may not use it.
        matchups: the `score` of a side whose units all have one `kit`, `against` a side whose units all have another.
    """

    policy: str
    setting: str
    games: int
    kits: pd.DataFrame
    skills: pd.DataFrame
    matchups: pd.DataFrame

    def to_json(self) -> str:
        def rows(table: pd.DataFrame) -> Any:
            return json.loads(table.to_json(orient="index"))

        matchups = {kit: rows(table.droplevel("kit")) for kit, table in self.matchups.groupby("kit", sort=False)}
        terms = {"version": FORMAT_VERSION, "policy": self.policy, "scenario": self.setting, "games": self.games}
        return json.dumps(
            terms | {"kits": rows(self.kits), "skills": rows(self.skills), "matchups": matchups}, indent=2
        )

    def __repr__(self) -> str:
        parts = [
            f"{self.policy} against itself in {self.games} games of {self.setting}. low to high is a 95% interval.",
            f"The score of a side with one more of a kit than its rivals:\n{self._kits_text()}",
        ]
        if len(self.matchups):
            parts.append(self._matchups_text())
        if len(self.skills):
            skills = self.skills.to_string(float_format="{:.3f}".format)
            parts.append(f"What a skill is worth: how much less a side scores when it may not use it.\n{skills}")
        else:
            parts.append("To measure skills, and kit against kit, name some kits as the `focus`.")
        return "\n\n".join(parts)

    def _kits_text(self) -> str:
        if not len(self.kits):
            return "No kits vary from game to game."
        text = self.kits.to_string(float_format="{:.3f}".format, max_rows=_PRINTED_KITS)
        if len(self.kits) > _PRINTED_KITS:
            low, high = self.kits.score.quantile([0.05, 0.95])
            text += f"\nOf all {len(self.kits)} kits, nine in ten score from {low:.2f} to {high:.2f}, noise included."
        return text

    def _matchups_text(self) -> str:
        square = self.matchups.score.unstack()
        square = square.reindex(index=(order := self.matchups.index.unique("kit")), columns=order.rename("against"))
        margin = (self.matchups.high - self.matchups.low).max() / 2
        table = square.to_string(float_format="{:.2f}".format, na_rep="-")
        return f"The score of a side all of one kit, against one all of another, to within {margin:.2f}:\n{table}"


def balance(
    scenario: str | os.PathLike[str] | Scenario | None = None,
    policy: Any = "utility",
    games: int | None = None,
    seed: int = 0,
    *,
    focus: Sequence[str] | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: str | None = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Balance:
    """Measure kits, skills, and kit against kit. The result holds for this policy.

    Args:
        games: so many are played for all kits, and again for each kit and each skill in focus. By default 2,000, or
            100 for each kit that is dealt if that is more.
        focus: the kits to play against each other, and whose skills to ban. By default the scenario's own, if it deals
            at most 16: never generated ones.
    """
    entrant = Entrant(policy, seed)
    scenario = scenario_for([entrant.trained_on], scenario, maps, vision, kits)
    rules = rules_of(scenario)
    dealt = _dealt(rules.book.teams)
    games = max(_FEWEST_GAMES, _GAMES_PER_KIT * len(dealt)) if games is None else games
    # A seed of its own for each game: with the same policy on both sides, a swap would repeat the game.
    match = Match(scenario, games, seed, False, backend, threads)
    if match.games < 2:
        raise InputError("balance needs two games or more")
    chosen = _in_focus(scenario, dealt, focus)
    skills = list(dict.fromkeys(skill for kit in chosen for skill in rules.book.kits[kit].skills))
    if skills and not rules.skills.cooldown.any():
        raise InputError(f"balance bans a skill by keeping it cooling down, but none of {scenario.name} has a cooldown")
    pairs = _pairs(rules, chosen)
    games_per_pair = -(-match.games // max(1, len(chosen) - 1))
    total = match.games * (1 + len(skills)) + games_per_pair * len(pairs)
    with GameBar(progress, total, f"balance of {scenario.name}") as bar:

        def play(terms: Match) -> Evaluation:
            return terms.play(entrant, entrant, bar.advance)

        plain = play(replace(match, watcher=(deal := Deal(match.games, rules))))
        worths = _skill_worths(play, match, plain, deal.kits, skills)
        matchups = _matchups(play, match, np.tile(pairs, (games_per_pair, 1))) if len(pairs) else {}
    return Balance(
        plain.policy,
        setting_of(plain),
        plain.games,
        _table(_kit_scores(rules, plain, deal.kits), "score", "kit").sort_values("score", ascending=False),
        _table(worths, "worth", "skill").sort_values("worth", ascending=False),
        _table(matchups, "score", "kit", "against"),
    )


def _dealt(teams: Sequence[Any]) -> list[str]:
    """The kits that these teams can be dealt."""
    return list(dict.fromkeys(kit for team in teams for kit in (team.kits if team.shuffle else team.kits[: team.size])))


def _in_focus(scenario: Scenario, dealt: list[str], focus: Sequence[str] | None) -> list[str]:
    if focus is None:
        own = [kit for kit in dealt if kit in scenario.kits and scenario.kit_pool in ("fixed", "mixed")]
        return own if len(own) <= MOST_IN_FOCUS else []
    chosen = []
    for name in [focus] if isinstance(focus, str) else focus:
        if (kit := find(name, dealt)) is None:
            raise unknown("kit", name, dealt)
        chosen.append(kit)
    return list(dict.fromkeys(chosen))


def _pairs(rules: Rules, chosen: list[str]) -> np.ndarray:
    """(pairs, 2): a kit for the teams in even seats, and another for those in odd ones, as far as their decks allow."""
    even, odd = (
        [rules.kit_names.index(kit) for kit in chosen if kit in _dealt(rules.book.teams[seat::2])] for seat in (0, 1)
    )
    return np.array([(first, second) for first in even for second in odd if first != second])


def _matchups(play: Play, match: Match, pairs: np.ndarray) -> dict[Any, Row]:
    """A game for each row of `pairs`. It counts for both of its kits."""
    rules = rules_of(match.scenario)
    result = play(replace(match, games=len(pairs), watcher=Pairing(pairs[:, rules.team_of % 2])))
    even = game_scores(np.broadcast_to(np.arange(rules.num_teams) % 2 == 0, result.ranks.shape), result.ranks)
    sides, scores = np.concatenate([pairs, pairs[:, ::-1]]), np.concatenate([even, 1 - even])
    rows = {}
    for pair in np.unique(sides, axis=0):
        points = scores[(sides == pair).all(axis=1)]
        low, high = score_interval(points, np.ones(len(points)))
        rows[tuple(rules.kit_names[kit] for kit in pair)] = float(points.mean()), low, high, len(points)
    return rows


def _skill_worths(play: Play, match: Match, plain: Evaluation, kits: np.ndarray, skills: list[str]) -> dict[str, Row]:
    """Each skill is banned for the first team that has it in two games or more."""
    rules, rows = rules_of(match.scenario), {}
    for skill in skills:
        holders = [kit for kit, names in enumerate(rules.skill_names) if skill in names]
        held = _per_team(rules, np.isin(kits, holders)) > 0
        for team in np.flatnonzero(held.sum(axis=0) > 1)[:1].tolist():
            without = play(replace(match, watcher=Ban(rules, skill, team)))
            losses = (team_scores(plain.ranks) - team_scores(without.ranks))[held[:, team], team]
            rows[skill] = _row(losses.mean(), losses.std(ddof=1) / len(losses) ** 0.5, len(losses))
    return rows


def _kit_scores(rules: Rules, result: Evaluation, kits: np.ndarray) -> dict[str, Row]:
    """The slope of a side's score against its lead in a kit.

    Each seat's means are taken out, among the games with the same team sizes: one more unit is not one more of a kit.
    """
    _, line_up, repeats = np.unique(_per_team(rules, kits != NOBODY), axis=0, return_inverse=True, return_counts=True)

    def centred(values: np.ndarray) -> np.ndarray:
        sums = np.column_stack([np.bincount(line_up, seat) for seat in values.T])
        return values - (sums / repeats[:, None])[line_up]

    scores, rows = centred(team_scores(result.ranks)), {}
    for kit, name in enumerate(rules.kit_names):
        counts = _per_team(rules, kits == kit)
        lead = centred(counts - (counts.sum(axis=1, keepdims=True) - counts) / (rules.num_teams - 1))
        if (spread := np.square(lead).sum()) > 1e-9:
            slope = (lead * scores).sum() / spread
            error = np.linalg.norm((lead * (scores - slope * lead)).sum(axis=1)) / spread  # A game is one observation.
            rows[name] = _row(0.5 + slope, error, int(counts.any(axis=1).sum()))
    return rows


def _per_team(rules: Rules, flags: np.ndarray) -> np.ndarray:
    """(games, teams): how many of each team's units are flagged."""
    return np.add.reduceat(flags, rules.teams.first, axis=1, dtype=np.int64)


def _row(estimate: Any, error: Any, games: int) -> Row:
    return float(estimate), float(estimate - Z * error), float(estimate + Z * error), games


def _table(rows: dict[Any, Row], estimate: str, *keys: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples(rows, names=keys) if len(keys) > 1 else pd.Index(list(rows), name=keys[0])
    return pd.DataFrame(list(rows.values()), index, [estimate, "low", "high", "games"])

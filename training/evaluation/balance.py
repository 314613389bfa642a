"""`balance`: what each kit and each skill is worth to a side, in one policy's games against itself."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fogline.envs import Scenario
from fogline.envs.policies.trained_on import scenario_for
from fogline.envs.scenario.model import find
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.scores import interval, score_interval, team_scores
from fogline.envs.tables.rules import Rules, rules_of
from fogline.training.evaluation.conditions import refuse_pairs
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.progress import GameBar
from fogline.training.evaluation.referees import NOBODY, Ban, Deal, Pairing
from fogline.training.evaluation.result import Evaluation, setting_of

FORMAT_VERSION = 1
MOST_IN_FOCUS = 16  # kits, unless they are named: the games grow with their number, and the table with its square
_FEWEST_GAMES, _GAMES_PER_KIT = 2000, 100
_PRINTED_KITS = 20

Row = tuple[float, float, float, int]  # an estimate, the ends of its interval, and its games
Play = Callable[[Match], Evaluation]


@dataclass(frozen=True, repr=False)
class Balance:
    """The result of [balance][fogline.training.balance]: three tables.

    Each row has an estimate, the ends of its 95% interval as `low` and `high`, and the `games` that it rests on. All
    hold only for the policy that played, as another may use a kit better.

    Attributes:
        policy: The name of the policy that played.
        setting: The scenario's name, with any options that make it another game.
        games: How many games were played for `kits`.
        kits: By `kit`, the `score` of a side that has one more of it than its rivals, in place of an average other kit.
            It is the slope of the score against that lead, among games with the same team sizes. Kits are dealt at
            random, so it is an effect and no mere correlation.
        skills: By `skill`, its `worth`: how much less a side that has it scores when the same games are played again
            with that skill always cooling down. The sides that have it take turns. In a game without cooldowns the
            table is empty. A learned policy has never met such a ban, and may lose more than it would have to.
        matchups: By `kit` and `against`, the `score` of a side whose units all have the first kit, against rivals whose
            units all have the second. A kit takes every seat that can be dealt it, so where the teams are dealt
            different kits, the seat's own edge is in the score. `matchups.score.unstack()` is the square table.
    """

    policy: str
    setting: str
    games: int
    kits: pd.DataFrame
    skills: pd.DataFrame
    matchups: pd.DataFrame

    def to_json(self) -> str:
        """The three tables and what was played, as JSON text."""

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
        elif len(self.matchups):
            parts.append("No skill was measured, as a ban needs a game with cooldowns.")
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
        return f"The score of a side all of one kit, against rivals all of another, to within {margin:.2f}:\n{table}"


def balance(
    scenario: str | os.PathLike[str] | Scenario | None = None,
    policy: Any = "champion",
    games: int | None = None,
    seed: int = 0,
    *,
    focus: Sequence[str] | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Balance:
    """Measure what each kit and each skill of a scenario is worth, in one policy's games against itself.

    Args:
        scenario: A scenario's name, the path of a TOML file, or a `Scenario`. By default it is a learned policy's own,
            or else `duel-v0`.
        policy: The policy that plays all sides. The champion needs the `[train]` extra.
        games: How many are played for the table `kits`: by default 2,000, or 100 for each kit that is dealt if that is
            more. As many again are played for each kit in `focus`, and for each of their skills.
        seed: Picks the games, and seeds the policy.
        focus: The names of the kits to play against each other, and whose skills to measure. By default they are the
            scenario's own kits, if it deals at most 16. So of generated kits only the table `kits` is measured, unless
            you name some, and only its ten best and ten worst rows are printed.
        maps: Replaces the scenario's maps.
        kits: Replaces the scenario's kits.
        vision: One value, or a dict by team name, but no pair.
        radio: Likewise.
        mods: Mods to add, or the code of those that the scenario names.
        backend: `"numba"` or `"numpy"`.
        threads: How many threads step the games.
        progress: Show a bar on standard error.

    Returns:
        A [Balance][fogline.training.Balance].
    """
    refuse_pairs("here one policy plays all sides", vision=vision, radio=radio)
    entrant = Entrant(policy, seed)
    scenario = scenario_for([entrant.trained_on], scenario, maps, vision, kits, radio=radio, mods=mods)
    rules = rules_of(scenario)
    dealt = _dealt(rules.book.teams)
    games = max(_FEWEST_GAMES, _GAMES_PER_KIT * len(dealt)) if games is None else games
    # A seed of its own for each game: with the same policy on both sides, a swap would repeat the game.
    match = Match(scenario, games, seed, False, backend, threads)
    if match.games < 2:
        raise InputError("balance needs two games or more")
    chosen = _in_focus(scenario, dealt, focus)
    skills = list(dict.fromkeys(skill for kit in chosen for skill in rules.book.kits[kit].skills))
    if not rules.skills.cooldown.any():  # A skill is banned by keeping it cooling down.
        skills = []
    line_ups = _line_ups(rules, chosen)
    repeats = math.ceil(2 * match.games / (rules.num_teams * max(1, len(chosen) - 1)))
    total = match.games * (1 + len(skills)) + repeats * len(line_ups)
    with GameBar(progress, total, f"balance of {scenario.name}") as bar:

        def play(terms: Match) -> Evaluation:
            return terms.play(entrant, entrant, bar.advance)

        plain = play(replace(match, watcher=(deal := Deal(match.games, rules))))
        worths = _skill_worths(play, match, plain, deal.kits, skills)
        matchups = _matchups(play, match, np.tile(line_ups, (repeats, 1))) if len(line_ups) else {}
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


def _line_ups(rules: Rules, chosen: list[str]) -> np.ndarray:
    """(line-ups, teams): one kit for one team, and another for all its rivals, as far as their decks allow."""
    decks = [{rules.kit_names.index(kit) for kit in _dealt([team]) if kit in chosen} for team in rules.book.teams]
    line_ups = set()
    for seat, deck in enumerate(decks):
        for kit, other in product(deck, set.intersection(*decks[:seat], *decks[seat + 1 :])):
            if kit != other:
                line_ups.add(tuple(kit if team == seat else other for team in range(len(decks))))
    return np.array(sorted(line_ups))


def _matchups(play: Play, match: Match, line_ups: np.ndarray) -> dict[Any, Row]:
    """A game for each row of `line_ups`. It counts for each team whose rivals all have one other kit."""
    rules, found = rules_of(match.scenario), defaultdict(list)
    result = play(replace(match, games=len(line_ups), watcher=Pairing(line_ups[:, rules.team_of])))
    for kits, scores in zip(line_ups.tolist(), team_scores(result.ranks), strict=True):
        for kit, score in zip(kits, scores, strict=True):
            if kits.count(kit) == 1:
                found[kit, next(other for other in kits if other != kit)].append(score)
    names = rules.kit_names
    return {(names[kit], names[other]): _mean(np.array(points)) for (kit, other), points in sorted(found.items())}


def _skill_worths(play: Play, match: Match, plain: Evaluation, kits: np.ndarray, skills: list[str]) -> dict[str, Row]:
    """In each game a skill is banned for one of the teams that have it, which take turns."""
    rules, games, rows = rules_of(match.scenario), np.arange(len(kits)), {}
    for skill in skills:
        holders = [kit for kit, names in enumerate(rules.skill_names) if skill in names]
        held = _per_team(rules, np.isin(kits, holders)) > 0
        if (counts := held.sum(axis=1)).astype(bool).sum() > 1:
            banned = (held.cumsum(axis=1) > (games % counts.clip(1))[:, None]).argmax(axis=1)
            without = play(replace(match, watcher=Ban(rules, skill, banned)))
            losses = (team_scores(plain.ranks) - team_scores(without.ranks))[games, banned][counts > 0]
            worth, low, high, count = _mean((1 + losses) / 2)  # as a score, from 0 to 1
            rows[skill] = 2 * worth - 1, 2 * low - 1, 2 * high - 1, count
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
    one_lead = rules.num_teams / (rules.num_teams - 1)  # the spread of a game in which one side has one more
    for kit, name in enumerate(rules.kit_names):
        counts = _per_team(rules, kits == kit)
        lead = centred(counts - (counts.sum(axis=1, keepdims=True) - counts) / (rules.num_teams - 1))
        if (spread := np.square(lead).sum()) > 1e-9:
            slope = (lead * scores).sum() / spread
            residuals = (lead * (scores - slope * lead)).sum(axis=1)  # by game
            score = float(np.clip(0.5 + slope, 0, 1))
            rows[name] = score, *interval(score, residuals / one_lead, spread / one_lead), int(counts.any(axis=1).sum())
    return rows


def _per_team(rules: Rules, flags: np.ndarray) -> np.ndarray:
    """(games, teams): how many of each team's units are flagged."""
    return np.add.reduceat(flags, rules.teams.first, axis=1, dtype=np.int64)


def _mean(scores: np.ndarray) -> Row:
    return float(scores.mean()), *score_interval(scores, np.ones(len(scores))), len(scores)


def _table(rows: dict[Any, Row], estimate: str, *keys: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples(rows, names=keys) if len(keys) > 1 else pd.Index(list(rows), name=keys[0])
    return pd.DataFrame(list(rows.values()), index, [estimate, "low", "high", "games"])

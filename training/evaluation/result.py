"""The result of a match: counts, a score with its interval, and every game."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from fogline.envs.support.scores import leads, score_interval, team_scores

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How `policy` did against `opponent`.

    With more than two teams, each pair of a policy's team and an opponent's team is an equal share of its game, so
    `wins`, `draws` and `losses` may be fractions. They always sum to `games`.
    """

    policy: str
    opponent: str
    scenario: str
    maps: str
    vision: str
    seed: int
    teams: list[str]
    illegal: int  # masked actions that the policy chose
    opponent_illegal: int
    game_seeds: np.ndarray  # (games,)
    seats: np.ndarray  # (games, teams) True where the policy played
    ranks: np.ndarray  # (games, teams) 0 is first
    ticks: np.ndarray  # (games,)
    # Those of the two for which `test` maps are not unseen, if the games were on those.
    trained_on_test_maps: tuple[str, ...] = field(default=(), compare=False)
    # From `evaluate(stats=True)`: a row per game and unit, and one per game, unit and skill.
    stats: "pd.DataFrame | None" = field(default=None, compare=False)
    skill_stats: "pd.DataFrame | None" = field(default=None, compare=False)

    @property
    def games(self) -> int:
        return len(self.ticks)

    @property
    def wins(self) -> float:
        return self._count(1)

    @property
    def draws(self) -> float:
        return self._count(0)

    @property
    def losses(self) -> float:
        return self._count(-1)

    @property
    def score(self) -> float:
        """(wins + draws / 2) / games."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def low(self) -> float:
        """The lower end of the score's 95% interval."""
        return score_interval(*self.by_seed())[0]

    @property
    def high(self) -> float:
        """The upper end of the score's 95% interval."""
        return score_interval(*self.by_seed())[1]

    @property
    def scores(self) -> np.ndarray:
        """(games,) the policy's score in each game."""
        return game_scores(self.seats, self.ranks)

    @property
    def seat_scores(self) -> dict[str, float]:
        """Each team's score against all other teams, whoever played it. A fair scenario gives 0.5 to all."""
        return dict(zip(self.teams, team_scores(self.ranks).mean(axis=0).tolist(), strict=True))

    @property
    def seat(self) -> str | None:
        """The team, or the teams joined by "+", that the policy played in every game. None if it changed sides."""
        return "+".join(np.array(self.teams)[self.seats[0]]) if (self.seats == self.seats[0]).all() else None

    @property
    def mean_ticks(self) -> float:
        return float(self.ticks.mean())

    def by_seed(self) -> tuple[np.ndarray, np.ndarray]:
        """The policy's points and the number of games, each (seeds,). Seeds are independent; their games are not."""
        _, group = np.unique(self.game_seeds, return_inverse=True)
        return np.bincount(group, self.scores), np.bincount(group)

    def flipped(self) -> "Evaluation":
        """The same games, as the opponent's result."""
        return replace(
            self,
            policy=self.opponent,
            opponent=self.policy,
            illegal=self.opponent_illegal,
            opponent_illegal=self.illegal,
            seats=~self.seats,
        )

    def to_dict(self) -> dict[str, Any]:
        """The summary, as plain values."""
        names = ["policy", "opponent", "scenario", "maps", "vision", "seed", "games", "wins", "draws", "losses"]
        names += ["score", "low", "high", "illegal", "opponent_illegal", "seat_scores", "mean_ticks"]
        summary = {name: getattr(self, name) for name in names}
        return summary | {"seat": self.seat, "trained_on_test_maps": list(self.trained_on_test_maps)}

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | self.to_dict(), indent=2)

    def table(self) -> "pd.DataFrame":
        """One row per game: its seed, the teams that the policy played, its score and its length."""
        import pandas as pd

        played = ["+".join(np.array(self.teams)[seats]) for seats in self.seats]
        return pd.DataFrame({"seed": self.game_seeds, "teams": played, "score": self.scores, "ticks": self.ticks})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evaluation) and all(
            np.array_equal(getattr(self, each.name), getattr(other, each.name)) for each in fields(self) if each.compare
        )

    def __repr__(self) -> str:
        return (
            f"{player_of(self)} scores {self.score:.3f} (95%: {self.low:.3f} to {self.high:.3f}) "
            f"against {self.opponent} in {self.games} games of {setting_of(self)}"
        )

    def __rich__(self) -> Group:
        table = Table(box=None, pad_edge=False)
        for heading in ("games", "wins", "draws", "losses", "score", "low", "high"):
            table.add_column(heading, justify="right")
        counts = (f"{count:.10g}" for count in (self.games, self.wins, self.draws, self.losses))
        table.add_row(*counts, *(f"{value:.3f}" for value in (self.score, self.low, self.high)))
        seats = ", ".join(f"{team} {score:.3f}" for team, score in self.seat_scores.items())
        return Group(
            Text(f"{player_of(self)} against {self.opponent} in {setting_of(self)}"),
            table,
            Text(f"low to high is a 95% interval. Mean length: {self.mean_ticks:.0f} ticks."),
            Text(f"By seat: {seats}."),
            Text(f"Illegal actions: {self.policy} {self.illegal}, {self.opponent} {self.opponent_illegal}."),
        )

    def _count(self, outcome: int) -> float:
        count = round(float(_share(self.seats, self.ranks, outcome).sum()), 9)
        return int(count) if count.is_integer() else count


def player_of(result: Evaluation) -> str:
    """The policy, with its seat if it kept one."""
    return f"{result.policy} as {result.seat}" if result.seat else result.policy


def setting_of(*results: Evaluation) -> str:
    """The scenario that these were played in, with the options that make it another game."""
    result = results[0]
    trained_there = " and ".join(dict.fromkeys(name for each in results for name in each.trained_on_test_maps))
    maps = f"{result.maps} maps, which {trained_there} trained on" if trained_there else f"{result.maps} maps"
    options = [maps] * (result.maps != "fixed")
    options += {"full": ["no fog"], "private": ["private sight"]}.get(result.vision, [])
    return f"{result.scenario} ({', '.join(options)})" if options else result.scenario


def game_scores(seats: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """(games,) the score of the policy that held `seats`."""
    return _share(seats, ranks, 1) + _share(seats, ranks, 0) / 2


def _share(seats: np.ndarray, ranks: np.ndarray, outcome: int) -> np.ndarray:
    """(games,) the share of the pairs of a policy's team and an opponent's team that had this outcome."""
    pairs = seats[:, :, None] & ~seats[:, None, :]
    return (pairs & (leads(ranks) == outcome)).sum(axis=(1, 2)) / pairs.sum(axis=(1, 2))

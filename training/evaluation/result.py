"""The result of a match: counts, a score with its interval, and every game."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.by_team import is_pair, plain
from fogline.envs.scenario.mods import ModSpec
from fogline.envs.support.scores import leads, score_interval, team_scores
from fogline.training.evaluation.conditions import in_words, mod_text

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TeamMates:
    """Who played beside a policy, which had only the first `learners` units of each of its teams."""

    learners: int
    by_game: tuple[str, ...]  # the ally's name in each game
    illegal: int  # masked actions that the allies chose

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.by_game))

    def __str__(self) -> str:
        return f"{self.learners} unit{'s' * (self.learners > 1)}, beside {' or '.join(self.names)}"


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
    vision: Any  # one value, a table by team, or a pair: the policy's and the opponent's
    seed: int
    teams: list[str]
    illegal: int  # masked actions that the policy chose
    opponent_illegal: int
    game_seeds: np.ndarray  # (games,)
    seats: np.ndarray  # (games, teams) True where the policy played
    ranks: np.ndarray  # (games, teams) 0 is first
    ticks: np.ndarray  # (games,)
    kits: str = "fixed"
    radio: Any = None  # like `vision`
    mods: tuple[ModSpec, ...] = ()  # without their code
    # The players for which `test` maps, or kits, are not unseen, if the games were with those.
    trained_on_test_maps: tuple[str, ...] = field(default=(), compare=False)
    trained_on_test_kits: tuple[str, ...] = field(default=(), compare=False)
    # From `evaluate(stats=True)`: a row per game and unit, and one per game, unit and skill.
    stats: "pd.DataFrame | None" = field(default=None, compare=False)
    skill_stats: "pd.DataFrame | None" = field(default=None, compare=False)
    team_mates: TeamMates | None = None
    opponent_team_mates: TeamMates | None = None  # only in a result that was `flipped`
    # The scenario and the actions (ticks, units) of the policy's worst game, since it may never repeat them.
    _worst: tuple[Scenario, np.ndarray] | None = field(default=None, compare=False)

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
    def allies(self) -> tuple[str, ...]:
        """Those that the policy played beside."""
        return self.team_mates.names if self.team_mates else ()

    @property
    def learners(self) -> int | None:
        """How many units of each of its teams the policy played. None if it played all."""
        return self.team_mates.learners if self.team_mates else None

    @property
    def ally_scores(self) -> dict[str, float]:
        """The policy's score in the games beside each ally."""
        by_game = np.array(self.team_mates.by_game if self.team_mates else ())
        return {name: float(self.scores[by_game == name].mean()) for name in self.allies}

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
            vision=self.vision[::-1] if is_pair(self.vision) else self.vision,
            radio=self.radio[::-1] if is_pair(self.radio) else self.radio,
            policy=self.opponent,
            opponent=self.policy,
            illegal=self.opponent_illegal,
            opponent_illegal=self.illegal,
            seats=~self.seats,
            team_mates=self.opponent_team_mates,
            opponent_team_mates=self.team_mates,
            _worst=None,
        )

    def to_dict(self) -> dict[str, Any]:
        """The summary, as plain values."""
        summary = {name: getattr(self, name) for name in ("policy", "opponent", "scenario", "maps", "kits")}
        summary |= {"vision": plain(self.vision), "radio": plain(self.radio), "mods": list(map(mod_text, self.mods))}
        names = ["seed", "games", "wins", "draws", "losses", "score", "low", "high", "illegal", "opponent_illegal"]
        summary |= {name: getattr(self, name) for name in (*names, "seat_scores", "mean_ticks")}
        summary |= {"seat": self.seat, "trained_on_test_maps": list(self.trained_on_test_maps)}
        summary |= {"trained_on_test_kits": list(self.trained_on_test_kits)}
        if ours := self.team_mates:
            summary |= {"allies": list(ours.names), "learners": ours.learners}
            summary |= {"ally_scores": self.ally_scores, "ally_illegal": ours.illegal}
        if theirs := self.opponent_team_mates:
            summary |= {"opponent_allies": list(theirs.names), "opponent_learners": theirs.learners}
        return summary

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | self.to_dict(), indent=2)

    def table(self) -> "pd.DataFrame":
        """One row per game: its seed, the teams that the policy played, its score, its length, and any ally."""
        import pandas as pd

        played = ["+".join(np.array(self.teams)[seats]) for seats in self.seats]
        table = pd.DataFrame({"seed": self.game_seeds, "teams": played, "score": self.scores, "ticks": self.ticks})
        return table.assign(ally=self.team_mates.by_game) if self.team_mates else table

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Evaluation) and all(
            np.array_equal(getattr(self, each.name), getattr(other, each.name)) for each in fields(self) if each.compare
        )

    def __repr__(self) -> str:
        return (
            f"{player_of(self)} scores {self.score:.3f} (95%: {self.low:.3f} to {self.high:.3f}) "
            f"against {_with(self.opponent, self.opponent_team_mates)} in {self.games} games of {setting_of(self)}"
        )

    def __rich__(self) -> Group:
        table = Table(box=None, pad_edge=False)
        for heading in ("games", "wins", "draws", "losses", "score", "low", "high"):
            table.add_column(heading, justify="right")
        counts = (f"{count:.10g}" for count in (self.games, self.wins, self.draws, self.losses))
        table.add_row(*counts, *(f"{value:.3f}" for value in (self.score, self.low, self.high)))
        seats = ", ".join(f"{team} {score:.3f}" for team, score in self.seat_scores.items())
        beside = ", ".join(f"{ally} {score:.3f}" for ally, score in self.ally_scores.items())
        illegal = f"{self.policy} {self.illegal}, {self.opponent} {self.opponent_illegal}"
        if allies := self.team_mates or self.opponent_team_mates:
            illegal += f", allies {allies.illegal}"
        return Group(
            Text(f"{player_of(self)} against {_with(self.opponent, self.opponent_team_mates)} in {setting_of(self)}"),
            table,
            Text(f"low to high is a 95% interval. Mean length: {self.mean_ticks:.0f} ticks."),
            Text(f"By seat: {seats}."),
            *([Text(f"By ally: {beside}.")] if beside else []),
            Text(f"Illegal actions: {illegal}."),
        )

    def _count(self, outcome: int) -> float:
        count = round(float(_share(self.seats, self.ranks, outcome).sum()), 9)
        return int(count) if count.is_integer() else count


def player_of(result: Evaluation) -> str:
    """The policy, with its seat if it kept one, and its allies."""
    return _with(f"{result.policy} as {result.seat}" if result.seat else result.policy, result.team_mates)


def _with(player: str, team_mates: TeamMates | None) -> str:
    return f"{player} ({team_mates})" if team_mates else player


def unit_players(result: Evaluation, scenario: Scenario, ally_suffix: str = "") -> np.ndarray:
    """(games, units) the name of who played each unit."""
    ours, allied = unit_roles(scenario, result.seats, result.learners)
    names = np.where(ours, result.policy, result.opponent).astype(object)
    if result.team_mates is None:
        return names
    return np.where(allied, np.array(result.team_mates.by_game, object)[:, None] + ally_suffix, names)


def unit_roles(scenario: Scenario, seats: np.ndarray, learners: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Two masks (games, units): the units of the policy that held `seats`, and those of its allies."""
    sizes = [team.size for team in scenario.teams]
    held, place = np.repeat(seats, sizes, axis=1), np.concatenate([np.arange(size) for size in sizes])
    allied = held & (place >= (learners or max(sizes)))
    return held & ~allied, allied


def setting_of(*results: Evaluation) -> str:
    """The scenario that these were played in, with the options that make it another game."""
    result, options = results[0], []
    for what in ("maps", "kits"):
        names = dict.fromkeys(name for each in results for name in getattr(each, f"trained_on_test_{what}"))
        if (pool := getattr(result, what)) != "fixed":
            options.append(f"{pool} {what}, which {' and '.join(names)} trained on" if names else f"{pool} {what}")
    options += in_words(result.scenario, result.vision, result.radio, result.mods)
    return f"{result.scenario} ({', '.join(options)})" if options else result.scenario


def game_scores(seats: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """(games,) the score of the policy that held `seats`."""
    return _share(seats, ranks, 1) + _share(seats, ranks, 0) / 2


def _share(seats: np.ndarray, ranks: np.ndarray, outcome: int) -> np.ndarray:
    """(games,) the share of the pairs of a policy's team and an opponent's team that had this outcome."""
    pairs = seats[:, :, None] & ~seats[:, None, :]
    return (pairs & (leads(ranks) == outcome)).sum(axis=(1, 2)) / pairs.sum(axis=(1, 2))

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
    """The result of [evaluate][fogline.training.evaluate]: how `policy` did against `opponent`.

    With more than two teams, each pair of one of the policy's teams and one of the opponent's is a win, a draw or a
    loss by rank, and is an equal share of its game: a quarter, in `royale`. So `wins`, `draws` and `losses` may be
    fractions. They always sum to `games`, and the two policies' scores sum to 1.

    Attributes:
        policy: The first policy's name. Every count and score is from its side.
        opponent: The second policy's name.
        scenario: The scenario's name.
        maps: The maps that were played: `"fixed"`, `"train"`, `"test"` or `"mixed"`.
        kits: The kits that were played, likewise.
        vision: The vision that was played: one value, a dict by team, or a pair, (policy, opponent).
        radio: The radio that was played, likewise, or None.
        mods: The mods that were played, without their code.
        seed: The seed that picked the games.
        teams: The teams' names, in the order of the columns of `seats` and `ranks`.
        illegal: How many masked actions the policy chose for its own units. Each was played as idle.
        opponent_illegal: The same for the opponent.
        game_seeds: Each game's seed, of shape (games,). `record(..., seed=game_seed, policy_seed=seed)` plays a game
            again, if the policies draw only from `state.random`.
        seats: A bool array of shape (games, teams), which is true for the teams that the policy played.
        ranks: Each team's rank, where 0 is first, of shape (games, teams).
        ticks: Each game's length, of shape (games,).
        trained_on_test_maps: If the games were on `test` maps, the names of the players that have trained on those. The
            printed result names them too.
        trained_on_test_kits: The same for `test` kits.
        stats: With `stats=True`, a table with a row per game and unit, and the columns of `Replay.stats`. An ally's
            units have a `player` such as `rush-v0 (ally)`. Otherwise None.
        skill_stats: Likewise, with a row per game, unit and skill.
        team_mates: With allies, their name in each game as `by_game`, and their masked actions as `illegal`. Otherwise
            None.
        opponent_team_mates: The same for the opponent, which has allies only in a result that was `flipped`.
    """

    policy: str
    opponent: str
    scenario: str
    maps: str
    vision: Any
    seed: int
    teams: list[str]
    illegal: int
    opponent_illegal: int
    game_seeds: np.ndarray
    seats: np.ndarray
    ranks: np.ndarray
    ticks: np.ndarray
    kits: str = "fixed"
    radio: Any = None
    mods: tuple[ModSpec, ...] = ()
    trained_on_test_maps: tuple[str, ...] = field(default=(), compare=False)
    trained_on_test_kits: tuple[str, ...] = field(default=(), compare=False)
    stats: "pd.DataFrame | None" = field(default=None, compare=False)
    skill_stats: "pd.DataFrame | None" = field(default=None, compare=False)
    team_mates: TeamMates | None = None
    opponent_team_mates: TeamMates | None = None
    # The scenario and the actions (ticks, units) of the policy's worst game, since it may never repeat them.
    _worst: tuple[Scenario, np.ndarray] | None = field(default=None, compare=False)

    @property
    def games(self) -> int:
        """How many games were played."""
        return len(self.ticks)

    @property
    def wins(self) -> float:
        """How many games the policy won."""
        return self._count(1)

    @property
    def draws(self) -> float:
        """How many games were drawn."""
        return self._count(0)

    @property
    def losses(self) -> float:
        """How many games the policy lost."""
        return self._count(-1)

    @property
    def score(self) -> float:
        """The policy's score from 0 to 1: `(wins + draws / 2) / games`."""
        return (self.wins + self.draws / 2) / self.games

    @property
    def low(self) -> float:
        """The lower end of the score's 95% interval.

        The interval treats a seed's games as one observation, since they are not independent. Like the Agresti-Coull
        interval, it adds about two won and two lost seeds, so that a clean sweep still has a width.
        """
        return score_interval(*self.by_seed())[0]

    @property
    def high(self) -> float:
        """The upper end of the score's 95% interval."""
        return score_interval(*self.by_seed())[1]

    @property
    def scores(self) -> np.ndarray:
        """The policy's score in each game, of shape (games,)."""
        return game_scores(self.seats, self.ranks)

    @property
    def seat_scores(self) -> dict[str, float]:
        """By team name, its score against all other teams, whoever played it. A fair scenario gives 0.5 to each."""
        return dict(zip(self.teams, team_scores(self.ranks).mean(axis=0).tolist(), strict=True))

    @property
    def seat(self) -> str | None:
        """The team, or the teams joined by "+", that the policy played in every game. None if it changed sides."""
        return "+".join(np.array(self.teams)[self.seats[0]]) if (self.seats == self.seats[0]).all() else None

    @property
    def allies(self) -> tuple[str, ...]:
        """The names of the allies that the policy played beside. It is empty without allies."""
        return self.team_mates.names if self.team_mates else ()

    @property
    def learners(self) -> int | None:
        """How many units of each of its teams the policy played. None if it played all."""
        return self.team_mates.learners if self.team_mates else None

    @property
    def ally_scores(self) -> dict[str, float]:
        """By ally's name, the policy's score in the games beside it."""
        by_game = np.array(self.team_mates.by_game if self.team_mates else ())
        return {name: float(self.scores[by_game == name].mean()) for name in self.allies}

    @property
    def mean_ticks(self) -> float:
        """The mean length of a game, in ticks."""
        return float(self.ticks.mean())

    def by_seed(self) -> tuple[np.ndarray, np.ndarray]:
        """The policy's points and the number of games on each seed, as two arrays of shape (seeds,).

        Use them for statistics of your own: different seeds are independent, and the games of one seed are not.
        """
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
        """The summary as plain values: what was played, the counts and the scores, but not the single games.

        With allies, `"ally_illegal"` is the number of masked actions that they chose.
        """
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
        """`to_dict()` as JSON text, with the format's `"version"`."""
        return json.dumps({"version": FORMAT_VERSION} | self.to_dict(), indent=2)

    def table(self) -> "pd.DataFrame":
        """A table with a row per game: its `seed`, the policy's `teams`, its `score`, its `ticks`, and any `ally`."""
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

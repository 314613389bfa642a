"""Play one policy against another, in batches, from every side."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from fogline.envs.arena import Arena, Step
from fogline.envs.arena.checks import checked_team
from fogline.envs.arena.rehearsal import rehearse
from fogline.envs.arena.tally import Tally
from fogline.envs.policies.seating import Seating
from fogline.envs.policies.trained_on import TEST_POOLS, Sides, sides_for
from fogline.envs.scenario import Scenario
from fogline.envs.support.errors import whole_number
from fogline.training.evaluation.allies import checked_learners, enter_allies, listed_allies
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.progress import GameBar
from fogline.training.evaluation.result import Evaluation, TeamMates, game_scores, unit_players, unit_roles
from fogline.training.evaluation.schedule import Schedule, make_schedule

# The default batch. More would cost memory and gain little speed.
UNITS_PER_BATCH = 16_384
ALL_SEATS = "all"


def evaluate(
    policy: Any,
    opponent: Any,
    scenario: str | os.PathLike[str] | Scenario | None = None,
    games: int = 1000,
    seed: int = 0,
    *,
    swap_sides: bool = True,
    seat: int | str | None = None,
    allies: Any = None,
    learners: int | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    num_worlds: int | None = None,
    progress: bool = False,
    on_arena: Callable[[Arena], object] | None = None,
    stats: bool = False,
) -> Evaluation:
    """Play one policy against another, and return the first one's score with its 95% interval.

    The games are fixed beforehand, each seed is played from both sides, and every game is played to its end. It needs
    torch only if a policy does.

    Args:
        policy: The policy to score. It is anything that `make_policy` takes: a name, a checkpoint, a run,
            `module:factory`, a `Policy`, a torch module, an SB3 model, or a function of observations and masks.
        opponent: The policy that it plays against, in any of the same forms.
        scenario: A scenario's name, the path of a TOML file, or a `Scenario`. By default it is a learned policy's own,
            or else `duel-v0`.
        games: How many to play. If the policies change sides, an odd number is rounded up, so that every game has its
            opposite.
        seed: Picks the games, which are not those that an `Arena` plays with that seed. It also seeds the policies.
        swap_sides: Play each seed from both sides. With False, every game has its own seed, and `policy` keeps the
            first half of the teams.
        seat: The one team that `policy` plays, by its name or its Team ID, or `"all"`. By default it plays all, unless
            it is a learned policy and the sides differ.
        allies: A policy that plays the rest of each of `policy`'s teams, or a list of such policies.
        learners: With `allies`, how many units of a team `policy` plays, counted from the first. By default 1.
        maps: Replaces the scenario's maps: `"fixed"` (its own), `"train"` or `"test"` (generated), or `"mixed"`.
            `"test"` measures play on unseen maps.
        kits: Replaces the scenario's kits, with the same choices.
        vision: Replaces the scenario's vision: `"fog"`, `"private"` or `"full"`. In a dict by team name, each value
            stays with its team. In a pair, (policy, opponent), each stays with its policy and that policy's allies, in
            every seat.
        radio: Replaces the scenario's radio: True, False, a number of symbols, or a dict of a radio's settings. It
            takes a dict by team name or a pair as `vision` does.
        mods: Mods to add, or the code of those that the scenario names.
        backend: `"numba"` or `"numpy"`. It changes only the speed.
        threads: How many threads step the games. It changes only the speed.
        num_worlds: The most games to play at once. It changes only the speed, for a policy that draws its random
            numbers from `state.random`.
        progress: Show a bar on standard error, if that is a terminal or a notebook.
        on_arena: A function that is called with the arena before its first reset, to subscribe to its events. With a
            pair for `vision` or `radio`, each arrangement of the seats has an arena.
        stats: Also count what each unit and each skill did, for the result's `stats` and `skill_stats`.

    Returns:
        An [Evaluation][fogline.training.Evaluation].

    Raises:
        InputError: An argument is invalid, or a policy raised an error or returned bad actions.

    **A learned policy plays its own task.** A run, its checkpoints and its exports know what they were trained on. That
    fills in what you don't name, here and in tournaments, gauntlets, best responses, data sets, exports, recordings and
    live matches.

    - `scenario` is the policy's own, on its own map. If it learnt several, it is the first.
    - `vision` and `radio` are those that it was trained with, also in another scenario, unless that scenario states
      one. If its opponents had others, it plays under that pair. In a tournament, all get its own value.
    - `mods` are those that it was trained with, also if you name the scenario that they were added to, but in no other.
      A file holds no code, so you are asked for yours. `mods=[]` plays without them.
    - `seat` is the one that it was trained in, if the teams differ in size, kits, vision, radio or their side of the
      map. Tournaments always play all sides, as do two policies that want the same seat.

    If two policies, allies included, disagree on the scenario, the kits, the vision, the radio or the mods, the call is
    refused until you name one. They agree if one was trained with a pair that gives each its own value.

    **Allies.** The members of a list take the seeds in turn, so a seed has the same ally on both sides. Name an ally
    twice to give it twice the games. Different allies of one name are numbered, as in `Mine #2`. The policy and its
    ally are each asked for their own units only. They share their team's knowledge, unless sight is private. `learners`
    must leave a unit to the ally in every team that the policy plays, so the duel takes no allies.

    **More than two teams.** Each policy takes half the seats, and a seed is played in every arrangement: six, for four
    teams. With an odd number of teams, each policy takes the larger half equally often. If `games` is not a multiple of
    the arrangements, the last seed plays only some, each with its opposite.

    **What a policy is told.** A policy meets each game from both sides, so what it saw as red is its enemy's secret
    when it plays blue. Evaluation keeps the sides apart:

    - Each team on each side gets a policy that has played no other. A factory is called again, and an object is copied
      with `copy.deepcopy`. The object itself plays the last side. Allies, gauntlets and tournaments use only copies.
    - The games come in another order on each side, and against each opponent.
    - `state.key` and `state.random` differ from team to team.
    - Each side has its own arena, so a state that was kept shows nothing of later games.
    - A factory that takes `seed=` gets 31 bits of a hash of it. Shipped policies and checkpoints get the seed itself.

    Copies share what can't be copied, such as a lock or an open file. Define `__deepcopy__` to let them share a large
    model. With `on_arena`, all sides play in that one arena, and copies share it and its subscribers.

    This guards against accidents, and not against cheating. Code in one process can read the arena's memory, or guess a
    small seed. All copies share the variables of a module, a class or a closure. Through those, a policy can pool what
    its teams see, or recognise a game by its map or its key. Read a stranger's code before you rate it.

    A policy is shown only the worlds that are still running, so the rows of its state change from call to call. Keep
    per-world data in a `Memory`, which follows them.
    """
    first, second = Entrant.pair(policy, opponent, seed)
    mates = enter_allies(listed_allies(allies), seed)
    ours = [each.trained_on for each in (first, *mates)]
    sides = sides_for(ours, [second.trained_on], scenario, maps, vision, kits, radio=radio, mods=mods)
    watcher = _StatsWatcher() if stats else None
    match = Match(
        sides.scenario,
        games,
        seed,
        swap_sides=swap_sides,
        backend=backend,
        threads=threads,
        num_worlds=num_worlds,
        on_arena=on_arena,
        watcher=watcher,
        allies=mates,
        learners=learners,
        pairs=sides.pairs,
    )
    result = match.seated(first, second, seat).play_with_bar(first, second, progress)
    return result if watcher is None else watcher.added_to(result, sides.scenario)


class Watcher(Protocol):
    """Looks on at each batch of games, which fill the first worlds of the arena."""

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        """`games` are their numbers in the match, and `seats` (teams,) is True where the first policy plays."""

    def note(self, step: Step, running: np.ndarray) -> None:
        """After each step, which the worlds in `running` took."""

    def end(self, ticks: np.ndarray) -> None: ...


class _StatsWatcher:
    def __init__(self) -> None:
        self._tables: list[list[Any]] = [[], []]

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        self._tally, self._games, self._units = Tally(arena), games, range(arena.num_units)

    def note(self, step: Step, running: np.ndarray) -> None:
        self._tally.note(running)

    def end(self, ticks: np.ndarray) -> None:
        for tables, by in zip(self._tables, ("unit", "skill"), strict=True):
            tables.append(self._tally.table(self._games, self._units, by))  # `added_to` names their players.

    def added_to(self, result: Evaluation, scenario: Scenario) -> Evaluation:
        import pandas as pd

        tables = [pd.concat(each).sort_values("game", kind="stable", ignore_index=True) for each in self._tables]
        names = unit_players(result, scenario, ally_suffix=" (ally)")  # An ally may have the name of either side.
        units, skills = (table.assign(player=names[table.game, table.player.astype(int)]) for table in tables)
        return replace(result, stats=units, skill_stats=skills)


@dataclass(frozen=True)
class Match:
    """The terms on which two entrants meet, and who looks on."""

    scenario: Scenario
    games: int
    seed: int
    swap_sides: bool = True
    backend: str | None = None
    threads: int | None = None
    num_worlds: int | None = None
    on_arena: Callable[[Arena], object] | None = None
    watcher: Watcher | None = None
    task: dict[str, Any] = field(default_factory=dict)  # an Arena's observation and reward, for the watcher
    held: tuple[int, ...] | None = None  # the teams of the first policy, if they are the same in every game
    allies: tuple[Entrant, ...] = ()  # of the first policy
    learners: int | None = None  # the units that it plays in each of its teams
    pairs: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)  # those of `Sides`

    def __post_init__(self) -> None:
        object.__setattr__(self, "games", whole_number("games", self.games, 1, 10**8))
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, 2**63 - 1))
        if self.num_worlds is not None:
            whole_number("num_worlds", self.num_worlds, 1)

    @property
    def total(self) -> int:
        """The games that will really be played."""
        return len(self._schedule().seeds)

    def scenario_of(self, seats: np.ndarray) -> Scenario:
        """That of a game in which the first policy plays where `seats` (teams,) is True."""
        return Sides(self.scenario, self.pairs).seated(np.flatnonzero(seats).tolist())

    def arena(self, scenario: Scenario, worlds: int) -> Arena:
        arena = Arena(scenario, worlds, backend=self.backend, threads=self.threads, autoreset=False, **self.task)
        return arena if self.watcher or self.on_arena else arena._observe_on_demand()  # Bots read no observation.

    def fixture(self, first: Entrant, second: Entrant, *allies: Entrant) -> dict[str, Any]:
        """The fields of the result that are settled before any game is played."""
        scenario, schedule = self.scenario, self._schedule()
        players, familiar = (first, second, *allies), {}
        for flag, key in TEST_POOLS.items():
            names = (each.name for each in players if each.trained_on and each.trained_on.met.get(flag))
            familiar[f"trained_on_{flag}"] = tuple(dict.fromkeys(names)) if getattr(scenario, key) == "test" else ()
        return {
            "policy": first.name,
            "opponent": second.name,
            **familiar,
            "scenario": scenario.name,
            "maps": scenario.maps,
            "kits": scenario.kit_pool,
            "vision": self.pairs.get("vision", scenario.vision),
            "radio": self.pairs.get("radio", scenario.radio),
            "mods": scenario.without_code().mods,
            "seed": self.seed,
            "teams": [team.name for team in scenario.teams],
            "game_seeds": schedule.seeds,
            "seats": schedule.seats,
        }

    def seated(self, first: Entrant, second: Entrant | None = None, seat: int | str | None = None) -> "Match":
        """With `first` in that seat, or else each in the seat that it was trained in, if they want different ones."""
        teams = range(len(self.scenario.teams))
        if seat is not None:
            seat = int(seat) if isinstance(seat, str) and seat.isdecimal() else seat
            return self if str(seat).lower() == ALL_SEATS else replace(self, held=(checked_team(self.scenario, seat),))
        ours, theirs = (
            each.trained_on.seat_in(self.scenario) if each and each.trained_on else None for each in (first, second)
        )
        if ours == theirs or not self.swap_sides:
            return self
        return replace(self, held=tuple(team for team in teams if team != theirs) if ours is None else (ours,))

    def play_with_bar(self, first: Entrant, second: Entrant, progress: bool) -> Evaluation:
        with GameBar(progress, self.total, f"{first.name} against {second.name}") as bar:
            return self.play(first, second, bar.advance)

    def play(self, first: Entrant, second: Entrant, on_games: Callable[[int], object] | None = None) -> Evaluation:
        """Play every game to its end, so that short games count no more than long ones."""
        schedule = self._schedule()
        seats, allies = schedule.seats, self.allies
        learners = checked_learners(self.scenario, np.flatnonzero(seats.any(axis=0)), bool(allies), self.learners)
        # A batch's games share an arrangement and an ally, so that a policy acts for a whole team in one call.
        limit = self.num_worlds or UNITS_PER_BATCH // sum(team.size for team in self.scenario.teams)
        rounds = [
            np.array_split(games, -(-len(games) // limit)) for games in schedule.rounds([first.name, second.name])
        ]
        worlds = max(len(batches[0]) for batches in rounds)
        ours, allied = unit_roles(self.scenario, seats, learners)
        ranks, illegal = np.zeros(seats.shape, np.int64), np.zeros(ours.shape, np.int64)
        ticks = np.zeros(len(seats), np.int64)
        worst_of_batch = {}  # the actions, by game
        watched: dict[Scenario, Arena] = {}
        wired: list[object] = []
        for batches in rounds:
            game = batches[0][0]
            scenario = self.scenario_of(seats[game])
            if self.on_arena is not None and scenario not in watched:
                watched[scenario] = self.arena(scenario, worlds)
                self.on_arena(watched[scenario])
                wired += _wired_to(watched[scenario])
            # A new arena, since a state that a policy has kept would go on showing that team, now its enemy.
            seating = Seating(watched[scenario] if watched else self.arena(scenario, worlds))
            for team, is_first in enumerate(seats[game]):
                players: list[tuple[Entrant, slice | None]] = [(first if is_first else second, None)]
                if is_first and allies:
                    players = [(first, slice(learners)), (allies[schedule.allies[game]], slice(learners, None))]
                for entrant, sessions in players:
                    policy = entrant.policy(last=batches is rounds[-1], shared=wired)
                    seating.seat(policy, team, sessions, name=entrant.name)
            for batch in batches:
                ranks[batch], ticks[batch], illegal[batch], actions = _play_batch(
                    seating, schedule, batch, on_games, self.watcher
                )
                if batch is rounds[0][0]:
                    rehearse(scenario, self.backend, schedule.seeds[batch], actions)
                row = np.lexsort((batch, game_scores(seats[batch], ranks[batch])))[0]
                worst_of_batch[batch[row]] = np.array([tick[row] for tick in actions])
        worst, team_mates = game_scores(seats, ranks).argmin(), None
        if learners is not None:
            by_game = tuple(allies[index].name for index in schedule.allies)
            team_mates = TeamMates(learners, by_game, int(illegal[allied].sum()))
        return Evaluation(
            **self.fixture(first, second, *allies),
            illegal=int(illegal[ours].sum()),
            opponent_illegal=int(illegal[~ours & ~allied].sum()),
            ranks=ranks,
            ticks=ticks,
            team_mates=team_mates,
            _worst=(self.scenario_of(seats[worst]), worst_of_batch[worst]),
        )

    def _schedule(self) -> Schedule:
        teams = len(self.scenario.teams)
        return make_schedule(teams, self.games, self.seed, self.swap_sides, self.held, len(self.allies))


def _wired_to(arena: Arena) -> list[object]:
    """What copies of a policy share: a copy of the arena would never be stepped, and one of a subscriber not called."""
    return [arena, *(getattr(each.callback, "__self__", each.callback) for each in arena.broker._subscriptions)]


def _play_batch(
    seating: Seating,
    schedule: Schedule,
    batch: np.ndarray,
    on_games: Callable[[int], object] | None,
    watcher: Watcher | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """These games' ranks (games, teams), ticks (games,), illegal actions (games, units), each tick's actions."""
    arena, games, played = seating.arena, len(batch), []
    step = arena.reset(seed=np.resize(schedule.seeds[batch], arena.num_worlds))
    if watcher is not None:
        watcher.begin(arena, step, batch, schedule.seats[batch[0]])
    running = np.arange(arena.num_worlds) < games
    actions = np.zeros(step.rewards.shape, np.int64)
    illegal = np.zeros(step.rewards.shape, np.int64)
    ranks = np.zeros(step.ranks.shape, np.int64)
    ticks = np.zeros(arena.num_worlds, np.int64)
    compact = np.min_scalar_type(max(map(arena.rules.num_choices, range(arena.rules.num_teams))))
    while running.any():
        seating.act(actions, worlds=running)
        step = arena.step(actions)
        played.append(actions.astype(compact))
        if watcher is not None:
            watcher.note(step, running)
        illegal += step.illegal * running[:, None]
        ticks += running
        ended = running & step.terminated
        ranks[ended] = step.ranks[ended]
        running = running & ~ended
        if on_games is not None:
            on_games(int(ended.sum()))
    if watcher is not None:
        watcher.end(ticks[:games])
    return ranks[:games], ticks[:games], illegal[:games], played

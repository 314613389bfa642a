"""Recording: listening to one world of an arena, and playing a whole match in order to keep it."""

import math
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Self, cast

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.arena.checks import checked_team
from fogline.envs.arena.rehearsal import rehearse
from fogline.envs.knowledge.events import EventKind, Events
from fogline.envs.policies import make_policy, policy_name
from fogline.envs.policies.seating import Seat, Seating
from fogline.envs.policies.seeds import seed_for
from fogline.envs.policies.trained_on import scenario_for, sides_for, trained_on
from fogline.envs.replay.dealt_kits import DealtKits
from fogline.envs.replay.replay import Explanation, Replay
from fogline.envs.replay.script import Edit, apply_edits, checked_edit
from fogline.envs.scenario import Scenario
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, PolicyError, described, whole_number
from fogline.envs.world.records import World

_WITHIN_EPISODE = np.uint64((1 << 26) - 1)  # The bits of an id below its world and episode.


@dataclass
class _Moment:
    events: Events
    closed: int
    pickups: Array
    explanations: dict[int, Explanation] = field(default_factory=dict)  # by unit
    edits: list[Edit] = field(default_factory=list)


@dataclass
class _Game:
    seed: int
    map: int
    first_tick: int
    moments: list[_Moment] = field(default_factory=list)
    kept: Replay | None = None


class Recorder:
    """Records the games of one world of an arena that you step yourself.

    ```python
    with envs.Recorder(arena, players=["mine", "rush"]) as recorder:
        arena.reset(seed=0)
        while not recorder.replays:
            arena.step(seating.act())
    ```

    - If it is attached before a game's first step, it records that game. Otherwise it begins with the world's next
      game.
    - After `arena.restore` to an earlier tick of the same game, it drops the ticks that were taken back. If a restore,
      an edit or an interrupt leads to a moment that it never saw, it warns, keeps the game as far as it had it, and
      waits for the next.
    - It plays each game again before it hands it over, and warns if the replay does not verify, as after `arena.edit`.
    - It subscribes to the broker, so the arena builds the event table of all its worlds. Record from a small arena.

    Args:
        arena: The arena. An environment's is `env.unwrapped.arena`.
        world: The number of the world to record.
        players: A name for the policy of each team, or of each unit. The name of an installed policy is stored with its
            version.

    Attributes:
        replays (list[Replay]): The games that ended, were truncated or were reset, oldest first.
    """

    def __init__(self, arena: Arena, world: int = 0, players: Sequence[str] | None = None) -> None:
        self.arena = arena
        self.world = whole_number("world", world, 0, arena.num_worlds - 1)
        self.replays: list[Replay] = []  # the games that are over, oldest first
        self._players = _checked_players(arena, players)
        self._game: _Game | None = None
        self._verifies = True
        self._subscription = arena.broker.subscribe(self._hear)
        if arena._started and arena.world.match.tick[self.world] == 0:
            self._note(_opening_events(arena, self.world), arena.world)

    def explain(self, team: int | str, explanations: Sequence[Explanation], sessions: Any = None) -> None:
        """Keep a policy's explanations for the step that is about to be taken.

        Args:
            team: A Team ID or name.
            explanations: A dict or None for each session, as a [`Policy`][fogline.envs.Policy]'s `explain` returns
                them.
            sessions: The places in the team that they are for. The default is all.
        """
        state = self.arena.teams[checked_team(self.arena.scenario, team)].world_state
        units = state.select(sessions=sessions).units.tolist()
        if (
            not isinstance(explanations, Sequence)
            or len(explanations) != len(units)
            or not all(isinstance(each, Mapping | None) for each in explanations)
        ):
            raise InputError(f"explanations must be a list of {len(units)} dicts, not {explanations!r:.200}")
        if self._game:
            self._game.moments[-1].explanations.update(zip(units, plain(explanations), strict=True))

    def edit(self, unit: int, **values: int) -> None:
        """Change a unit in the recorded world, and keep the edit in the replay so that it still verifies.

        Args:
            unit: The unit's number.
            **values: Any of `x`, `y` and `health`. Positions are in the map's frame.
        """
        tick = len(self._game.moments) - 1 if self._game else 0
        edits = [checked_edit((tick, unit, *item), tick + 1, self.arena.num_units) for item in values.items()]
        apply_edits(self.arena, edits, self.world)
        if self._game:
            self._game.moments[-1].edits += edits

    def rewind(self) -> None:
        """After `arena.restore` to an earlier tick of this game, drop the later ticks now and not at the next step."""
        if game := self._game:
            self._cut(game, int(self.arena.world.match.tick[self.world]) + 1)
            game.moments[-1] = replace(game.moments[-1], explanations={}, edits=[])

    def replay(self) -> Replay:
        """Return the game so far. If it is over and the next has had no step yet, return that finished game."""
        game = self._game
        if game and not game.kept and (len(game.moments) > 1 or not self.replays):
            return self._verified(self._assemble(game))
        if not self.replays:
            raise InputError(f"nothing is recorded yet: no game has begun in world {self.world} since the recorder did")
        return self.replays[-1]

    def close(self) -> None:
        """Stop recording, as the end of a `with` block does. What was recorded stays."""
        self._subscription.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hear(self, events: Events) -> None:
        events, batch = events[events.world == self.world], self.arena._batch
        episodes = np.unique(events.episode)
        for episode in episodes:
            # A world that restarted within the step sends two games' events, and holds the second game by now.
            source = batch.world if episode == episodes[-1] else batch.final_world
            self._note(events[events.episode == episode], source)

    def _note(self, events: Events, source: World) -> None:
        match = source.match
        seed, tick, game = int(match.seed[self.world]), int(events.tick[0]), self._game
        events.id &= _WITHIN_EPISODE  # They are the recorder's own copy.
        moment = _Moment(events, int(match.closed[self.world]), source.pickups.wait[self.world].copy())
        if events.kind[0] == EventKind.START:
            self._game = _Game(seed, int(match.map[self.world]), tick, [moment])
            self._keep(game)
            return
        if game is None:
            return
        if game.seed != seed or not 0 < tick - game.first_tick <= len(game.moments):
            self._game = None
            self._keep(game)
            warnings.warn(
                f"the recorder leaves the game of seed {game.seed} after {len(game.moments) - 1} ticks, and waits for "
                f"the next: world {self.world} was restored, edited or interrupted to a moment that it never heard",
                stacklevel=2,
            )
            return
        self._cut(game, tick)  # After a `restore` to an earlier tick, what was played since then never happened.
        game.moments.append(moment)
        if match.terminated[self.world] or match.truncated[self.world]:
            self._keep(game)

    def _cut(self, game: _Game, tick: int) -> None:
        del game.moments[max(1, tick - game.first_tick) :]
        if game.kept:
            self.replays[:] = [replay for replay in self.replays if replay is not game.kept]
            game.kept = None

    def _keep(self, game: _Game | None) -> None:
        if game and not game.kept and len(game.moments) > 1:
            game.kept = self._assemble(game)
            self.replays.append(game.kept)
            self._verified(game.kept)

    def _verified(self, replay: Replay) -> Replay:
        """Edits and restores send no event, so only playing the game again shows that there were any."""
        if self._verifies:
            try:
                replay.verify(self.arena.backend)
            except InputError as error:
                cause = f"world {self.world} was edited or restored in the game of seed {replay.seed}"
                cause += ", or a mod draws its own numbers or has state outside own_columns" * bool(
                    replay.scenario.mods
                )
                warnings.warn(f"{cause}, so it can be shown, but {error}", stacklevel=3)
        return replay

    def _assemble(self, game: _Game) -> Replay:
        arena, moments = self.arena, game.moments
        events = Events.concatenate([moment.events for moment in moments])
        # Each tick has one STATUS per unit, in the units' order.
        actions = events.field(EventKind.STATUS, "action").reshape(len(moments), arena.num_units)[1:]
        explanations = [[moment.explanations.get(unit) for unit in range(arena.num_units)] for moment in moments[:-1]]
        closed = np.array([moment.closed for moment in moments], np.uint32)
        count = arena.rules.boards.pickups[arena.rules.frames.world_board[game.map, 0]]
        pickups = np.array([moment.pickups[:count] for moment in moments], np.int16)
        game_map = str(arena.rules.maps[game.map])
        edits = tuple(edit for moment in moments[:-1] for edit in moment.edits)
        played = events, actions, explanations, game_map, closed, pickups, DealtKits.of(arena.rules.book)
        return Replay(arena.scenario, game.seed, self._players, *played, edits=edits)


class SeatedRecorder(Recorder):
    """For an arena of one world, whose seats the caller has filled.

    The names stay as they are: an object that calls itself "phantom" is not the installed policy of that name.
    A replay need only be played again, which `verifies` it, if others can reach the arena.
    """

    def __init__(self, arena: Arena, players: tuple[str, ...], verifies: bool) -> None:
        super().__init__(arena)
        self._players, self._verifies = players, verifies

    def play(self, seating: Seating, explain: bool = True) -> None:
        """One tick. A policy that has several seats explains each before it acts for the next."""
        actions = np.zeros((1, self.arena.num_units), np.int64)
        for seat in seating.seats:
            seat.act(actions)
            if explain and getattr(seat.policy, "explain", None):
                with explaining(seat):
                    self.explain(seat.state.team, cast(list[Any], seat.explanations(0)), seat.state.slots)
        self.arena.step(actions)


def record(
    *policies: Any,
    scenario: str | os.PathLike[str] | Scenario | None = None,
    seed: int = 0,
    policy_seed: int = 0,
    explain: bool = True,
    backend: str | None = None,
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    max_cycles: int | None = None,
    on_arena: Callable[[Arena], object] | None = None,
) -> Replay:
    """Play one game and return its replay, as in `record("goap", "utility", scenario="control")`.

    To see a game of an evaluation again, give that game's seed, the evaluation's seed as `policy_seed`, and the
    policies in the order in which they sat.

    Args:
        *policies: A policy for each team in order, of any kind that [`make_policy`][fogline.envs.make_policy] takes. If
            there are more teams, the policies repeat.
        scenario: A built-in name, the path of a TOML file, or a [`Scenario`][fogline.envs.Scenario]. The default is the
            one that a learned policy was trained on, or else `duel-v0`.
        seed: The game's own seed. The policies are not told it.
        policy_seed: The seed with which policies are made from their names.
        explain: Whether to keep the explanations of policies that have `explain`.
        backend: `"numba"` or `"numpy"`, as for an [`Arena`][fogline.envs.Arena].
        maps: The pool of maps, as for [`load_scenario`][fogline.envs.load_scenario].
        kits: The pool of kits, likewise.
        vision: The vision, likewise. A pair is the first policy's and the others'; with one policy, it is the first
            team's and the others'. The default is what a learned policy was trained with, or else the scenario's.
        radio: The radio, with the same pair and default as `vision`.
        mods: Further rules, as for `load_scenario`.
        max_cycles: Stop after this many ticks.
        on_arena: A function that is called with the arena before its reset, for example to subscribe to its broker.

    Returns:
        The replay.
    """
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    policy_seed = whole_number("policy_seed", policy_seed, 0)
    seeds = [seed_for(policy, policy_seed) for policy in policies]
    made = list(map(make_policy, policies, seeds))
    tasks = list(map(trained_on, made))
    if len(tasks) > 1:
        sides = sides_for(tasks[:1], tasks[1:], scenario, maps, vision, kits, radio=radio, mods=mods)
        scenario = sides.seated(range(0, len(sides.scenario.teams), len(tasks)))
    else:
        scenario = scenario_for(tasks, scenario, maps, vision, kits, radio=radio, mods=mods)
    arena = Arena(scenario, backend=backend, threads=1, autoreset=False, max_cycles=max_cycles)
    if not 1 <= len(policies) <= len(arena.teams):
        raise InputError(f"{arena.scenario.name} takes 1 to {len(arena.teams)} policies, not {len(policies)}")
    seating = Seating(arena)
    for team in arena.teams:
        spec, own_seed = policies[team.id % len(policies)], seeds[team.id % len(policies)]
        seating.seat(made[team.id] if team.id < len(made) else spec, team.id, name=policy_name(spec), seed=own_seed)
    if on_arena:
        on_arena(arena)
    with SeatedRecorder(arena, unit_players(seating), verifies=on_arena is not None) as recorder:
        arena.reset(seed=[seed])
        while not recorder.replays:
            recorder.play(seating, explain)
    replay = recorder.replay()
    rehearse(scenario, backend, [seed], replay.actions[:, None])
    by_name = [isinstance(policies[team % len(policies)], str) for team in arena.rules.team_of]
    return replace(replay, policy_seeds=tuple(policy_seed if each else None for each in by_name))


def unit_players(seating: Seating, unseated: str = "unnamed") -> tuple[str, ...]:
    names = {int(unit): seat.name for seat in seating.seats for unit in seat.state.units}
    return tuple(names.get(unit, unseated) for unit in range(seating.arena.num_units))


@contextmanager
def explaining(seat: Seat) -> Iterator[None]:
    """Whatever goes wrong in here is the fault of the seat's `explain`."""
    try:
        yield
    except Exception as error:
        raise PolicyError(f"explain() of policy {seat.name!r} failed: {described(error)}") from error


def _checked_players(arena: Arena, players: Sequence[str] | None) -> tuple[str, ...]:
    teams, units = len(arena.teams), arena.num_units
    players = ["unnamed"] * teams if players is None else players
    if isinstance(players, str) or len(players) not in (teams, units):
        raise InputError(f"players must name each of the {teams} teams or each of the {units} units, not {players!r}")
    names = [policy_name(str(player)) for player in players]
    return tuple(names[at] for at in (range(units) if len(players) == units else arena.rules.team_of))


def _opening_events(arena: Arena, world: int) -> Events:
    """The events of a start that is already past, from a copy of that world."""
    twin = Arena(arena.scenario, backend="numpy")
    twin._batch.world.put(slice(None), arena.world.take(np.array([world])))
    heard: list[Events] = []
    twin.broker.subscribe(heard.append)
    twin._begin(twin._back_end, np.arange(1), set_up=False)  # The mods have done their part.
    return heard[0]


def plain(value: Any) -> Any:
    """A copy that JSON can hold, with numbers to four significant digits."""
    if isinstance(value, str | bool | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(f"{float(value):.4g}") if math.isfinite(value) else None
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)

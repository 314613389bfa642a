"""Teams, their Sessions, and the TeamWorldState: all that a policy may read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fogline.envs.arena.checks import checked_team
from fogline.envs.engine.numpy.concluding import appraise, look
from fogline.envs.knowledge.events import FIELDS, EventBatch, EventKind, Events
from fogline.envs.knowledge.folding import fold
from fogline.envs.knowledge.slots import unpack_masks
from fogline.envs.observations.layout import GROUP_PLACES
from fogline.envs.observations.slots import Observed, present
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.rules import Rules, rules_of

Selection = slice | Array


class _Fields:
    """Named arrays, fetched when asked for."""

    def __init__(self, names: Any, fetch: Any) -> None:
        self._names, self._fetch = names, fetch

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._names:
            raise AttributeError(str(unknown("field", name, self._names)))
        return self._fetch(name)

    def __dir__(self) -> list[str]:
        return list(self._names)


class _Group:
    """A group of features: (worlds, sessions) int16 each, with a last axis for slots where the group has them."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.places = GROUP_PLACES[name]

    def __get__(self, state: "TeamWorldState", owner: type) -> Any:
        if state is None:
            return self
        features = read_only(state._knowledge.views.features)
        return _Fields(self.places, lambda name: state._of_sessions(features[..., self.places[name]]))


class _Situation:
    """A column of the team's situation, one row per world."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, state: "TeamWorldState", owner: type) -> Any:
        return self if state is None else state._situation(self.name)


class TeamWorldState:
    """What one team knows, in its own frame, folded from its events and the static map alone.

    It is a live window: after a step it shows the new tick. Its arrays may be reused, so copy what you keep.
    """

    team: int
    rules: Rules
    batch_size: int  # of the whole arena
    worlds: Array  # the arena's numbers of those shown
    units: Array  # likewise, for each session
    slots: Array  # and its place in the team
    shape: tuple[int, int]  # of the actions
    _knowledge: Observed
    _worlds: Selection
    _units: Selection

    me = _Group()
    allies = _Group()
    enemies = _Group()
    nearest = _Group()
    terrain = _Group()
    door = _Group()
    noise = _Group()
    objectives = _Group()
    game = _Group()

    tick = _Situation()
    map = _Situation()  # indexes `rules.maps` and `rules.frames`
    board = _Situation()  # indexes `rules.terrain`, `rules.boards` and `rules.cells`
    key = _Situation()  # differs from game to game, and seeds `random`
    closed = _Situation()  # a bit per door, as last seen
    doors_seen = _Situation()  # a bit per door in sight now
    zone = _Situation()
    site = _Situation()  # a raid's objective, and its progress there and at home
    work = _Situation()
    hold = _Situation()
    ended = _Situation()  # by termination
    rank = _Situation()

    def __init__(self, knowledge: Observed, team: int, worlds: Selection | None = None, units: Any = None) -> None:
        rules = knowledge.rules
        worlds, units = slice(None) if worlds is None else worlds, rules.units_of[team] if units is None else units
        shown, sessions = np.arange(len(knowledge.masks))[worlds], np.arange(rules.num_units)[units]
        vars(self).update(_knowledge=knowledge, _worlds=worlds, _units=units, team=team, rules=rules)
        vars(self).update(batch_size=len(knowledge.masks), worlds=read_only(shown), units=read_only(sessions))
        vars(self).update(slots=read_only(sessions - rules.units_of[team].start), shape=(len(shown), len(sessions)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self) or hasattr(TeamWorldState, name):
            raise AttributeError(f"a TeamWorldState's {name} cannot be changed")
        vars(self)[name] = value

    @classmethod
    def blank(cls, scenario: Scenario | str, team: int | str, num_worlds: int = 1) -> "TeamWorldState":
        """A state apart from any arena, which knows nothing until `fold` gives it events."""
        rules = rules_of(load_scenario(scenario))
        knowledge = Observed(rules, whole_number("num_worlds", num_worlds, 1), packed=False)
        knowledge.detached = True
        return cls(knowledge, checked_team(rules.scenario, team))

    def fold(self, events: Events) -> None:
        """Learn from a subscription's events, from a game's start on. Only a `blank` state can be told."""
        knowledge = self._knowledge
        if not knowledge.detached:
            raise InputError("an arena's teams get their events from its broker; fold into TeamWorldState.blank(...)")
        if (events.team != self.team).any():
            raise InputError(f"some of these events are not for team {self.team}: subscribe with team={self.team}")
        if len(events) and events.world.max() >= self.batch_size:
            raise InputError(f"an event is of world {events.world.max()}, but num_worlds is {self.batch_size}")
        events = events[np.argsort(events.world, kind="stable")]
        world, kind, subject = events.world, events.kind, events.subject
        # Fold each world's first tick, then each one's second, and so on.
        moment = np.cumsum(np.diff(events.id >> np.uint64(14), prepend=np.uint64(0)) != 0)
        moment -= moment[np.searchsorted(world, world)]
        for number in np.unique(moment):
            for each in map(EventKind, np.unique(kind[moment == number])):
                rows = (moment == number) & (kind == each)
                payload = tuple(events.payload[rows, : len(FIELDS[each])].T)
                fold(knowledge, self.team, EventBatch(each, self.team, world[rows], subject[rows], payload))
            appraise(knowledge, self.team, np.unique(world[moment == number]))
        look(knowledge, self.team)
        unpack_masks(knowledge)
        present(knowledge)

    def select(self, worlds: Any = None, sessions: Any = None) -> "TeamWorldState":
        """A window on some of the worlds and sessions shown, by indices, a slice or a mask."""
        rows = self._worlds if worlds is None else _narrow("worlds", self.worlds, worlds)
        units = self._units if sessions is None else _narrow("sessions", self.units, sessions)
        return TeamWorldState(self._knowledge, self.team, rows, units)

    def same_arena(self, other: "TeamWorldState") -> bool:
        """Whether both are windows on one arena."""
        return self._knowledge is other._knowledge

    def _of_sessions(self, array: Array) -> Array:
        if isinstance(self._worlds, slice) or isinstance(self._units, slice):
            return array[self._worlds, self._units]
        return array[self._worlds[:, None], self._units]

    def _situation(self, name: str) -> Array:
        return read_only(self._knowledge.situation.columns[name])[self._worlds, self.team]

    @property
    def observations(self) -> Array:
        """(worlds, sessions, features) float32"""
        return self._of_sessions(self._knowledge.observations)

    @property
    def features(self) -> Array:
        """(worlds, sessions, features) int16: all the groups in one array, for policies that read most of them."""
        return self._of_sessions(read_only(self._knowledge.views.features))

    @property
    def masks(self) -> Array:
        """(worlds, sessions, actions) bool"""
        return self._of_sessions(self._knowledge.masks)

    @property
    def legal(self) -> Array:
        """(worlds, sessions) uint64: the masks again, a bit per action."""
        return self._of_sessions(read_only(self._knowledge.slots.legal))

    @property
    def last_actions(self) -> Array:
        """(worlds, sessions): what each session really executed, which is idle for a masked action."""
        return self._of_sessions(read_only(self._knowledge.roster.action[:, self.team]))

    @property
    def restarted(self) -> Array:
        """(worlds,) bool: a game has just begun."""
        return self.tick == self._situation("first_tick")

    @property
    def roster(self) -> Any:
        """Every unit as last known: (worlds, units) columns, such as `x`, `kit`, `health`, `alive` and `seen`."""
        roster = self._knowledge.roster
        return _Fields(roster.columns, lambda name: read_only(roster.columns[name])[self._worlds, self.team])

    @property
    def scores(self) -> Array:
        """(worlds, teams)"""
        return self._situation("scores")[:, : self.rules.num_teams]

    @property
    def points(self) -> Any:
        """The map's objectives: (worlds, points) `cell`, `owner` (a Team ID or -1) and the team's own `progress`."""

        def fetch(name: str) -> Array:
            values = self.rules.boards.objective_cell[self.board] if name == "cell" else self._situation(name)
            return values[:, : self.rules.num_points]

        return _Fields(("cell", "owner", "progress"), fetch)

    @property
    def reward_components(self) -> Array:
        """(worlds, components) float32: what the latest tick paid."""
        return self._situation("reward")

    def path(self, cell: Array, goal: Array) -> tuple[Array, Array]:
        """The length and first direction (8 on arrival) of shortest paths between cells, each (worlds, ...)."""
        for cells in map(np.asarray, (cell, goal)):
            if cells.dtype.kind not in "iu" or ((cells < 0) | (cells >= self.rules.num_cells)).any():
                raise InputError(f"a path's ends must be cells: whole numbers from 0 to {self.rules.num_cells - 1}")
        board = self.board.reshape(-1, *[1] * (max(np.ndim(cell), np.ndim(goal)) - 1))
        return self.rules.path(board, cell, goal)

    def random(self, seed: int = 0, purpose: int = 0) -> Array:
        """(worlds, sessions) floats in [0, 1), fixed by the game, the tick, the session, `seed` and `purpose`."""
        stream = rng.draws(self.key.astype(np.uint64) << 12 | self.tick.astype(np.uint64), 0, seed % 2**64)
        return (rng.draws(stream[:, None], purpose << 8, self.slots) >> 40).astype(np.float32) * np.float32(2**-24)

    def __repr__(self) -> str:
        name = self.rules.scenario.teams[self.team].name
        return f"<TeamWorldState of {name}: {self.shape[0]} worlds, {self.shape[1]} sessions>"


def _narrow(what: str, shown: Array, choice: Any) -> Selection:
    """The chosen numbers, as a slice if they are consecutive, since that gives views."""
    try:
        if not isinstance(choice, slice):
            choice = np.atleast_1d(choice) if np.size(choice) else slice(0)
        chosen = shown[choice]
    except IndexError as error:
        raise InputError(f"cannot select these {what} of the {len(shown)} shown: {error}") from None
    if chosen.ndim != 1:
        raise InputError(f"{what} must be one-dimensional, not of shape {chosen.shape}")
    if len(chosen) and (np.diff(chosen) == 1).all():
        return slice(int(chosen[0]), int(chosen[-1]) + 1)
    return chosen


@dataclass(frozen=True)
class Session:
    """One character of a team."""

    name: str
    slot: int  # in its team
    unit: int  # in the arena's arrays
    world_state: TeamWorldState = field(repr=False, compare=False)  # the team's, narrowed to this session

    @property
    def kit(self) -> list[str]:
        """The name of its kit in each world, since line-ups are dealt game by game."""
        return [self.world_state.rules.kit_names[kit] for kit in self.world_state.me.kit[:, 0]]


class Team:
    """A list of Sessions, and the one TeamWorldState that they share."""

    def __init__(self, knowledge: Observed, id: int) -> None:
        self.id = id
        self.name = knowledge.rules.scenario.teams[id].name
        self.units = knowledge.rules.units_of[id]  # its slice of the units axis
        self.world_state = state = TeamWorldState(knowledge, id)
        self.sessions = [
            Session(f"{self.name}_{slot}", slot, int(unit), state.select(sessions=slot))
            for slot, unit in enumerate(state.units)
        ]

    def __repr__(self) -> str:
        return f"<Team {self.id} {self.name!r}: {len(self.sessions)} sessions>"

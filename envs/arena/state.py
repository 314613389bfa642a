"""The TeamWorldState: all that a policy may read."""

from collections import defaultdict
from typing import Any

import numpy as np

from fogline.envs.arena.checks import checked_team
from fogline.envs.engine.numpy.concluding import appraise, look
from fogline.envs.knowledge.events import FIELDS, EventBatch, EventKind, Events
from fogline.envs.knowledge.folding import fold
from fogline.envs.knowledge.records import Felt
from fogline.envs.knowledge.slots import unpack_masks
from fogline.envs.knowledge.window import Window
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.observations.observed import Observed
from fogline.envs.rewards.potentials import pay
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, read_only
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.tables.rules import Rules, per_rules, rules_of

_WITHOUT_SLOTS = {"me", "nearest", "door", "noise", "game", "area"}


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
        self.name = name

    def __get__(self, state: "TeamWorldState", owner: type) -> Any:
        if state is None:
            return self
        places, knowledge = _places_of(state.rules)[self.name], state._knowledge

        def fetch(name: str) -> Array:
            if (place := places[name]) is None:
                return state._felt(name)
            parts = [
                state._of_sessions(read_only(features)[..., at])
                for features, at in zip((knowledge.views.features, knowledge.appended.value), place, strict=True)
                if at is not None
            ]
            values = parts[0] if len(parts) == 1 else read_only(np.concatenate(parts, axis=-1))
            return values[..., 0] if self.name in _WITHOUT_SLOTS else values

        return _Fields(places, fetch)


@per_rules
def _places_of(rules: Rules) -> dict[str, dict[str, Any]]:
    """By group and field: its places among the fixed and the appended features, or None for one that is felt."""
    appendix, places = appendix_of(rules), defaultdict[str, dict[str, Any]](dict)
    for name in appendix.names:
        group, _, field = name.partition(".")
        places[group][field] = appendix.parts(name)
    places["me"] |= dict.fromkeys(Felt.dtype.names or ())
    return places


class _Situation:
    """A column of the team's situation, one row per world."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, state: "TeamWorldState", owner: type) -> Any:
        return self if state is None else state._situation(self.name)


class TeamWorldState(Window):
    """What one team knows, in its own frame, folded from its events and the static map alone.

    It is a live window: after a step it shows the new tick. Its arrays may be reused, so copy what you keep.

    Under private sight, whatever has a sessions axis shows what each session knows itself. What has none and is not
    public, such as `roster` and `closed`, is read from the state of one session.
    """

    _knowledge: Observed

    me = _Group()
    allies = _Group()
    enemies = _Group()
    nearest = _Group()
    terrain = _Group()
    door = _Group()
    noise = _Group()
    objectives = _Group()
    game = _Group()
    area = _Group()  # These three have fields only in a scenario that has such things.
    nearest_pickups = _Group()
    tiles = _Group()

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

    @classmethod
    def blank(
        cls, scenario: Scenario | str, team: int | str, num_worlds: int = 1, session: int | None = None
    ) -> "TeamWorldState":
        """A team's or a session's state apart from any arena, which knows nothing until `fold` gives it events."""
        rules = rules_of(load_scenario(scenario))
        knowledge = Observed(rules, whole_number("num_worlds", num_worlds, 1), packed=False)
        knowledge.detached = True
        return cls(knowledge, checked_team(rules.scenario, team)).select(sessions=session)

    def fold(self, events: Events) -> None:
        """Learn from a subscription's events, from a game's start on. Only a `blank` state can be told."""
        knowledge = self._knowledge
        if not knowledge.detached:
            raise InputError("an arena's teams get their events from its broker; fold into TeamWorldState.blank(...)")
        if (events.team != self.team).any():
            raise InputError(f"some of these events are not for team {self.team}: subscribe with team={self.team}")
        if len(events) and events.world.max() >= self.batch_size:
            raise InputError(f"an event is of world {events.world.max()}, but num_worlds is {self.batch_size}")
        rules = self.rules
        knowers = np.unique(rules.knower_of[self.units]).tolist()
        if not np.isin(events.session, rules.knowers.session[knowers]).all():
            shown = f"sessions {self.slots.tolist()}" if self.private else "a team that shares its sight"
            raise InputError(f"some of these events are not for {shown}: subscribe with the same session and vision")
        events = events[np.argsort(events.world, kind="stable")]
        world, kind, subject = events.world, events.kind, events.subject
        # Fold each world's first tick, then each one's second, and so on.
        moment = np.cumsum(np.diff(events.id >> np.uint64(14), prepend=np.uint64(0)) != 0)
        moment -= moment[np.searchsorted(world, world)]
        for number in np.unique(moment):
            for knower in knowers:
                told = (moment == number) & (events.session == rules.knowers.session[knower])
                for each in map(EventKind, np.unique(kind[told])):
                    rows = told & (kind == each)
                    payload = tuple(events.payload[rows, : len(FIELDS[each])].T)
                    fold(knowledge, knower, EventBatch(each, knower, world[rows], subject[rows], payload))
                appraise(knowledge, knower)
            pay(knowledge, self.team, np.unique(world[moment == number]))
        for knower in knowers:
            look(knowledge, knower)
        unpack_masks(knowledge)
        knowledge.write_in_numpy(knowers)

    @property
    def observations(self) -> Array:
        """(worlds, sessions, features) float32"""
        return self._of_sessions(self._knowledge.observations)

    @property
    def features(self) -> Array:
        """(worlds, sessions, features) int16: the fixed part of all groups in one array, which `GROUP_PLACES` names."""
        return self._of_sessions(read_only(self._knowledge.views.features))

    @property
    def masks(self) -> Array:
        """(worlds, sessions, actions) bool"""
        return self._of_sessions(self._knowledge.masks)

    @property
    def legal(self) -> Array:
        """(worlds, sessions) uint64: the masks again, a bit for each of the first 64 actions."""
        return self._of_sessions(read_only(self._knowledge.slots.legal))

    @property
    def casts(self) -> Array:
        """(worlds, sessions) uint64: a bit for each action from CAST on."""
        return self._of_sessions(read_only(self._knowledge.slots.casts))

    @property
    def last_actions(self) -> Array:
        """(worlds, sessions): what each session really executed, which is idle for a masked action."""
        knowers = self.rules.knower_of[self.units]
        return read_only(self._knowledge.roster.action[self._worlds][:, knowers, self.units])

    @property
    def restarted(self) -> Array:
        """(worlds,) bool: a game has just begun."""
        return self.tick == self._situation("first_tick")

    @property
    def roster(self) -> Any:
        """Every unit as last known: (worlds, units) columns, such as `x`, `kit`, `health`, `alive` and `seen`."""
        roster, knower = self._knowledge.roster, self._knower("roster")
        return _Fields(roster.columns, lambda name: read_only(roster.columns[name])[self._worlds, knower])

    @property
    def statuses(self) -> Array:
        """(worlds, units, statuses): the ticks that each has left, going by when the unit was last seen."""
        knowledge, at = self._knowledge, (self._worlds, self._knower("statuses"))
        age = self.tick[:, None] - knowledge.roster.seen[at]
        return np.maximum(knowledge.statuses.ticks[at] - age[..., None], 0) * knowledge.roster.alive[at][..., None]

    @property
    def pickups(self) -> Any:
        """The map's pickups: (worlds, pickups) `cell`, `tile`, `seen`, `ready`, and whether it is thought `present`."""
        boards, count = self.rules.boards, self.rules.num_pickups

        def fetch(name: str) -> Array:
            if name in ("cell", "tile"):
                return boards.columns[f"pickup_{name}"][self.board, :count]
            if name == "present":
                return (fetch("ready") <= self.tick[:, None]) & (np.arange(count) < boards.pickups[self.board, None])
            return read_only(self._knowledge.pickups.columns[name])[self._worlds, self._knower("pickups")]

        return _Fields(("cell", "tile", "seen", "ready", "present"), fetch)

    @property
    def goals(self) -> Any:
        """Where to go, in any mode: (worlds, goals) columns, of which those that are `present` come first.

        They are `cell`, `radius` in steps, `kind` (a `GoalKind`), `owner` (a Team ID or -1), `progress` in percent, and
        in a mod's mode the `number` of its name in `rules.goal_names`.
        """

        def fetch(name: str) -> Array:
            present = np.arange(self.rules.most_goals) < self._situation("goals")[:, None]
            if name == "present":
                return present
            values = self._situation("goal_team" if name == "owner" else f"goal_{name}")[:, : self.rules.most_goals]
            return np.where(present, values, -(name == "owner")).astype(np.int16)

        return _Fields(("present", "cell", "radius", "kind", "owner", "progress", "number"), fetch)

    @property
    def messages(self) -> Array:
        """(worlds, sessions, team size): the symbol that each heard from each ally in the latest tick, or 0."""
        return self._radio() * (self.slots[:, None] != np.arange(self.rules.teams.size[self.team]))

    @property
    def said(self) -> Array:
        """(worlds, sessions): the symbol that each said in the latest tick, or 0."""
        return self._radio()[:, np.arange(len(self.slots)), self.slots]

    def _radio(self) -> Array:
        size = int(self.rules.teams.size[self.team])
        if not self.rules.has_radio:
            return np.zeros((*self.shape, size), np.int16)
        return self._of_sessions(self._knowledge.heard.symbol)[..., :size]

    def latest(self, event: str) -> Any:
        """The last such event that a mod sent in this game: its `tick`, or -1, and its fields, each (worlds,)."""
        fields = self.rules.event_fields
        if event not in fields:
            raise unknown("event of a mod", event, fields)
        known, at = self._knowledge.events, (self._worlds, self._knower("events"), list(fields).index(event))

        def fetch(name: str) -> Array:
            return read_only(known.tick if name == "tick" else known.values[..., fields[event].index(name)])[at]

        return _Fields(("tick", *fields[event]), fetch)

    @property
    def team_sizes(self) -> Array:
        """(worlds, teams): how many units of each take part in this game. They are a team's first."""
        return self.rules.teams.size - self._situation("absent")[:, : self.rules.num_teams]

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
        """(worlds, components) float32: what the scenario's reward paid the team at the latest tick."""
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

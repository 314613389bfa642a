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
from fogline.envs.scenario.mods import is_cell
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
    """All that one team knows, in its own frame. Policies, observations and rewards take it as their `state`.

    It is built from the team's events and the static map alone. An arena has one for each team, as
    `arena.teams[i].world_state`. It is a live view: after a step it shows the new tick. Its arrays are reused, so copy
    what you keep, or keep it in a [`Memory`][fogline.envs.Memory].

    **Groups of features.** The attributes `me` to `tiles` have the fields of the [`slots`
    observation][fogline.envs.observations.slots] and of [what a scenario appends][fogline.envs.observations.appendix]
    to it, as unscaled integers. For example, `state.me.health` is (worlds, sessions), and `state.enemies.dx` is
    (worlds, sessions, slots).

    **Private sight.** With `vision="private"`, a session knows:

    - the enemies and allies that it sees, and for `sight.memory` ticks where it last saw them. Only an ally in sight
      fills an ally slot. It never knows an ally's mana, potions or wounds of this tick;
    - whom a unit aims at, if it sees both and one of them is of its team;
    - the doors that it saw, the enemies that it heard, and the hits that it felt itself;
    - the progress of a claim or a raid while it stands there. It remembers the work that it saw;
    - what is public: the clock, the zone, the scores, the owners of points, deaths and respawns, its team's raid site,
      and that the work is done.

    Every array with a sessions axis then shows each session's own knowledge. `roster`, `statuses`, `goals`, `latest`,
    `closed`, `doors_seen`, `work`, `hold`, `points.progress` and what is known of `pickups` have no such axis, so read
    them from each state of `apart()`. A seated policy and your observation get one session at a time, and can read them
    directly.

    Attributes:
        rules (Rules): The scenario as tables, such as `rules.skills.damage[kit, skill]`.
        team (int): The Team ID.
        shape (tuple[int, int]): (worlds, sessions) of this state, which is the shape of a policy's actions.
        worlds (Array): (worlds,): the arena's number of each world that is shown.
        units (Array): (sessions,): the number of each session's unit.
        slots (Array): (sessions,): each session's place in the team.
        batch_size (int): The number of worlds in the whole arena.
        private (bool): Whether this team has private sight.
        full_vision (bool): Whether this team sees everything.
        me (fields): (worlds, sessions) each. Besides the observed fields it has `kit`, an index into `rules.kit_names`;
            `facing`, a direction; `cell`; and this tick's damage `dealt` and `taken`, the health by which it was
            `healed`, and its `kills`. Every unit whose damage landed on an enemy in the tick of its death has the kill.
        allies (fields): (worlds, sessions, target slots - 1) each. It also has `unit`, which indexes `roster` and is -1
            in an empty slot, and `clear`, for a free line to that ally.
        enemies (fields): (worlds, sessions, target slots) each. It also has `unit`.
        nearest (fields): (worlds, sessions) each, of the enemy in slot 0.
        terrain (fields): `free` is (worlds, sessions, 8), by direction.
        door (fields): (worlds, sessions) each, of the nearest door.
        noise (fields): (worlds, sessions) each, of the last noise.
        objectives (fields): (worlds, sessions, 3) each. It also has `cell`.
        game (fields): (worlds, sessions) each.
        area (fields): (worlds, sessions) each. This and the next two have fields only if the scenario has such things.
        nearest_pickups (fields): (worlds, sessions, kinds of pickup) each.
        tiles (fields): (worlds, sessions, kinds of terrain) each.
        tick (Array): (worlds,): the ticks played in this game.
        map (Array): (worlds,): the place of the game's map in `rules.maps`.
        board (Array): (worlds,): the number of that map as turned for this team, as in `rules.terrain[board, y, x]`.
        key (Array): (worlds,): a 32-bit number that differs from game to game, and seeds `random`.
        closed (Array): (worlds,): a bit for each door that was closed when last seen. Doors are numbered in the reading
            order of the team's frame.
        doors_seen (Array): (worlds,): a bit for each door that is in sight now.
        zone (Array): (worlds,): the radius of the safe zone.
        site (Array): (worlds,): in a raid, which of `points` the team is sent to. Otherwise it is -1.
        work (Array): (worlds,): the ticks of work done at that site.
        hold (Array): (worlds,): the ticks for which a carrier has stayed at home.
        ended (Array): (worlds,): 1 once the game has terminated.
        rank (Array): (worlds,): the team's rank then, where 0 is first. Until then it is -1.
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
    area = _Group()
    nearest_pickups = _Group()
    tiles = _Group()

    tick = _Situation()
    map = _Situation()
    board = _Situation()
    key = _Situation()
    closed = _Situation()
    doors_seen = _Situation()
    zone = _Situation()
    site = _Situation()
    work = _Situation()
    hold = _Situation()
    ended = _Situation()
    rank = _Situation()

    @classmethod
    def blank(
        cls, scenario: Scenario | str, team: int | str, num_worlds: int = 1, session: int | None = None
    ) -> "TeamWorldState":
        """Make a state that belongs to no arena, and knows nothing until `fold` gives it events.

        Args:
            scenario: The scenario that the events come from, such as `arena.scenario`.
            team: A Team ID or name.
            num_worlds: The number of worlds in the arena that they come from.
            session: A place in the team, for the state of that session alone.

        Returns:
            The empty state.
        """
        rules = rules_of(load_scenario(scenario))
        knowledge = Observed(rules, whole_number("num_worlds", num_worlds, 1), packed=False)
        knowledge.detached = True
        return cls(knowledge, checked_team(rules.scenario, team)).select(sessions=session)

    def fold(self, events: Events) -> None:
        """Update a `blank` state from events, so that it shows what the team knew after the last of them.

        Args:
            events: All the events of a subscription with the same `team` and `session`, of one tick or many. Successive
                calls must give them in order, from the start of a game.
        """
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
        """Float32 (worlds, sessions, features): the `slots` observation, whichever one the arena hands out."""
        return self._of_sessions(self._knowledge.observations)

    @property
    def features(self) -> Array:
        """Int16 (worlds, sessions, features): the 176 fixed values of `slots`, unscaled, and then unobserved ones."""
        return self._of_sessions(read_only(self._knowledge.views.features))

    @property
    def masks(self) -> Array:
        """Bool (worlds, sessions, actions), true for each legal action. They don't include the radio's symbols."""
        return self._of_sessions(self._knowledge.masks)

    @property
    def legal(self) -> Array:
        """Uint64 (worlds, sessions): the masks as bits, one for each of the first 64 actions."""
        return self._of_sessions(read_only(self._knowledge.slots.legal))

    @property
    def casts(self) -> Array:
        """Uint64 (worlds, sessions): the masks of the casts as bits, one for each action from `CAST` on."""
        return self._of_sessions(read_only(self._knowledge.slots.casts))

    @property
    def last_actions(self) -> Array:
        """(worlds, sessions): the action that each session really executed, which is idle for a masked one."""
        knowers = self.rules.knower_of[self.units]
        return read_only(self._knowledge.roster.action[self._worlds][:, knowers, self.units])

    @property
    def restarted(self) -> Array:
        """Bool (worlds,), true where a game has just begun."""
        return self.tick == self._situation("first_tick")

    @property
    def roster(self) -> Any:
        """Every unit of the game as it was last known, as arrays (worlds, units) such as `roster.x`.

        - `alive` is always current. `seen` is the tick at which the unit was last seen, or -1 if it has died since or
          was never seen.
        - As last seen: `x`, `y`, `facing`, `kit`, `role`, `health`, `skill`, `windup`, `target`, `aim_x`, `aim_y`,
          `stun`, `slow`, `block`, `carrying` and `statuses`. The [`World`][fogline.envs.world.records.World] says what
          they mean.
        - `ready` is (worlds, units, skill slots): the tick at which a skill that was seen in use has cooled down.
        - Only for own units: `mana`, `potions`, `cooldown` (by skill slot), `lag`, `respawn`, `action`, `illegal`,
          `hurt` (in this tick), `heard` (the tick of the last noise, or -1) and `heard_direction`.
        """
        roster, knower = self._knowledge.roster, self._knower("roster")
        return _Fields(roster.columns, lambda name: read_only(roster.columns[name])[self._worlds, knower])

    @property
    def statuses(self) -> Array:
        """(worlds, units, statuses): the ticks left of each status, counted down since the unit was last seen.

        The last axis is in the order of `rules.status_names`.
        """
        knowledge, at = self._knowledge, (self._worlds, self._knower("statuses"))
        age = self.tick[:, None] - knowledge.roster.seen[at]
        return np.maximum(knowledge.statuses.ticks[at] - age[..., None], 0) * knowledge.roster.alive[at][..., None]

    @property
    def pickups(self) -> Any:
        """The map's pickups, as arrays (worlds, pickups).

        They are `cell`; `tile`, which indexes `rules.tiles`; `seen`, the tick at which the cell was last in sight, or
        -1; and `present`, which is what the team believes. A pickup that was found gone is thought to be back at the
        tick `ready`.
        """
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
        """The places that matter in any mode, as arrays (worlds, goals). Those that are `present` come first.

        The others are `cell`; `radius`, in steps; `kind`, a [`GoalKind`][fogline.envs.GoalKind]; `owner`, a Team ID or
        -1; `progress`, in percent; and in a mod's mode `number`, the goal's place in `rules.goal_names`.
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
        """(worlds, sessions, team size): the radio symbol that each heard from each ally in the latest tick, or 0."""
        return self._radio() * (self.slots[:, None] != np.arange(self.rules.teams.size[self.team]))

    @property
    def said(self) -> Array:
        """(worlds, sessions): the radio symbol that each session said in the latest tick, or 0."""
        return self._radio()[:, np.arange(len(self.slots)), self.slots]

    def _radio(self) -> Array:
        size = int(self.rules.teams.size[self.team])
        if not self.rules.has_radio:
            return np.zeros((*self.shape, size), np.int16)
        return self._of_sessions(self._knowledge.heard.symbol)[..., :size]

    def latest(self, event: str) -> Any:
        """Return the last event of one name that a mod sent to the team in this game.

        Args:
            event: A name in the mod's `event_fields`.

        Returns:
            An object with `tick` and each of the event's fields, as arrays (worlds,). Where none has come, `tick` and
            any cell are -1, and the other fields 0.
        """
        fields = self.rules.event_fields
        if event not in fields:
            raise unknown("event", event, fields) if fields else InputError(f"no mod of this game publishes {event!r}")
        known, at = self._knowledge.events, (self._worlds, self._knower("events"), list(fields).index(event))

        def fetch(name: str) -> Array:
            values = read_only(known.tick if name == "tick" else known.values[..., fields[event].index(name)])[at]
            return np.where(known.tick[at] < 0, -1, values) if is_cell(name) else values

        return _Fields(("tick", *fields[event]), fetch)

    @property
    def team_sizes(self) -> Array:
        """(worlds, teams): how many units of each team take part in this game. They are the team's first units."""
        return self.rules.teams.size - self._situation("absent")[:, : self.rules.num_teams]

    @property
    def scores(self) -> Array:
        """(worlds, teams): each team's score, by Team ID."""
        return self._situation("scores")[:, : self.rules.num_teams]

    @property
    def points(self) -> Any:
        """The map's objectives, as arrays (worlds, points).

        They are `cell`; `owner`, a Team ID or -1; and `progress`, the ticks of this team's own claim.
        """

        def fetch(name: str) -> Array:
            values = self.rules.boards.objective_cell[self.board] if name == "cell" else self._situation(name)
            return values[:, : self.rules.num_points]

        return _Fields(("cell", "owner", "progress"), fetch)

    @property
    def reward_components(self) -> Array:
        """Float32 (worlds, 4): the scenario's reward for the latest tick, as outcome, damage, kills and objective.

        It is the same under any sight, and so tells of allies. Under private sight, only the state of the whole team
        has it.
        """
        return self._situation("reward")

    def path(self, cell: Array, goal: Array) -> tuple[Array, Array]:
        """Look up shortest paths on each world's map. Doors count as open, and units are ignored.

        Args:
            cell: The cells to start from, as integers (worlds, ...), such as `state.me.cell`.
            goal: The cells to go to. The two arrays broadcast together.

        Returns:
            The lengths in steps, and the directions of the first steps. The direction is 8 where `cell` is `goal`.
            Where there is no path, the length is 4,095.
        """
        for cells in map(np.asarray, (cell, goal)):
            if cells.dtype.kind not in "iu" or ((cells < 0) | (cells >= self.rules.num_cells)).any():
                raise InputError(f"a path's ends must be cells: whole numbers from 0 to {self.rules.num_cells - 1}")
        board = self.board.reshape(-1, *[1] * (max(np.ndim(cell), np.ndim(goal)) - 1))
        return self.rules.path(board, cell, goal)

    def random(self, seed: int = 0, purpose: int = 0) -> Array:
        """Draw a random number for each session, so that a game plays the same in any batch.

        The numbers depend only on the team's `key` for this game, the tick, the session and the arguments. The game's
        seed can't be computed back from the key, though a guess at it could be confirmed.

        Args:
            seed: The policy's own seed.
            purpose: A small integer. Give each draw within one tick another.

        Returns:
            Floats (worlds, sessions) in [0, 1).
        """
        stream = rng.draws(self.key.astype(np.uint64) << 12 | self.tick.astype(np.uint64), 0, seed % 2**64)
        return (rng.draws(stream[:, None], purpose << 8, self.slots) >> 40).astype(np.float32) * np.float32(2**-24)

    def __repr__(self) -> str:
        name = self.rules.scenario.teams[self.team].name
        return f"<TeamWorldState of {name}: {self.shape[0]} worlds, {self.shape[1]} sessions>"

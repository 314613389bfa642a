"""Turns the truth, or what one team or session knows, into a Scene."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fogline.envs.actions import CAST, TARGET_SLOTS
from fogline.envs.arena import TeamWorldState
from fogline.envs.knowledge.events import FIELDS, EventKind, Events
from fogline.envs.knowledge.records import NEVER
from fogline.envs.render.backdrop import Cell, backdrop_of
from fogline.envs.render.scene import Blow, Figure, Scene, Site
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import CONTROL, RAID
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

_SHOWN = ("x", "y", "facing", "kit", "health", "skill", "windup", "target", "block", "stun", "slow", "carrying")
_PRIVATE = ("mana", "potions", "cooldown", "action")
_SENSED = ("alive", "seen", "hurt", "heard", "heard_direction")


class Scenery:
    """One map of a scenario, and the scenes that are set on it."""

    def __init__(self, rules: Rules, game_map: int = 0) -> None:
        self.rules, self.map = rules, game_map
        self.number = int(rules.frames.world_board[game_map, 0])  # of the map's tables, in the world's frame
        doors = rules.boards.door_cell[self.number, : rules.boards.doors[self.number]]
        self.backdrop = backdrop_of(rules, game_map, tuple(map(self._xy, doors)))
        count = int(rules.boards.objectives[self.number])
        self._objectives = rules.boards.objective_cell[self.number, :count].tolist()
        homes = rules.frames.world_home[game_map].tolist()
        self._areas = {cell: self._area(cell) for cell in (*self._objectives, *homes)}

    def truth(self, world: World, row: int) -> Scene:
        """The all-seeing view of one row of `world`."""
        match, units, sides, points = ({k: v[row].tolist() for k, v in table.columns.items()} for table in world[:4])
        teams = range(self.rules.num_teams)
        quests = [(team, sides["site"][team], sides["work"][team], sides["hold"][team]) for team in teams]
        amounts = [healed - taken for healed, taken in zip(units["healed"], units["taken"], strict=True)]
        return Scene(
            tick=match["tick"],
            team=None,
            figures=tuple(_figure(units, unit, age=0, own=True) for unit in range(self.rules.num_units)),
            open=tuple(not match["closed"] >> door & 1 for door in range(len(self.backdrop.doors))),
            sites=self._sites(zip(points["owner"], points["claimant"], points["progress"], strict=True), quests),
            scores=tuple(sides["score"]),
            zone=int(self.rules.packed.zone[match["tick"]]) if self.rules.scenario.zone else None,
            visible=None,
            changes={unit: amount for unit, amount in enumerate(amounts) if amount},
            noises={},
            outcome=self.verdict(match["winner"]) if match["terminated"] else "",
            winner=match["winner"],
            **self._census([health > 0 for health in units["health"]]),
        )

    def knowledge(self, state: TeamWorldState, events: Events | None = None) -> Scene:
        """What one of `state.apart()` knows in its first world. Its `events` of this tick add detail to hits."""
        rules, team, tick = self.rules, state.team, int(state.tick[0])
        session, roster = int(state.slots[0]) if rules.game.private else None, state.roster
        turn, own = int(rules.teams.turn[team]), range(rules.num_units)[rules.own(rules.knower(team, session))]
        known = {name: getattr(roster, name)[0] for name in (*_SHOWN, *_PRIVATE, *_SENSED)}
        known["x"], known["y"] = rules.from_frame(team, known["x"], known["y"])
        known["facing"] = (known["facing"] - turn) & 7
        units = {name: column.tolist() for name, column in known.items()}
        figures = tuple(
            _figure(units, unit, tick - seen, unit in own)
            for unit, seen in enumerate(units["seen"])
            if seen != NEVER and tick - seen <= rules.game.memory
        )
        doors = rules.frames.door_in[self.map, team, : len(self.backdrop.doors)].tolist()
        closed, doors_seen = int(state.closed[0]), int(state.doors_seen[0])
        is_open = tuple(not closed >> door & 1 for door in doors)
        order = rules.frames.objective_in[self.map, team, : len(self._objectives)].tolist()
        points = [(int(state.points.owner[0, at]), team, int(state.points.progress[0, at])) for at in order]
        site = order.index(state.site[0]) if rules.game.mode == RAID else -1
        hurt = {unit: -units["hurt"][unit] for unit in own}
        amounts = hurt if events is None else _felt(events, units["target"])
        # A TeamWorldState keeps only its own rank; the END event names the winner.
        winner = int(events.field(EventKind.END, "winner")[0]) if events and state.ended[0] else None
        return Scene(
            tick=tick,
            team=team,
            figures=figures,
            open=is_open,
            sites=self._sites(points, [(team, site, int(state.work[0]), int(state.hold[0]))]),
            scores=tuple(state.scores[0].tolist()),
            zone=int(state.zone[0]) if rules.scenario.zone else None,
            visible=self._visible([figure for figure in figures if figure.unit in own and figure.alive], is_open),
            changes={unit: amount for unit, amount in amounts.items() if amount},
            noises={u: (units["heard_direction"][u] - turn) & 7 for u in own if units["heard"][u] == tick},
            outcome="" if not state.ended[0] else "Game over" if winner is None else self.verdict(winner),
            winner=-1 if winner is None else winner,
            session=session,
            blows=None if events is None else blows_in(events),
            doors_seen=tuple(bool(doors_seen >> door & 1) for door in doors),
            **self._census(units["alive"]),
        )

    def falls(self, events: Events) -> dict[int, dict[int, Cell]]:
        """By tick and unit, the cell where it died. `events` are all teams', since only its own is told the place."""
        deaths, sightings = events[events.kind == EventKind.DEATH], events[events.kind == EventKind.SIGHTING]
        died = set(zip(deaths.tick.tolist(), deaths.subject.tolist(), strict=True))
        x, y, health = (FIELDS[EventKind.SIGHTING].index(name) for name in ("x", "y", "health"))
        dead = sightings[sightings.payload[:, health] == 0]
        xs, ys = self.rules.from_frame(dead.team, dead.payload[:, x], dead.payload[:, y])
        falls: dict[int, dict[int, Cell]] = {}
        for tick, unit, left, top in np.column_stack([dead.tick, dead.subject, xs, ys]).astype(int).tolist():
            if (tick, unit) in died:
                falls.setdefault(tick, {})[unit] = (left, top)
        return falls

    def with_witnessed(self, scene: Scene, falls: Mapping[int, Cell]) -> Scene:
        """One knower's scene, with a mark for each of that tick's `falls` on a cell that it saw.

        As in the rules, a unit that dies still witnesses its last tick. A door out of sight may have been shut.
        """
        if not falls:
            return scene
        own = {figure.unit: figure for figure in scene.figures if figure.mana is not None}
        witnesses = [figure for unit, figure in own.items() if figure.alive or unit in falls]
        surely_open = tuple(is_open and seen for is_open, seen in zip(scene.open, scene.doors_seen, strict=True))
        visible = self._visible(witnesses, surely_open)
        marks = [
            Figure(unit, x, y, facing=0, kit=-1, health=0, alive=False)
            for unit, (x, y) in falls.items()
            if unit not in own and visible[y, x]
        ]
        return replace(scene, figures=(*scene.figures, *marks))

    def verdict(self, winner: int) -> str:
        return f"{self.backdrop.teams[winner].name} wins" if winner >= 0 else "Draw"

    def _xy(self, cell: int) -> tuple[int, int]:
        return int(cell) % self.rules.side, int(cell) // self.rules.side

    def _area(self, goal: int) -> tuple[tuple[int, int], ...]:
        steps, _ = self.rules.path(np.array(self.number), np.arange(self.rules.num_cells), np.array(goal))
        return tuple(map(self._xy, np.flatnonzero(steps <= self.rules.game.radius).tolist()))

    def _sites(self, points: Iterable[tuple[int, ...]], quests: list[tuple[int, int, int, int]]) -> tuple[Site, ...]:
        """`points` has each objective's (owner, claimant, progress); `quests` each known (team, site, work, hold)."""
        game = self.rules.game

        def site(cell: int, label: str, owner: int = -1, claimant: int = -1, progress: float = 0) -> Site:
            return Site(*self._xy(cell), self._areas[cell], label, owner, claimant, round(progress, 3))

        if game.mode == CONTROL:
            rows = zip(self._objectives, "ABCDEFGH", points, strict=False)
            return tuple(site(cell, name, owner, by, ticks / game.capture) for cell, name, (owner, by, ticks) in rows)
        if game.mode != RAID:
            return ()
        chosen, holds = {quest[1] for quest in quests}, {team: hold for team, _, _, hold in quests}
        homes = enumerate(self.rules.frames.world_home[self.map].tolist())
        return (
            *(site(cell, "?") for number, cell in enumerate(self._objectives) if number not in chosen),
            *(site(self._objectives[at], "site", team, team, work / game.work) for team, at, work, _ in quests),
            *(site(cell, "home", team, team, holds.get(team, 0) / game.extract) for team, cell in homes),
        )

    def _census(self, alive: list[bool]) -> dict[str, Any]:
        return {
            "dead": tuple(unit for unit, lives in enumerate(alive) if not lives),
            "alive": tuple(sum(alive[own]) for own in self.rules.units_of),
        }

    def _visible(self, lookers: list[Figure], is_open: tuple[bool, ...]) -> Array:
        """(height, width) bool, by the game's own sight tables and the doors as the team last saw them."""
        rules, backdrop = self.rules, self.backdrop
        if rules.game.full_vision:
            return np.ones((backdrop.height, backdrop.width), bool)
        x, y, facing = np.array([(f.x, f.y, f.facing) for f in lookers], int).reshape(-1, 3).T[..., None, None]
        rows, columns = np.ogrid[: backdrop.height, : backdrop.width]
        offset = rules.offset(columns - x, rows - y)  # (lookers, height, width)
        closed = np.array(sum(1 << door for door, swung in enumerate(is_open) if not swung), np.uint32)
        clear = rules.clear_line(rules.place(np.array(self.number), rules.cell(x, y)), offset, closed)
        return np.asarray((clear & (rules.packed.cone.take(offset) >> facing & 1 == 1)).any(axis=0))


def _figure(units: Mapping[str, list[Any]], unit: int, age: int, own: bool) -> Figure:
    x, y, facing, kit, health, skill, windup, target, *states = [units[name][unit] for name in _SHOWN]
    if age:
        return Figure(unit, x, y, facing, kit, health, age=age)
    block, stun, slow, carrying = map(bool, states)
    figure = Figure(
        unit, x, y, facing, kit, health, health > 0, age, skill, windup, target, block, stun, slow, carrying
    )
    if not own:
        return figure
    mana, potions, cooldowns, action = [units[name][unit] for name in _PRIVATE]
    began = (action - CAST) // TARGET_SLOTS if action >= CAST else None
    return figure._replace(mana=mana, potions=potions, cooldowns=tuple(cooldowns), began=began)


def blows_in(events: Events, unseen: bool = True) -> tuple[Blow, ...]:
    """Those of one tick, each once. All teams' events together have every one, so they need no `unseen` sums."""
    rows = events.payload[events.kind == EventKind.COMBAT, : len(Blow._fields)].tolist()
    return tuple(blow for blow in dict.fromkeys(map(Blow._make, rows)) if unseen or blow.caster >= 0)


def _felt(events: Events, targets: list[int]) -> Counter[int]:
    """Each unit's change of health, as far as a team's own hits tell."""
    amounts: Counter[int] = Counter()
    hits = events[events.kind == EventKind.HIT]
    for unit, (dealt, taken, healed, *_) in zip(hits.subject.tolist(), hits.payload.tolist(), strict=True):
        amounts[unit] += healed - taken
        if targets[unit] >= 0:
            amounts[targets[unit]] -= dealt
    return amounts

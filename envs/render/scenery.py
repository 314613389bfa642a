"""Turns the truth, or what one team or session knows, into a Scene."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.arena import TeamWorldState
from fogline.envs.knowledge.events import FIELDS, EventKind, Events
from fogline.envs.knowledge.records import NEVER
from fogline.envs.render.backdrop import Cell, backdrop_of
from fogline.envs.render.blows import blows_in, true_blows
from fogline.envs.render.bulletins import hearings, notices_in, symbols_said
from fogline.envs.render.effects import Effects, closed_doors, has_indirect_effects
from fogline.envs.render.scene import Figure, Scene, Site
from fogline.envs.render.sites import Sites
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World

_SHOWN = ("x", "y", "facing", "kit", "health", "skill", "windup", "target", "block", "stun", "slow", "carrying")
_AIM = ("aim_x", "aim_y")
_PRIVATE = ("mana", "potions", "cooldown", "action")
_SENSED = ("alive", "seen", "hurt", "heard", "heard_direction")


class Scenery:
    """One map of a scenario, and the scenes that are set on it."""

    def __init__(self, rules: Rules, game_map: int = 0) -> None:
        self.rules, self.map = rules, game_map
        self.number = int(rules.frames.world_board[game_map, 0])  # of the map's tables, in the world's frame
        doors = rules.boards.door_cell[self.number, : rules.boards.doors[self.number]]
        self.backdrop = backdrop_of(rules, game_map, tuple(map(self._xy, doors)))
        self._sites = Sites(rules, game_map)
        self.effects, self._indirect = Effects(rules, self.number), has_indirect_effects(rules)

    def empty(self) -> Scene:
        """The map with nobody on it, and a site for each spawn cell."""
        rules, backdrop = self.rules, self.backdrop
        objectives = self._sites.before_a_game()
        spawns = [
            Site(x, y, ((x, y),), str(team + 1), owner=team)
            for team, cells in enumerate(rules.maps[self.map].spawns)
            for x, y in cells
        ]
        return Scene(
            tick=0,
            team=None,
            figures=(),
            open=(False,) * len(backdrop.doors),
            pickups=(0,) * len(backdrop.pickups),
            sites=(*(site for site in objectives if site.owner < 0), *spawns),
            scores=(0,) * rules.num_teams,
            zone=None,
            visible=None,
            changes={},
            noises={},
            **self._census([True] * rules.num_units, rules.teams.size.tolist()),
        )

    def truth(self, world: World, row: int, events: Events | None = None) -> Scene:
        """The all-seeing view of one row of `world`. All teams' `events` of this tick add those of mods."""
        match, units, sides = ({k: v[row].tolist() for k, v in table.columns.items()} for table in world[:3])
        speakers = np.arange(world.speech.symbol.shape[1])
        amounts = [healed - taken for healed, taken in zip(units["healed"], units["taken"], strict=True)]
        units["statuses"] = world.statuses.ticks[row].tolist()
        census = self._census([health > 0 for health in units["health"]], sides["size"])
        playing = [unit for unit in range(self.rules.num_units) if unit not in census["absent"]]
        return Scene(
            tick=match["tick"],
            team=None,
            figures=tuple(self._figure(units, unit, age=0, own=True) for unit in playing),
            pickups=tuple(world.pickups.wait[row, : len(self.backdrop.pickups)].tolist()),
            open=tuple(not match["closed"] >> door & 1 for door in range(len(self.backdrop.doors))),
            sites=self._sites.truth(world, row),
            scores=tuple(sides["score"]),
            zone=int(self.rules.packed.zone[match["tick"]]) if self.rules.scenario.zone else None,
            visible=None,
            changes={unit: amount for unit, amount in enumerate(amounts) if amount},
            noises={},
            outcome=self.verdict(match["winner"]) if match["terminated"] else "",
            winner=match["winner"],
            blows=true_blows(self.rules, world, row),
            said=symbols_said(speakers, world.speech.symbol[row]),
            heard=hearings(self.rules, speakers, world.messages.symbol[row, 0]) if self.rules.has_radio else (),
            notices=() if events is None else notices_in(self.rules, events, all_seeing=True),
            **census,
        )

    def knowledge(self, state: TeamWorldState, events: Events | None = None) -> Scene:
        """What one of `state.apart()` knows in its first world. Its `events` of this tick add detail to hits."""
        rules, team, tick = self.rules, state.team, int(state.tick[0])
        session, roster = int(state.slots[0]) if state.private else None, state.roster
        turn, own = int(rules.teams.turn[team]), range(rules.num_units)[rules.own(rules.knower(team, session))]
        known = {name: getattr(roster, name)[0] for name in (*_SHOWN, *_AIM, *_PRIVATE, *_SENSED)}
        known["statuses"] = state.statuses[0]
        known["x"], known["y"] = rules.from_frame(team, known["x"], known["y"])
        aims = rules.from_frame(team, known["aim_x"], known["aim_y"])
        known["aim_x"], known["aim_y"] = np.where(known["aim_x"] >= 0, aims, -1)
        known["facing"] = (known["facing"] - turn) & 7
        units = {name: column.tolist() for name, column in known.items()}
        census = self._census(units["alive"], state.team_sizes[0].tolist())
        figures = tuple(
            self._figure(units, unit, tick - seen, unit in own)
            for unit, seen in enumerate(units["seen"])
            if seen != NEVER and tick - seen <= rules.game.memory and unit not in census["absent"]
        )
        doors = rules.frames.door_in[self.map, team, : len(self.backdrop.doors)].tolist()
        closed, doors_seen = int(state.closed[0]), int(state.doors_seen[0])
        is_open = tuple(not closed >> door & 1 for door in doors)
        hurt = {unit: -units["hurt"][unit] for unit in own}
        amounts = hurt if events is None else _felt(events, None if self._indirect else units["target"])
        # A TeamWorldState keeps only its own rank; the END event names the winner.
        winner = int(events.field(EventKind.END, "winner")[0]) if events and state.ended[0] else None
        return Scene(
            tick=tick,
            team=team,
            figures=figures,
            open=is_open,
            pickups=self._known_pickups(state),
            sites=self._sites.knowledge(state),
            scores=tuple(state.scores[0].tolist()),
            zone=int(state.zone[0]) if rules.scenario.zone else None,
            visible=self._visible(team, [figure for figure in figures if figure.unit in own and figure.alive], is_open),
            changes={unit: amount for unit, amount in amounts.items() if amount},
            noises={u: (units["heard_direction"][u] - turn) & 7 for u in own if units["heard"][u] == tick},
            outcome="" if not state.ended[0] else "Game over" if winner is None else self.verdict(winner),
            winner=-1 if winner is None else winner,
            session=session,
            blows=None if events is None else blows_in(rules, events),
            doors_seen=tuple(bool(doors_seen >> door & 1) for door in doors),
            said=symbols_said(state.units, state.said[0]),
            heard=hearings(rules, state.units, state.messages[0]),
            notices=() if events is None else notices_in(rules, events),
            **census,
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
        visible = self._visible(scene.team or 0, witnesses, surely_open)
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

    def _census(self, alive: list[bool], sizes: list[int]) -> dict[str, Any]:
        rules = self.rules
        absent = np.flatnonzero(rules.slot_of >= np.take(sizes, rules.team_of)).tolist()
        return {
            "dead": tuple(unit for unit, lives in enumerate(alive) if not lives and unit not in absent),
            "absent": tuple(absent),
            "alive": tuple(sum(alive[own]) for own in rules.units_of),
        }

    def _known_pickups(self, state: TeamWorldState) -> tuple[int | None, ...]:
        order = self.rules.frames.pickup_in[self.map, state.team, : len(self.backdrop.pickups)].tolist()
        if not order:
            return ()
        tick, seen, ready = int(state.tick[0]), state.pickups.seen[0].tolist(), state.pickups.ready[0].tolist()
        return tuple(max(0, ready[at] - tick) if seen[at] == tick else None for at in order)

    def _visible(self, team: int, lookers: list[Figure], is_open: tuple[bool, ...]) -> Array:
        """(height, width) bool, by the game's own sight tables and the doors as the team last saw them."""
        rules, backdrop = self.rules, self.backdrop
        if rules.teams.full_vision[team]:
            return np.ones((backdrop.height, backdrop.width), bool)
        eyes = [(each.x, each.y, each.facing, sum(1 << status for status, _ in each.statuses)) for each in lookers]
        x, y, facing, statuses = np.array(eyes, int).reshape(-1, 4).T[..., None, None]
        rows, columns = np.ogrid[: backdrop.height, : backdrop.width]
        dx, dy = np.broadcast_arrays(columns - x, rows - y)  # (lookers, height, width)
        place = rules.place(np.array(self.number), rules.cell(x, y))
        clear = rules.clear_line(place, rules.offset(dx, dy), closed_doors(is_open))
        return np.asarray((clear & rules.in_view(dx, dy, facing, statuses)).any(axis=0))

    def _figure(self, units: Mapping[str, list[Any]], unit: int, age: int, own: bool) -> Figure:
        x, y, facing, kit, health, skill, windup, target, *states = [units[name][unit] for name in _SHOWN]
        if age:
            return Figure(unit, x, y, facing, kit, health, age=age)
        block, stun, slow, carrying = map(bool, states)
        statuses = tuple((status, ticks) for status, ticks in enumerate(units["statuses"][unit]) if ticks)
        aim = (units["aim_x"][unit], units["aim_y"][unit]) if units["aim_x"][unit] >= 0 else None
        shown = skill, windup, target, block, stun, slow, carrying, statuses, aim
        figure = Figure(unit, x, y, facing, kit, health, health > 0, age, *shown)
        if not own:
            return figure
        mana, potions, cooldowns, action = [units[name][unit] for name in _PRIVATE]
        began = (action - CAST) // self.rules.target_slots if action >= CAST else None
        cooldowns = tuple(cooldowns[: len(self.backdrop.kits[kit].skills)])
        return figure._replace(mana=mana, potions=potions, cooldowns=cooldowns, began=began)


def _felt(events: Events, targets: list[int] | None) -> Counter[int]:
    """Each unit's change of health, as far as a team's own hits tell. With `targets`, all damage dealt went to them."""
    amounts: Counter[int] = Counter()
    hits = events[events.kind == EventKind.HIT]
    for unit, (dealt, taken, healed, *_) in zip(hits.subject.tolist(), hits.payload.tolist(), strict=True):
        amounts[unit] += healed - taken
        if targets and targets[unit] >= 0:
            amounts[targets[unit]] -= dealt
    return amounts

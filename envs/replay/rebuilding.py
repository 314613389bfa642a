"""Rebuilds the truth of a game from its events: each unit was told all about itself."""

import numpy as np

from fogline.envs.knowledge.events import FIELDS, INWARD, OUTWARD, UNTOLD, EventKind, Events
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DIED, RESPAWNED, World


def rebuild_truth(rules: Rules, events: Events, closed: Array, pickups: Array) -> World:
    """A World with a row per tick, on the rules' first map. `closed` (ticks + 1,) has a bit per closed door.

    Doors are stored beside the events, since one who opens a door and dies in the same tick tells nobody. So are
    the `pickups`' waits, which nobody is told. Nor do events tell all the hits of an area, who gave a status, a mod's
    own columns, or the messages that are still under way.
    """
    world = World.empty(rules, len(closed), packed=False)
    match, units, sides, points = (table.columns for table in world[:4])
    match["tick"][:], match["closed"][:] = events.tick[0] + np.arange(len(closed)), closed
    world.pickups.wait[:] = pickups
    world.blank_hits()
    world.statuses.source[:] = world.statuses.skill[:] = units["tile"][:] = -1
    match["board"][:] = rules.frames.world_board[0, 0]
    for column in (match["winner"], sides["site"], sides["rank"], points["owner"], points["claimant"]):
        column[:] = -1
    world.goals.cell[:] = world.goals.owner[:] = -1
    _, subject, fields = _rows(events, EventKind.LINE_UP)
    sides["size"][:] = rules.teams.size
    sides["size"][:, subject] = fields["size"]
    for team in range(rules.num_teams):
        told = events[events.team == team]
        _place_units(rules, world, team, told)
        _land_skills(rules, world, team, told)
        _set_goals(rules, world, team, told)
        if rules.teams.symbols[team]:
            _speak(rules, world, team, told)
        objectives = rules.frames.objective_in[0, team, : rules.boards.objectives[match["board"][0]]].argsort()

        tick, subject, fields = _rows(told, EventKind.SCORE)
        sides["score"][tick, subject] = fields["score"]
        tick, subject, fields = _rows(told, EventKind.POINT)
        points["owner"][tick, objectives[subject]] = fields["owner"]
        np.maximum.at(points["progress"], (tick, objectives[subject]), fields["progress"])
        claims = fields["progress"] > 0
        points["claimant"][tick[claims], objectives[subject[claims]]] = team
        tick, _, fields = _rows(told, EventKind.QUEST)
        sides["site"][tick, team] = objectives[fields["site"]]
        sides["work"][tick, team] = UNTOLD
        for name in ("work", "hold"):
            np.maximum.at(sides[name][:, team], tick, fields[name])
        work = sides["work"][:, team]
        for row in np.flatnonzero(work == UNTOLD):  # With nobody at the site it stays, unless it was done and is lost.
            work[row] = work[row - 1] if row and work[row - 1] < rules.game.work else 0
        tick, _, fields = _rows(told, EventKind.END)
        sides["rank"][tick, team], match["winner"][tick] = fields["rank"], fields["winner"]
        match["terminated"][tick] = True
    for kind, fate in ((EventKind.DEATH, DIED), (EventKind.RESPAWN, RESPAWNED)):
        tick, subject, _ = _rows(events, kind)
        units["fate"][tick, subject] = fate
    return world


def _place_units(rules: Rules, world: World, team: int, told: Events) -> None:
    units, slot = world.units.columns, told.subject - rules.units_of[team].start
    own = told[slot == told.session if rules.teams.private[team] else (slot >= 0) & (slot < rules.teams.size[team])]
    tick, unit, fields = _rows(own, EventKind.SIGHTING)
    fields["x"], fields["y"] = rules.from_frame(team, fields["x"], fields["y"])
    aims = rules.from_frame(team, fields["aim_x"], fields["aim_y"])
    fields["aim_x"], fields["aim_y"] = np.where(fields["aim_x"] >= 0, aims, -1)
    fields["facing"] = (fields["facing"] - rules.teams.turn[team]) & 7
    for name in OUTWARD:
        units[name][tick, unit] = fields[name]
    tick, unit, fields = _rows(own, EventKind.STATUS)
    for name in INWARD:
        units[name][tick, unit] = fields[name]
    units["cooldown"][tick, unit] = np.column_stack([fields[f"cooldown_{slot}"] for slot in range(rules.skill_slots)])
    tick, unit, fields = _rows(own, EventKind.HIT)
    for name in ("dealt", "taken", "healed", "kills"):
        units[name][tick, unit] = fields[name]
    tick, unit, fields = _rows(own, EventKind.EFFECT)
    for status in range(rules.num_statuses):
        world.statuses.ticks[tick, unit, status] = fields[f"ticks_{status}"]


def _land_skills(rules: Rules, world: World, team: int, told: Events) -> None:
    tick, _, fields = _rows(told, EventKind.COMBAT)
    known = fields["caster"] >= 0
    at = tick[known], fields["caster"][known]
    centre = rules.cell(*rules.from_frame(team, fields["aim_x"], fields["aim_y"]))
    world.units.landed[at] = fields["skill"][known]
    world.units.blast[at] = np.where(fields["aim_x"] >= 0, centre, -1)[known]


def _set_goals(rules: Rules, world: World, team: int, told: Events) -> None:
    tick, _, fields = _rows(told, EventKind.GOAL)
    goals, at = world.goals, (tick, team, fields["number"])
    goals.cell[at] = rules.cell(*rules.from_frame(team, fields["x"], fields["y"]))
    goals.radius[at], goals.kind[at] = fields["radius"], fields["goal_kind"]
    goals.owner[at], goals.progress[at] = fields["owner"], fields["progress"]


def _speak(rules: Rules, world: World, team: int, told: Events) -> None:
    first = rules.units_of[team].start
    tick, speaker, fields = _rows(told, EventKind.SPEECH)
    world.speech.symbol[tick, first + speaker] = fields["symbol"]
    tick, speaker, fields = _rows(told, EventKind.MESSAGE)
    row, listener = np.nonzero(listeners_of(told))
    world.messages.symbol[tick[row], 0, first + listener, speaker[row]] = fields["symbol"][row]


def listeners_of(events: Events) -> Array:
    """(message events, MAX_UNITS) bool: the places in the team that heard each."""
    parts = events.payload[events.kind == EventKind.MESSAGE, 1 : len(FIELDS[EventKind.MESSAGE])]
    return np.unpackbits(np.ascontiguousarray(parts, "<i2").view(np.uint8), axis=1, bitorder="little").astype(bool)


def _rows(events: Events, kind: EventKind) -> tuple[Array, Array, dict[str, Array]]:
    """The ticks since the start, the subjects and the named payloads of one kind."""
    rows = events[events.kind == kind]
    return rows.tick - events.tick[0], rows.subject, dict(zip(FIELDS[kind], rows.payload.T, strict=False))

"""Refusing a stored game whose numbers its scenario can't hold. Whatever reads a replay indexes tables with them."""

from typing import Any

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.knowledge.events import FIELDS, MOST_PUBLISHED, UNTOLD, EventKind, Events
from fogline.envs.replay.rebuilding import listeners_of
from fogline.envs.scenario.mods import is_cell
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_AMOUNT, MAX_KITS, MAX_SCORE, MAX_SIDE, MAX_STATUSES, MAX_TICKS
from fogline.envs.tables.modes import FULL_PROGRESS, GoalKind
from fogline.envs.tables.rules import Rules


def check_replay(
    rules: Rules, events: Events, pickups: Array, header: dict[str, Any], arrays: dict[str, Array]
) -> None:
    """Raise an InputError with the first thing in a file that doesn't fit."""
    actions, closed, explanations = arrays["actions"], arrays["closed"], header["explanations"]
    fits = (
        closed.dtype == np.uint32
        and actions.dtype.kind in "iu"
        and (events.id[1:] >= events.id[:-1]).all()
        and (events.session[1:] > events.session[:-1])[events.id[1:] == events.id[:-1]].all()
        and actions.shape == (len(actions), rules.num_units) == (len(explanations), len(header["players"]))
        and closed.shape == (len(actions) + 1,) == np.unique(events.tick).shape
        and (pickups.dtype, pickups.shape) == (np.int16, (len(closed), rules.num_pickups))
        and all(len(row) == rules.num_units for row in explanations)
        and all(isinstance(note, dict | None) for row in explanations for note in row)
    )
    if not fits:
        raise InputError("its events, actions and players don't fit each other")
    _within("an action", actions, 0, rules.num_actions - 1)
    _within("the mask of closed doors", closed, 0, (1 << int(rules.boards.doors.max())) - 1)
    for waits, tile in zip(pickups.T, rules.boards.pickup_tile[rules.frames.world_board[0, 0]], strict=False):
        _within("a pickup's wait", waits, 0, rules.tiles.returns[tile])
    _within("an event's episode or world", events.episode | events.world, 0, 0)
    _within("an event's tick", events.tick, 0, min(events.tick[0] + len(actions), rules.game.clock))
    _within("an event's team", events.team, 0, rules.num_teams - 1)
    for team, size in enumerate(rules.teams.size.tolist()):
        told, (first, last) = events[events.team == team], (0, size - 1) if rules.teams.private[team] else (-1, -1)
        _within("an event's session", told.session, first, last)
        for session in range(first, last + 1):
            _check_told(rules, team, session, told[told.session == session], len(closed))
    _check_skills(rules, events)
    _check_line_ups(rules, events)
    _check_published(rules, events)


def _check_told(rules: Rules, team: int, session: int, told: Events, moments: int) -> None:
    own, board, kinds = rules.own(rules.knower(team, max(session, 0))), rules.frames.board[0, team], told.kind
    points, last_unit, last_team = rules.boards.objectives[board], rules.num_units - 1, rules.num_teams - 1
    slots = rules.slot_of[own]
    # A mod can set the score, and so can keep a game going that the mode would have ended.
    modded, most_at_once = bool(rules.scenario.mods), max(rules.num_points, rules.num_units)
    subjects = {
        **dict.fromkeys((EventKind.SCORE, EventKind.LINE_UP), (0, last_team)),
        EventKind.POINT: (0, points - 1),
        EventKind.DOOR: (0, rules.boards.doors[board] - 1),
        EventKind.PICKUP: (0, rules.boards.pickups[board] - 1),
        **dict.fromkeys((EventKind.DEATH, EventKind.RESPAWN, EventKind.SIGHTING, EventKind.EFFECT), (0, last_unit)),
        **dict.fromkeys((EventKind.STATUS, EventKind.HIT, EventKind.NOISE), (own.start, own.stop - 1)),
        EventKind.COMBAT: (0, 2 * rules.num_units - 1),  # At most a skill by each unit, and a sum for each.
        EventKind.SPEECH: (slots[0], slots[-1]),
        EventKind.MESSAGE: (0, rules.teams.size[team] - 1),
        EventKind.GOAL: (0, len(rules.goal_names) - 1),
        EventKind.MOD: (0, MOST_PUBLISHED - 1),
    }
    fields = {
        "time": (0, rules.game.clock),
        "zone": (0, rules.packed.zone.max()),
        **dict.fromkeys(("windup", "stun", "slow", "block"), (0, MAX_TICKS)),
        "progress": (0, rules.game.capture),
        "work": (UNTOLD if rules.teams.private[team] else 0, rules.game.work + rules.game.clock),
        "hold": (0, rules.game.extract + (rules.game.clock if modded else 1)),
        "score": (0, max(rules.game.score_limit, MAX_SCORE * modded) + 2 * most_at_once),
        "x": (0, rules.boards.width[board] - 1),
        "y": (0, rules.boards.height[board] - 1),
        "aim_x": (-1, rules.boards.width[board] - 1),
        "aim_y": (-1, rules.boards.height[board] - 1),
        "statuses": (0, (1 << rules.num_statuses) - 1),
        **{f"ticks_{status}": (0, MAX_TICKS * (status < rules.num_statuses)) for status in range(MAX_STATUSES)},
        "kills": (0, last_unit),
        "kit": (0, len(rules.kit_names) - 1),
        "health": (0, rules.kits.health.max()),
        "skill": (-1, rules.skill_slots - 1),
        **dict.fromkeys(("caster", "target"), (-1, last_unit)),
        "action": (0, rules.num_actions - 1),
        "site": (0, points - 1),
        "rank": (0, last_team),
        **dict.fromkeys(("owner", "winner"), (-1, last_team)),
        **dict.fromkeys(("facing", "direction"), (0, 7)),
        **dict.fromkeys(("closed", "carrying", "illegal", "behind", "blocked", "fatal"), (0, 1)),
        **dict.fromkeys(("critical", "present"), (0, 1)),
        "symbol": (1, rules.teams.symbols[team]),
        "number": (0, len(rules.goal_names) - 1),
        "radius": (0, MAX_SIDE),
        "goal_kind": (0, max(GoalKind)),
        "event": (0, len(rules.event_fields) - 1),
    }
    exceptions = {
        EventKind.COMBAT: {"kit": (-1, len(rules.kit_names) - 1)},
        EventKind.GOAL: {"progress": (0, FULL_PROGRESS)},
    }
    for kind, names in FIELDS.items():
        ranges = fields | exceptions.get(kind, {})
        article = "an" if kind.name[0] in "AEIOU" else "a"
        rows, what = told[kinds == kind], f"of {article} {kind.name.lower()} event"
        _within(f"the subject {what}", rows.subject, *subjects.get(kind, (0, 0)))
        for name, values in zip(names, rows.payload.T, strict=False):
            if name in ranges:
                _within(f"the {name} {what}", values, *ranges[name])
    _within("a listener of a message event", np.nonzero(listeners_of(told))[1], slots[0], slots[-1])
    goals = told[kinds == EventKind.GOAL]
    if (goals.subject != np.arange(len(goals)) - np.searchsorted(goals.tick, goals.tick)).any():
        raise InputError("the goal events of a tick are not numbered from 0 on")
    # A knower's ids don't repeat, so the right count means one at each tick.
    ours, each = (told.subject >= own.start) & (told.subject < own.stop), moments * (own.stop - own.start)
    line_ups = rules.num_teams * rules.game.drawn_sizes
    for kind, rows, count in (
        (EventKind.START, kinds[:1], 1),
        (EventKind.START, kinds, 1),
        (EventKind.LINE_UP, kinds[told.tick == told.tick[:1]], line_ups),
        (EventKind.LINE_UP, kinds, line_ups),
        (EventKind.CLOCK, kinds, moments),
        (EventKind.SIGHTING, kinds[ours], each),
        (EventKind.STATUS, kinds, each),
    ):
        if (rows == kind).sum() != count:
            whose = f"session {session} of " * (session >= 0) + f"team {team}"
            raise InputError(f"the {kind.name.lower()} events of {whose} are not those of one whole recording")
    skills = rules.kits.skills[told[ours].field(EventKind.SIGHTING, "kit")]
    if (told.field(EventKind.STATUS, "action") >= CAST + skills * rules.target_slots).any():
        raise InputError("the action of a status event casts a skill that its kit lacks")


def _check_skills(rules: Rules, events: Events) -> None:
    """Each skill is one that its kit has, and only an area has a centre."""
    sightings, blows = (_fields(events, kind) for kind in (EventKind.SIGHTING, EventKind.COMBAT))
    cast = blows["caster"] >= 0
    _within("the kit or skill of a combat event", np.minimum(blows["kit"], blows["skill"])[cast], 0, MAX_KITS)
    for kind, fields in (("sighting", sightings), ("combat", blows)):
        kit, skill, aimed = fields["kit"], fields["skill"], fields["aim_x"] >= 0
        if ((kit >= 0) & (skill >= rules.kits.skills[kit])).any():
            raise InputError(f"a {kind} event has a skill that its kit lacks")
        is_area = (skill >= 0) & (rules.skills.area[kit, skill] > 0)
        if ((aimed != (fields["aim_y"] >= 0)) | (aimed & ~is_area)).any():
            raise InputError(f"a {kind} event has an aim that is not the centre of an area")
    if ((blows["target"] < 0) & ~(cast & (blows["aim_x"] >= 0))).any():
        raise InputError("a combat event has neither a target nor an aim")


def _check_line_ups(rules: Rules, events: Events) -> None:
    line_ups = events[events.kind == EventKind.LINE_UP]
    for team in range(rules.num_teams):
        sizes = line_ups[line_ups.subject == team].field(EventKind.LINE_UP, "size")
        _within("the size of a line_up event", sizes, rules.teams.min_size[team], rules.teams.size[team])
        if len(set(sizes.tolist())) > 1:
            raise InputError(f"its line_up events disagree on the size of team {team}")


def _check_published(rules: Rules, events: Events) -> None:
    published = events.payload[events.kind == EventKind.MOD]
    for number, (event, fields) in enumerate(rules.event_fields.items()):
        for name, values in zip(fields, published[published[:, 0] == number, 1:].T, strict=False):
            bounds = (-1, rules.num_cells - 1) if is_cell(name) else (-MAX_AMOUNT, MAX_AMOUNT)
            _within(f"the {name} of the mod's event {event!r}", values, *bounds)


def _fields(events: Events, kind: EventKind) -> dict[str, Array]:
    return dict(zip(FIELDS[kind], events.payload[events.kind == kind].T, strict=False))


def _within(what: str, values: Array, low: int, high: int) -> None:
    if (wrong := values[(values < low) | (values > high)]).size:
        allowed = f"in its scenario must be from {low} to {high}" if low <= high else "its scenario has no such thing"
        raise InputError(f"{what} is {wrong[0]}, but {allowed}")

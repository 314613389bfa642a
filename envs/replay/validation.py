"""Refusing a stored game whose numbers its scenario can't hold. Whatever reads a replay indexes tables with them."""

from typing import Any

import numpy as np

from fogline.envs.actions import CAST
from fogline.envs.knowledge.events import FIELDS, UNTOLD, EventKind, Events
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError
from fogline.envs.support.limits import MAX_KITS, MAX_STATUSES, MAX_TICKS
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


def _check_told(rules: Rules, team: int, session: int, told: Events, moments: int) -> None:
    own, board, kinds = rules.own(rules.knower(team, max(session, 0))), rules.frames.board[0, team], told.kind
    points, last_unit, last_team = rules.boards.objectives[board], rules.num_units - 1, rules.num_teams - 1
    subjects = {
        **dict.fromkeys((EventKind.SCORE, EventKind.LINE_UP), (0, last_team)),
        EventKind.POINT: (0, points - 1),
        EventKind.DOOR: (0, rules.boards.doors[board] - 1),
        EventKind.PICKUP: (0, rules.boards.pickups[board] - 1),
        **dict.fromkeys((EventKind.DEATH, EventKind.RESPAWN, EventKind.SIGHTING, EventKind.EFFECT), (0, last_unit)),
        **dict.fromkeys((EventKind.STATUS, EventKind.HIT, EventKind.NOISE), (own.start, own.stop - 1)),
        EventKind.COMBAT: (0, 2 * rules.num_units - 1),  # At most a skill by each unit, and a sum for each.
    }
    fields = {
        "time": (0, rules.game.clock),
        "zone": (0, rules.packed.zone.max()),
        **dict.fromkeys(("windup", "stun", "slow", "block"), (0, MAX_TICKS)),
        "progress": (0, rules.game.capture),
        "work": (UNTOLD if rules.teams.private[team] else 0, rules.game.work + rules.game.clock),
        "hold": (0, rules.game.extract + 1),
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
    }
    combat = {"kit": (-1, len(rules.kit_names) - 1)}
    for kind, names in FIELDS.items():
        ranges = fields | combat if kind == EventKind.COMBAT else fields
        article = "an" if kind.name[0] in "AEIOU" else "a"
        rows, what = told[kinds == kind], f"of {article} {kind.name.lower()} event"
        _within(f"the subject {what}", rows.subject, *subjects.get(kind, (0, 0)))
        for name, values in zip(names, rows.payload.T, strict=False):
            if name in ranges:
                _within(f"the {name} {what}", values, *ranges[name])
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


def _fields(events: Events, kind: EventKind) -> dict[str, Array]:
    return dict(zip(FIELDS[kind], events.payload[events.kind == kind].T, strict=False))


def _within(what: str, values: Array, low: int, high: int) -> None:
    if (wrong := values[(values < low) | (values > high)]).size:
        raise InputError(f"{what} is {wrong[0]}, but in its scenario must be from {low} to {high}")

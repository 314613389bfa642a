"""Actions and explanations in the words of the map: "run N" is up the screen, and a cast names its target."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fogline.envs.actions import CAST, DIRECTION_NAMES, INTERACT, NO_SKILL, RUN, action_label
from fogline.envs.arena import TeamWorldState
from fogline.envs.support.columns import Array
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.tables.rules import Rules

Aims = Mapping[int, int]  # a cast's action -> the unit that it goes to


def target_slots(state: TeamWorldState) -> tuple[Array, Array]:
    """(sessions, slots) each: the enemies and the allies in the target slots of the first world, or -1."""
    slots = state._knowledge.slots
    return state._of_sessions(slots.enemy)[0], state._of_sessions(slots.ally)[0]


def aims_of(state: TeamWorldState) -> dict[int, Aims]:
    """By unit, of its legal casts in the first world."""
    found: dict[int, Aims] = {}
    kits, masks, (enemies, allies) = state.me.kit[0], state.masks[0], target_slots(state)
    for session, unit in enumerate(state.units.tolist()):
        hostile = state.rules.skills.target[kits[session], :, None] == AT_ENEMY
        targets = np.where(hostile, enemies[session], [unit, *allies[session]]).ravel()
        found[unit] = {CAST + int(cast): int(targets[cast]) for cast in np.flatnonzero(masks[session, CAST:])}
    return found


def action_names(rules: Rules, unit: int, kit: int, aims: Aims) -> list[str]:
    """For each action of that unit."""
    return [action_name(rules, unit, kit, action, aims) for action in range(rules.num_actions)]


def action_name(rules: Rules, unit: int, kit: int, action: int, aims: Aims) -> str:
    label = action_label(action, skills := rules.skill_names[kit], rules.target_slots)
    if RUN <= action < INTERACT:
        turn = int(rules.teams.turn[rules.team_of[unit]])
        return f"{label.partition(' ')[0]} {DIRECTION_NAMES[(action - RUN - turn) % 8]}"
    if action < CAST or label.startswith(NO_SKILL):
        return label
    slot, target_slot = divmod(action - CAST, rules.target_slots)
    skill, target = skills[slot], aims.get(action, -1)
    if target < 0:
        return f"{skill} on target {target_slot}"
    team = int(rules.team_of[target])
    name = f"{rules.scenario.teams[team].name}_{target - rules.units_of[team].start}"
    return f"{skill} on {'itself' if target == unit else name}"


def translated(note: Any, rules: Rules, unit: int, kit: int, aims: Aims) -> Any:
    """An explanation with those names, and with its "location", a cell in the team's frame, as the map has it."""
    if not note:
        return note
    if "scores" not in note or "probabilities" in note:  # A utility policy's Actions have names of their own.
        labels = (
            action_label(action, rules.skill_names[kit], rules.target_slots) for action in range(rules.num_actions)
        )
        note = _renamed(note, dict(zip(labels, action_names(rules, unit, kit, aims), strict=True)))
    match note:
        case {"location": [int(x), int(y)]}:
            cell = rules.from_frame(rules.team_of[unit], np.array(x), np.array(y))
            return {**note, "location": [int(at) for at in cell]}
        case {"location": other, **rest}:
            return {**rest, "place": other}
    return note


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(item, names) for key, item in value.items()}
    return names.get(value, value) if isinstance(value, str) else value


def team_players(rules: Rules, unit_players: Sequence[str]) -> tuple[str, ...]:
    """The name of each team's policy, or of its policies joined by " + "."""
    return tuple(" + ".join(dict.fromkeys(unit_players[own])) for own in rules.units_of)

"""The numbers of the actions.

The action space is `Discrete(27 + skill_slots * target_slots)`. A scenario's own sizes are `rules.skill_slots`,
`rules.target_slots` and `rules.num_actions`. Files store text keys such as `"run"` and `"cast:smite"`, which stay valid
if the numbers change.
"""

from collections.abc import Sequence

DIRECTION_NAMES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")

IDLE = 0
"""Do nothing. This is always legal."""
RUN = 1
"""`RUN + direction` runs one cell. The directions are 0 to 7, clockwise from north in the team's frame."""
SNEAK = 9
"""`SNEAK + direction` steps silently, at half the speed and without turning."""
FACE = 17
"""`FACE + direction` turns on the spot."""
INTERACT = 25
"""Open or close a door beside the unit, or work at a goal."""
POTION = 26
"""Drink a potion."""
CAST = 27
"""`CAST + skill * rules.target_slots + target` casts a skill.

`skill` is the skill's place in the unit's kit. For a skill aimed at enemies, `target` is an enemy slot of the
observation. For any other, 0 is the caster and the ally slots follow.
"""

# The shape of the built-in scenarios. Any scenario's is in `rules.skill_slots`, `.target_slots` and `.num_actions`.
SKILL_SLOTS = 4
"""`rules.skill_slots` of the built-in scenarios."""
TARGET_SLOTS = 4
"""`rules.target_slots` of the built-in scenarios."""
NUM_ACTIONS = CAST + SKILL_SLOTS * TARGET_SLOTS
"""`rules.num_actions` of the built-in scenarios: 43."""

NO_SKILL = "none"  # names the casts that a kit with fewer skills than others never has
_PLAIN_KEYS = ("idle", *["run"] * 8, *["sneak"] * 8, *["face"] * 8, "interact", "potion")


def action_key(action: int, skills: Sequence[str], target_slots: int) -> str:
    """The stable key (`run`, `cast:smite`) of an action, for a kit with these skill names."""
    if action < CAST:
        return _PLAIN_KEYS[action]
    slot = (action - CAST) // target_slots
    return f"cast:{skills[slot]}" if slot < len(skills) else NO_SKILL


def action_label(action: int, skills: Sequence[str], target_slots: int) -> str:
    """The key with its direction or target slot (`run NE`, `cast:smite 0`), which tells a kit's actions apart."""
    key = action_key(action, skills, target_slots)
    if RUN <= action < INTERACT:
        return f"{key} {DIRECTION_NAMES[(action - RUN) % 8]}"
    return f"{key} {(action - CAST) % target_slots}" if action >= CAST else key

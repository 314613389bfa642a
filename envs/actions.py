"""The flat action space: its numbering, and the text keys that outlive a renumbering."""

from collections.abc import Sequence

DIRECTION_NAMES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")

IDLE = 0
RUN = 1  # + direction
SNEAK = 9  # + direction
FACE = 17  # + direction
INTERACT = 25
POTION = 26
CAST = 27  # + skill slot * rules.target_slots + target slot

# The shape of the built-in scenarios. Any scenario's is in `rules.skill_slots`, `.target_slots` and `.num_actions`.
SKILL_SLOTS = 4
TARGET_SLOTS = 4
NUM_ACTIONS = CAST + SKILL_SLOTS * TARGET_SLOTS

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

"""The flat action space: its numbering, and the text keys that outlive a renumbering."""

from collections.abc import Sequence

DIRECTION_NAMES = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
SKILL_SLOTS = 4
TARGET_SLOTS = 4

IDLE = 0
RUN = 1  # + direction
SNEAK = 9  # + direction
FACE = 17  # + direction
INTERACT = 25
POTION = 26
CAST = 27  # + skill slot * TARGET_SLOTS + target slot
NUM_ACTIONS = CAST + SKILL_SLOTS * TARGET_SLOTS

_PLAIN_KEYS = ("idle", *["run"] * 8, *["sneak"] * 8, *["face"] * 8, "interact", "potion")


def action_key(action: int, skills: Sequence[str]) -> str:
    """The stable key (`run`, `cast:smite`) of an action, for a kit with these skill names."""
    return _PLAIN_KEYS[action] if action < CAST else f"cast:{skills[(action - CAST) // TARGET_SLOTS]}"


def action_label(action: int, skills: Sequence[str]) -> str:
    """The key with its direction or target slot (`run NE`, `cast:smite 0`), which tells all actions apart."""
    key = action_key(action, skills)
    if RUN <= action < INTERACT:
        return f"{key} {DIRECTION_NAMES[(action - RUN) % 8]}"
    return f"{key} {(action - CAST) % TARGET_SLOTS}" if action >= CAST else key

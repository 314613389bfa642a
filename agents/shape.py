"""The shape of a game's actions, to which most networks are tied."""

from typing import NamedTuple

from fogline.envs.actions import CAST, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.observations.appendix import appendix_of
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules


class ActionShape(NamedTuple):
    """By default that of the built-in scenarios."""

    skill_slots: int = SKILL_SLOTS
    target_slots: int = TARGET_SLOTS

    @classmethod
    def of(cls, rules: Rules) -> "ActionShape":
        return cls(rules.skill_slots, rules.target_slots)

    @property
    def num_actions(self) -> int:
        return CAST + self.skill_slots * self.target_slots

    def check(self, rules: Rules) -> None:
        """Refuse rules of another shape, in which the same numbers would be other actions."""
        if self.of(rules) != self:
            raise InputError(
                f"this network is for {self.skill_slots} skills a kit and {self.target_slots} target slots, but "
                f"{rules.scenario.name} has {rules.skill_slots} and {rules.target_slots}: only the skill network plays "
                "games of any shape"
            )


def is_like_built_in(rules: Rules) -> bool:
    """Whether a game has the built-in shape, and `slots` appends nothing but signals: no statuses or tiles."""
    return ActionShape.of(rules) == ActionShape() and not appendix_of(rules).starts["events"]

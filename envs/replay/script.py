"""What it takes to play a recorded game again: its seed, its actions and messages, and what was changed by hand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fogline.envs.arena import Arena
from fogline.envs.scenario import Scenario
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import InputError, unknown, whole_number
from fogline.envs.world.records import World

EDITABLE = ("x", "y", "health")
_COMPARED = [
    *(("units", name) for name in (*EDITABLE, "kit", "mana", "statuses")),
    ("sides", "score"),
    ("match", "closed"),
    ("goals", "cell"),
]


class Edit(NamedTuple):
    """One column of one unit, set just before the step from `tick`."""

    tick: int
    unit: int
    column: str
    value: int


def checked_edit(edit: Iterable[Any], ticks: int, units: int) -> Edit:
    tick, unit, column, value = edit
    if column not in EDITABLE:
        raise unknown("column to edit", column, EDITABLE)
    place = whole_number("an edit's tick", tick, 0, ticks - 1), whole_number("an edit's unit", unit, 0, units - 1)
    return Edit(*place, column, whole_number(column, value, 0, 2**15 - 1))


def apply_edits(arena: Arena, edits: Iterable[Edit], worlds: int | slice = slice(None)) -> None:
    if edits := list(edits):
        with arena.edit() as world:
            for _, unit, column, value in edits:
                getattr(world.units, column)[worlds, unit] = value


@dataclass(frozen=True)
class Script:
    scenario: Scenario
    seed: int
    actions: Array  # (ticks, units)
    messages: Array  # likewise
    edits: tuple[Edit, ...]
    unit_players: tuple[str, ...]
    policy_seeds: Mapping[int, int | None]  # by unit, where its policy was made from its name
    truth: World  # a row per tick

    def check(self, arena: Arena, tick: int) -> None:
        """Refuse to go on if the first world is not where the recorded game was."""
        for table, column in _COMPARED:
            ours, theirs = (getattr(getattr(world, table), column) for world in (arena.world, self.truth))
            if not np.array_equal(ours[0], theirs[tick]):
                raise InputError(
                    f"played again, this game differs from its replay at tick {tick}, in {table}.{column}: "
                    "it was staged or edited, or a rule or a mod has changed since"
                )

    def cue(self, arena: Arena, tick: int) -> tuple[Array, Array]:
        """Make that tick's edits in every world, and return its actions and messages, each (worlds, units)."""
        apply_edits(arena, (edit for edit in self.edits if edit.tick == tick))
        each = (arena.num_worlds, 1)
        return np.tile(self.actions[tick].astype(np.int64), each), np.tile(self.messages[tick], each)

"""What a bot needs to know of the tiles: what each cell does to a unit, and the ways round the harmful ones."""

import numpy as np

from fogline.baselines.common.kits import kit_tables
from fogline.envs.support.columns import Array, Column, T, Table
from fogline.envs.tables.boards import neighbours_of, shortest_paths
from fogline.envs.tables.records import HEADING_BITS, NO_TILE
from fogline.envs.tables.rules import Rules, per_rules

NO_SPRING = -1


class Footing(Table[T]):
    """A cell of a board."""

    worth = Column(np.float32)  # of a step onto it, in points of health. Below 0, the cell is a hazard.
    spring = Column()  # the nearest terrain that restores health or mana, or NO_SPRING


class TileTables:
    def __init__(self, rules: Rules) -> None:
        tiles, kind = rules.tiles, rules.cells.tile
        status_worth = np.append(kit_tables(rules).status_worth, 0)[tiles.status]
        ticks, health = (np.append(column, 0)[tiles.status] for column in (rules.statuses.ticks, rules.statuses.health))
        harmful, terrain = status_worth + tiles.heal < 0, tiles.returns == 0
        # A harmful status is suffered in full. A good one from terrain is renewed, so each tick there adds only one.
        worth = np.where(harmful, status_worth + tiles.heal, terrain * status_worth / np.maximum(ticks, 1))
        restores = terrain & ~harmful & ((tiles.heal > 0) | (tiles.mana > 0) | (health > 0))

        self.footing = np.zeros(kind.shape, Footing.dtype)  # (boards, cells)
        self.footing["worth"], self.footing["spring"] = np.append(worth, 0)[kind], NO_SPRING
        for board, tiled in enumerate(kind != NO_TILE):
            springs = np.flatnonzero(tiled)[restores[kind[board, tiled]]]
            if len(springs):
                ways = rules.packed.paths[board, springs] >> HEADING_BITS
                self.footing["spring"][board] = springs[ways.argmin(axis=0)]

        hazards = self.footing["worth"] < 0
        self.has_hazards = bool(hazards.any())
        self.safe_paths = rules._compiled.paths  # like them, but no step leads onto a hazard or off one
        if self.has_hazards:
            self.safe_paths = np.stack([_paths_round(rules, board, cells) for board, cells in enumerate(hazards)])


def _paths_round(rules: Rules, board: int, hazards: Array) -> Array:
    if not hazards.any():
        return rules.packed.paths[board]
    exits = np.unpackbits(rules.cells.exits[board][None], axis=0, bitorder="little").astype(bool)
    return shortest_paths(exits & ~hazards & ~hazards[neighbours_of(exits, rules.side)], rules.side)


tile_tables = per_rules(TileTables)

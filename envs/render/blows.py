"""The skills that landed in a tick, from its events or from the truth."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fogline.envs.knowledge.events import FIELDS, EventKind, Events
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import World


class Blow(NamedTuple):
    """A skill that landed. With -1 for the caster, it is the sum of all that came from out of sight."""

    caster: int
    target: int  # -1 for an area
    kit: int
    skill: int
    damage: int = 0
    heal: int = 0
    behind: int = 0
    blocked: int = 0
    critical: int = 0
    aim_x: int = -1  # an area's centre, in the map's frame
    aim_y: int = -1


_COLUMNS = [FIELDS[EventKind.COMBAT].index(name) for name in Blow._fields]


def blows_in(rules: Rules, events: Events, unseen: bool = True) -> tuple[Blow, ...]:
    """Those of one tick, each once. All teams' events together have every one, so they need no `unseen` sums."""
    combat, blows = events[events.kind == EventKind.COMBAT], []
    for team, row in zip(combat.team.tolist(), combat.payload[:, _COLUMNS].tolist(), strict=True):
        blow = Blow._make(row)
        if blow.aim_x >= 0:
            x, y = rules.from_frame(team, np.array(blow.aim_x), np.array(blow.aim_y))
            blow = blow._replace(aim_x=int(x), aim_y=int(y))
        if unseen or blow.caster >= 0:
            blows.append(blow)
    return merged(blows)


def merged(blows: Iterable[Blow]) -> tuple[Blow, ...]:
    """Each cast once. Knowers may each have witnessed only a part of it, so the most that any knows counts."""
    casts: dict[tuple[int, int], Blow] = {}
    for blow in blows:
        key = blow.caster, blow.target
        casts[key] = Blow._make(map(max, blow, casts.get(key, blow)))
    return tuple(casts.values())


def true_blows(rules: Rules, world: World, row: int) -> tuple[Blow, ...]:
    """Those of one row of a running arena's world."""
    units, hits, blows = world.units, world.hits, []
    for caster in np.flatnonzero(units.landed[row] >= 0).tolist():
        at = row, caster
        y, x = divmod(int(units.blast[at]), rules.side) if units.blast[at] >= 0 else (-1, -1)
        target = -1 if x >= 0 else hits.target[at][0]
        amounts = hits.damage[at].sum(), hits.heal[at].sum()
        flags = hits.behind[at].any(), hits.blocked[at].any(), hits.critical[at].any()
        blows.append(Blow._make(map(int, (caster, target, units.kit[at], units.landed[at], *amounts, *flags, x, y))))
    return tuple(blows)

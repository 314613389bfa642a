"""Each mode's rules, in a file of its own. Compiled code has no methods, so these functions pick the mode's."""

from fogline.envs.engine.numba.log import Log, tell_scores
from fogline.envs.engine.numba.modes import control, elimination, modded, raid
from fogline.envs.jit.compiler import inline
from fogline.envs.knowledge.records import Situation
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import CONTROL, ELIMINATION, MODDED, RAID
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import OneWorld


@inline
def set_up(rules: Packed, world: OneWorld) -> None:
    if rules.game[0].mode == RAID:
        raid.set_up(rules, world)


@inline
def score(rules: Packed, world: OneWorld, notes: Array) -> None:
    if rules.game[0].mode == CONTROL:
        control.score(rules, world, notes)
    elif rules.game[0].mode == RAID:
        raid.score(rules, world)
    elif rules.game[0].mode == ELIMINATION:
        elimination.score(rules, world)


@inline
def announce(rules: Packed, world: OneWorld, k: int, log: Log, n: int) -> int:
    if rules.game[0].mode == CONTROL:
        return control.announce(rules, world, k, log, n)
    if rules.game[0].mode == RAID:
        return raid.announce(rules, world, k, log, n)
    if rules.game[0].mode == MODDED:
        return tell_scores(world.sides, k, log, n)
    return elimination.announce(rules, world, k, log, n)


@inline
def appraise(rules: Packed, t: int, now: Situation) -> None:
    if rules.game[0].mode == CONTROL:
        control.appraise(rules, t, now)
    elif rules.game[0].mode == RAID:
        raid.appraise(rules, t, now)
    elif rules.game[0].mode == MODDED:
        modded.appraise(rules, t, now)
    else:
        elimination.appraise(rules, t, now)

"""The phase that ends a game."""

import numpy as np

from fogline.envs.engine.numpy.phases import by_team
from fogline.envs.tables.rules import Rules
from fogline.envs.world.records import DRAWN, GOES_ON, STANDING, WON, World


def judge(rules: Rules, world: World, max_cycles: int) -> None:
    """End the games that are decided. Teams rank by how long they stood, then score, then share of health."""
    match, units, sides, game = world.match.T, world.units.T, world.sides.T, rules.game
    if not game.respawn:
        sides.out += match.tick * ((sides.out == 0) & ~by_team(rules, np.logical_or, units.health > 0))
    standing = (sides.out == 0).sum(axis=0)
    match.terminated[:] = (standing <= 1) | (sides.score >= game.score_limit).any(axis=0) | (match.tick >= game.clock)
    match.terminated |= match.verdict != GOES_ON
    match.truncated[:] = ~match.terminated & (match.tick >= max_cycles)

    over = np.flatnonzero(match.terminated)
    share = units.health[:, over].astype(np.int64) * 4096 // rules.kits.health[units.kit[:, over]]
    out = sides.out[:, over].astype(np.int64)
    merit = np.where(out == 0, STANDING, out) << 32 | sides.score[:, over].astype(np.int64) << 16
    merit |= by_team(rules, np.add, share) // sides.size[:, over]
    verdict = match.verdict[over]  # a mod's
    merit = (merit | (verdict == WON + np.arange(rules.num_teams)[:, None]).astype(np.int64) << 48) * (verdict != DRAWN)
    sides.rank[:, over] = rank = (merit > merit[:, None]).sum(axis=1)
    match.winner[over] = np.where((rank == 0).sum(axis=0) == 1, rank.argmin(axis=0), -1)

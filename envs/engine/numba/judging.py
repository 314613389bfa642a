"""The phase that ends a game."""

from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import members
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.records import Packed
from fogline.envs.world.records import DRAWN, GOES_ON, STANDING, WON, Match, Sides, Units


@inline
def judge(rules: Packed, match: Match, units: Rows[Units], sides: Rows[Sides], max_cycles: int, merit: Array) -> None:
    """`merit` (teams,) is scratch."""
    game, standing, won = rules.game[0], 0, False
    for t in range(len(sides)):
        side = sides[t]
        if not game.respawn and side.out == 0:
            health = 0
            for unit in members(units, rules.teams[t]):
                health |= unit.health
            side.out = 0 if health else match.tick
        standing += side.out == 0
        won |= side.score >= game.score_limit
    match.terminated = (standing <= 1) | won | (match.tick >= game.clock) | (match.verdict != GOES_ON)
    match.truncated = not match.terminated and match.tick >= max_cycles
    if not match.terminated:
        return
    for t in range(len(sides)):
        side, share = sides[t], 0
        for unit in members(units, rules.teams[t]):
            share += unit.health * 4096 // rules.kits[at(unit.kit)].health
        merit[t] = (side.out if side.out else STANDING) << 32 | side.score << 16 | share // side.size
        merit[t] = (merit[t] | int(match.verdict == WON + t) << 48) * (match.verdict != DRAWN)  # a mod's
    leaders = 0
    for t in range(len(sides)):
        sides[t].rank = 0
        for rival in range(len(sides)):
            sides[t].rank += merit[rival] > merit[t]
        if sides[t].rank == 0:
            leaders += 1
            match.winner = t if leaders == 1 else -1

"""The phases that settle objectives, and end the game."""

from fogline.envs.jit.compiler import Record, at, cell_of, inline, view
from fogline.envs.support.columns import Array
from fogline.envs.tables.rules import CONTROL, EXTRACTED, RAID, WORK_DONE, Packed
from fogline.envs.world.records import STANDING, WORK


@view
def members(units: Array, team: Record) -> Array:
    return units[at(team.first) : at(team.first + team.size)]


@inline
def score(rules: Packed, match: Record, units: Array, sides: Array, points: Array, notes: Array) -> None:
    """`notes` (teams,) is scratch."""
    if rules.game[0].mode == CONTROL:
        _hold_points(rules, match, units, sides, points, notes)
    elif rules.game[0].mode == RAID:
        for t in range(len(sides)):
            _raid(rules, match, members(units, rules.teams[t]), sides[t], rules.frames[at(match.map), t].world_home)


@inline
def _hold_points(rules: Packed, match: Record, units: Array, sides: Array, points: Array, sites: Array) -> None:
    game, cells = rules.game[0], rules.cells[at(match.board)]
    playing = -int(game.respawn > 0)  # a bit per team
    for t in range(len(sides)):
        bits = 0
        for unit in members(units, rules.teams[t]):
            bits |= cells[cell_of(game, unit)].sites * int(unit.health > 0)
            playing |= int(unit.health > 0) << t
        sites[t] = bits
    for p in range(len(points)):
        point, visitors, visitor, stays = points[p], 0, 0, 0
        for t in range(len(sides)):
            present = sites[t] >> p & 1
            visitors += present
            visitor += t * present
            stays |= present & (point.claimant == t)
        claims = (visitors == 1) & (visitor != point.owner)
        point.progress = point.progress * stays + claims
        if point.progress >= game.capture:
            point.owner, point.progress = visitor, 0
        point.claimant = -1 if point.progress == 0 else visitor if claims else point.claimant
        owner = max(point.owner, 0)
        sides[at(owner)].score += (point.owner >= 0) & (playing >> owner)


@inline
def _raid(rules: Packed, match: Record, squad: Array, side: Record, home: int) -> None:
    game, works, carries, holds = rules.game[0], False, False, False
    for unit in squad:
        works |= (unit.door == WORK) & (unit.taken == 0)
    side.work += works
    for unit in squad:
        cell = cell_of(game, unit)
        if works and side.work >= game.work and unit.health > 0:
            unit.carrying |= rules.cells[at(match.board), cell].sites >> side.site & 1
        if unit.carrying:
            carries = True
            holds |= rules.paths[at(match.board), at(home), cell] >> 4 <= game.radius
    side.work *= carries | (side.work < game.work)
    side.hold = (side.hold + 1) * holds
    side.score = EXTRACTED if side.hold >= game.extract else carries * WORK_DONE


@inline
def judge(rules: Packed, match: Record, units: Array, sides: Array, max_cycles: int, merit: Array) -> None:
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
    match.terminated = (standing <= 1) | won | (match.tick >= game.clock)
    match.truncated = not match.terminated and match.tick >= max_cycles
    if not match.terminated:
        return
    for t in range(len(sides)):
        side, share = sides[t], 0
        for unit in members(units, rules.teams[t]):
            share += unit.health * 4096 // rules.kits[at(unit.kit)].health
        merit[t] = (side.out if side.out else STANDING) << 32 | side.score << 16 | share // rules.teams[t].size
    leaders = 0
    for t in range(len(sides)):
        sides[t].rank = 0
        for rival in range(len(sides)):
            sides[t].rank += merit[rival] > merit[t]
        if sides[t].rank == 0:
            leaders += 1
            match.winner = t if leaders == 1 else -1

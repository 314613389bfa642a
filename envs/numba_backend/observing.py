"""Each session's features, observation and mask, from its team's knowledge. Nothing here can reach the World.

A session's features start at 0, and only what it has is written.
"""

import numpy as np

from fogline.envs.actions import CAST, FACE, INTERACT, NUM_ACTIONS, POTION, RUN, SKILL_SLOTS, SNEAK, TARGET_SLOTS
from fogline.envs.geometry import DISTANCE, DX, DY
from fogline.envs.knowledge import NEVER
from fogline.envs.layout import (
    ALLY,
    ALLY_SLOTS,
    DOOR_AT,
    ENEMY,
    ENEMY_SLOTS,
    GAME,
    MAX_PATH,
    ME,
    NEAREST,
    NOISE_AT,
    NOISE_MEMORY,
    NUM_FEATURES,
    NUM_OBSERVED,
    OBJECTIVE,
    OBJECTIVE_SLOTS,
    TERRAIN,
)
from fogline.envs.numba_backend.compiler import Record, at, cell_of, clear_line, inline, offset_of
from fogline.envs.numba_backend.folding import best_rival_score
from fogline.envs.rules import AT_ALLY, AT_ENEMY, CONTROL, RAID, Packed
from fogline.envs.table import Array

_EMPTY = 1 << 30
_REMEMBERED = 1 << 21
_NO_ONE = (_EMPTY, _EMPTY, _EMPTY, _EMPTY)
_BEYOND = 0x7F  # The distance of a slot that no skill can reach.
_ONLY_SELF = 0x7F7F7F00
Four = tuple[int, int, int, int]


@inline
def _insert(best: Four, key: int) -> Four:
    """The four smallest keys so far, in order, without a branch."""
    a, b, c, d = best
    return min(a, key), min(b, max(a, key)), min(c, max(b, key)), min(d, max(c, key))


@inline
def observe(rules: Packed, t: int, now: Record, roster: Array, views: Array, grid: Array, notes: Array) -> None:
    """Fill the views of a team's sessions. `grid` (cells,) is all 0 before and after. `notes` is scratch."""
    game, team = rules.game[0], rules.teams[at(t)]
    first, last, tick = team.first + 0, team.first + team.size, now.tick
    # Candidates for the slots: living allies, then known enemies. A tag is a key without its distance.
    who, tags, allies, count, enemies = notes[0], notes[1], 0, 0, 0
    for u in range(first, last):
        who[at(allies)], tags[at(allies)] = u, allies
        allies += roster[at(u)].alive
    count = allies
    for later in range(last, first + len(roster)):
        e = later - len(roster) * (later >= len(roster))
        enemy = roster[at(e)]
        who[at(count)], tags[at(count)] = e, count | _REMEMBERED * (enemy.seen != tick)
        count += (enemy.seen != NEVER) & (tick - enemy.seen <= game.memory)
        enemies += enemy.alive
    for number in range(count):
        grid[cell_of(game, roster[at(who[number])])] |= tags[number] < _REMEMBERED
    rival = best_rival_score(now.scores, t, len(rules.teams))

    for u in range(first, last):
        me, view = roster[at(u)], views[at(u)]
        out = view.features
        for feature in range(NUM_FEATURES):
            out[feature] = 0
        for slot in range(ENEMY_SLOTS + ALLY_SLOTS):
            out[ENEMY.unit + slot] = -1
        out[ME.slot], out[ME.respawn], out[at(ME.guard + me.role)] = u - first, me.respawn, 1
        out[ME.kit], out[ME.facing], out[ME.cell] = me.kit, me.facing, cell_of(game, me)
        out[GAME.clock], out[GAME.zone], out[GAME.allies] = game.clock - tick, now.zone, allies
        out[GAME.enemies], out[GAME.score], out[GAME.rival_score] = enemies, now.scores[at(t)], rival
        out[GAME.control], out[GAME.raid] = game.mode == CONTROL, game.mode == RAID
        view.legal = 1
        if me.alive:
            _me(out, me)
            _allies(rules, now, roster, me, _nearest(roster, me, who, tags, 0, allies), who, out)
            _enemies(rules, now, roster, u, _nearest(roster, me, who, tags, allies, count), who, out)
            _surroundings(rules, now, me, out)
            _objectives(rules, t, now, me, out)
            if me.stun | me.windup == 0:
                view.legal = _legal(rules, now, me, out, grid)
    for number in range(count):
        grid[cell_of(game, roster[at(who[number])])] = 0


@inline
def present(scale: Array, views: Array, observations: Array, masks: Array) -> None:
    for u in range(len(views)):
        features, legal, observation, mask = views[u].features, views[u].legal, observations[u], masks[u]
        for feature in range(NUM_OBSERVED):
            observation[feature] = np.float32(features[feature]) * scale[feature]
        for action in range(NUM_ACTIONS):
            mask[action] = legal & np.uint64(1 << action) != 0


@inline
def _nearest(roster: Array, me: Record, who: Array, tags: Array, first: int, last: int) -> Four:
    best = _NO_ONE
    for number in range(first, last):
        other = roster[at(who[at(number)])]
        best = _insert(best, ((other.x - me.x) ** 2 + (other.y - me.y) ** 2) << 7 | tags[at(number)])
    return best


@inline
def _me(out: Array, me: Record) -> None:
    out[ME.alive], out[ME.x], out[ME.y] = 1, me.x, me.y
    out[ME.facing_x], out[ME.facing_y] = DX[at(me.facing)], DY[at(me.facing)]
    out[ME.health], out[ME.mana], out[ME.potions] = me.health, me.mana, me.potions
    for slot in range(SKILL_SLOTS):
        out[ME.cooldown_0 + slot] = me.cooldown[slot]
    out[ME.windup], out[ME.stun], out[ME.slow], out[ME.block] = me.windup, me.stun, me.slow, me.block
    out[ME.lag], out[ME.carrying], out[ME.hurt] = me.lag, me.carrying, me.hurt


@inline
def _allies(rules: Packed, now: Record, roster: Array, me: Record, best: Four, who: Array, out: Array) -> None:
    game = rules.game[0]
    lines = rules.sight[at(now.board), cell_of(game, me)]
    for slot, key in enumerate(best[1:]):  # The nearest of all is the session itself.
        if key >= _EMPTY:
            break
        ally, base = roster[at(who[key & 127])], slot * ALLY.stride
        dx, dy = ally.x - me.x, ally.y - me.y
        out[base + ALLY.present], out[base + ALLY.dx], out[base + ALLY.dy] = 1, dx, dy
        out[base + ALLY.distance], out[base + ALLY.health] = DISTANCE[at(key >> 7)], ally.health
        out[base + ALLY.wounds] = rules.kits[at(ally.kit)].health - ally.health
        out[base + ALLY.hurt], out[base + ALLY.carrying] = ally.hurt, ally.carrying
        out[ALLY.unit + slot] = who[key & 127]
        out[ALLY.clear + slot] = clear_line(lines, offset_of(game.reach, dx, dy), now.closed)


@inline
def _enemies(rules: Packed, now: Record, roster: Array, u: int, best: Four, who: Array, out: Array) -> None:
    game, me = rules.game[0], roster[at(u)]
    lines = rules.sight[at(now.board), cell_of(game, me)]
    for slot, key in enumerate(best):
        if key >= _EMPTY:
            break
        enemy, base = roster[at(who[key & 127])], slot * ENEMY.stride
        dx, dy, visible = enemy.x - me.x, enemy.y - me.y, key < _REMEMBERED
        out[base + ENEMY.known], out[base + ENEMY.visible] = 1, visible
        out[base + ENEMY.age], out[base + ENEMY.dx], out[base + ENEMY.dy] = now.tick - enemy.seen, dx, dy
        out[base + ENEMY.distance], out[base + ENEMY.health] = DISTANCE[at(dx * dx + dy * dy)], enemy.health
        out[at(base + ENEMY.guard + enemy.role)], out[base + ENEMY.carrying] = 1, enemy.carrying
        out[ENEMY.unit + slot] = who[key & 127]
        if visible:
            out[base + ENEMY.clear] = clear_line(lines, offset_of(game.reach, dx, dy), now.closed)
            out[base + ENEMY.exposed] = DX[at(enemy.facing)] * dx + DY[at(enemy.facing)] * dy > 0
            out[base + ENEMY.windup], out[base + ENEMY.stun] = enemy.windup, enemy.stun
            out[base + ENEMY.slow], out[base + ENEMY.block] = enemy.slow, enemy.block
            damage = rules.skills[at(enemy.kit), at(enemy.skill & 3)].damage
            out[base + ENEMY.threat] = damage * ((enemy.windup > 0) & (enemy.target == u))
    if best[0] < _EMPTY:
        enemy = roster[at(who[best[0] & 127])]
        _path(out, NEAREST.heading_x, rules.paths[at(now.board), cell_of(game, enemy), cell_of(game, me)])
        for slot in range(SKILL_SLOTS):
            out[NEAREST.cooldown_0 + slot] = max(enemy.ready[slot] - now.tick, 0)


@inline
def _path(out: Array, place: int, entry: int) -> None:
    """Write heading_x, heading_y and path."""
    out[place], out[place + 1], out[place + 2] = DX[entry & 15], DY[entry & 15], min(entry >> 4, MAX_PATH)


@inline
def _surroundings(rules: Packed, now: Record, me: Record, out: Array) -> None:
    game = rules.game[0]
    cell = rules.cells[at(now.board), cell_of(game, me)]
    for direction in range(8):
        out[TERRAIN.free + direction] = cell.rays[direction]
    if cell.door >= 0:
        out[DOOR_AT.present], out[DOOR_AT.adjacent] = 1, cell.doors_beside > 0
        out[DOOR_AT.dx], out[DOOR_AT.dy], out[DOOR_AT.closed] = cell.door_dx, cell.door_dy, now.closed >> cell.door & 1
    fresh = max(NOISE_MEMORY - (now.tick - me.heard), 0) * (me.heard != NEVER)
    out[NOISE_AT.fresh] = fresh
    out[NOISE_AT.x], out[NOISE_AT.y] = (
        DX[at(me.heard_direction)] * (fresh > 0),
        DY[at(me.heard_direction)] * (fresh > 0),
    )
    out[GAME.zone_margin] = (now.zone - cell.ring) * (game.zone_damage > 0)


@inline
def _objectives(rules: Packed, t: int, now: Record, me: Record, out: Array) -> None:
    game, board, frame = rules.game[0], rules.boards[at(now.board)], rules.frames[at(now.map), at(t)]
    paths, here = rules.paths[at(now.board)], cell_of(game, me)
    if game.mode == CONTROL:
        best = _NO_ONE
        for point in range(board.objectives):
            best = _insert(best, int(paths[at(board.objective_cell[point]), here] >> 4) << 7 | point)
        for slot, key in enumerate(best[:OBJECTIVE_SLOTS]):
            if key < _EMPTY:
                point = key & 127
                owner = 2 * (now.owner[point] == t) - (now.owner[point] >= 0)
                progress = _percent(now.progress[point], game.capture)
                _objective(out, slot, paths, here, board.objective_cell[point], owner, progress)
    else:
        if game.mode != RAID:
            _objective(out, 0, paths, here, board.centre, 0, 0)
        elif now.work < game.work:
            _objective(out, 0, paths, here, board.objective_cell[at(now.site)], 0, _percent(now.work, game.work))
        else:
            _objective(out, 0, paths, here, frame.home, 1, _percent(now.hold, game.extract))
        _objective(out, 1, paths, here, frame.rival_home, -1, 0)
        _objective(out, 2, paths, here, frame.home, 1, 0)
    out[ME.on_objective] = paths[at(out[OBJECTIVE.cell]), here] >> 4 <= game.radius


@inline
def _percent(part: int, whole: int) -> int:
    return part * 100 // whole if part else 0


@inline
def _objective(out: Array, slot: int, paths: Array, here: int, cell: int, owner: int, progress: int) -> None:
    base = slot * OBJECTIVE.stride
    out[base + OBJECTIVE.present], out[base + OBJECTIVE.owner], out[base + OBJECTIVE.progress] = 1, owner, progress
    out[OBJECTIVE.cell + slot] = cell
    _path(out, base + OBJECTIVE.heading_x, paths[at(cell), here])


@inline
def _legal(rules: Packed, now: Record, me: Record, out: Array, occupied: Array) -> int:
    game, cells, here = rules.game[0], rules.cells[at(now.board)], out[ME.cell]
    cell, moves = cells[at(here)], 0
    for direction in range(8):
        free = int(cell.exits) >> direction & 1
        there = at(here + (DY[direction] * game.side + DX[direction]) * free)
        free &= ~occupied[there]
        if direction % 2 == 0:
            free &= cells[there].door_bit & now.closed == 0
        moves |= free << direction
    legal = moves * (me.lag == 0) * (1 << RUN | 1 << SNEAK) | 255 << FACE | 1
    at_work = (game.mode == RAID) & (out[ME.on_objective] > 0) & (now.work < game.work)
    legal |= int((cell.doors_beside > 0) | at_work) << INTERACT
    legal |= int((me.potions > 0) & (me.health < rules.kits[at(me.kit)].health)) << POTION

    # A byte per target slot holds its distance, so one subtraction compares a skill's range with all four.
    enemies = allies = 0
    for aim in range(TARGET_SLOTS):
        base = aim * ENEMY.stride
        enemies |= (out[base + ENEMY.distance] if out[base + ENEMY.clear] else _BEYOND) << 8 * aim
    for slot in range(ALLY_SLOTS):
        allies |= (out[slot * ALLY.stride + ALLY.distance] if out[ALLY.clear + slot] else _BEYOND) << 8 * slot + 8
    for slot in range(SKILL_SLOTS):
        skill = rules.skills[at(me.kit), slot]
        distances = enemies if skill.target == AT_ENEMY else allies if skill.target == AT_ALLY else _ONLY_SELF
        in_range = ((skill.range | 0x80) * 0x01010101 - distances) & 0x80808080
        aims = (in_range * 0x00204081) >> 28 & 15  # The multiplication gathers the four top bits.
        legal |= aims * ((me.cooldown[slot] == 0) & (me.mana >= skill.cost)) << CAST + slot * TARGET_SLOTS
    return legal

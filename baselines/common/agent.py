"""What compiled thinking sees: the rules, one world as its team knows it, and one agent in it.

A kernel begins with `agent = boxed(fields)`, goes through its worlds with `while next_world(agent)`, and turns to each
session with `perceive`.
"""

from collections import namedtuple
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from fogline.baselines.common.compiled import (
    Binding,
    at,
    catch_up,
    f32,
    fetch_add,
    inline,
    prefetch,
    run,
    shared,
    signed,
)
from fogline.baselines.common.kits import FAR, Style, Traits, kit_tables
from fogline.baselines.common.tiles import Footing, tile_tables
from fogline.envs.actions import RUN
from fogline.envs.knowledge.records import NEVER, Knowledge, Roster, Situation, Slots
from fogline.envs.knowledge.window import Window
from fogline.envs.observations.layout import NOISE_MEMORY
from fogline.envs.support import rng
from fogline.envs.support.columns import Array, Column, Rows, Rows2D, T, Table, read_only
from fogline.envs.support.geometry import BEARING, DISTANCE, DX, DY
from fogline.envs.support.limits import MAX_OBJECTIVES, MAX_TARGETS, TICK_BITS
from fogline.envs.tables.records import Boards, Cells, Frames, Game, Kits, Skills, Statuses, Teams, Tiles
from fogline.envs.tables.rules import Rules, per_rules

NO_CELL = NOBODY = -1
_CHUNK = 16  # worlds that a thread claims at a time
_AGENTS_PER_THREAD = 512  # With less work than this, waking a thread costs more than it saves.
# A thread's `others`: the enemies, then the allies, a record that stays empty, and one for an enemy in no slot.
_ALLIES, _BLANK, SPARE = MAX_TARGETS, 2 * MAX_TARGETS, 2 * MAX_TARGETS + 1
_SUMS = 32
# The posts: one for each goal, and two that move with an enemy's carrier and with the team's own.
PURSUIT, ESCORT, POSTS = range(MAX_OBJECTIVES, MAX_OBJECTIVES + 3)

draw = inline(rng.draw)


class Other(Table[T]):
    """What an agent knows of the unit in one of its enemy or ally slots.

    An empty slot has -1 for its `unit`, and 0 otherwise. The fields from `exposed` to `threat` are filled only for an
    enemy in sight.

    Attributes:
        unit: The unit's index in `agent.roster`.
        kit: The number of its kit.
        dx: Its offset from the agent, eastward.
        dy: Its offset from the agent, southward.
        distance: Its distance from the agent, in cells.
        clear: 1 if it is in sight, with a free line of fire.
        health: Its health when it was last seen.
        hurt: The damage that it took in the last tick, if the agent shares its senses.
        carrying: 1 if it carries something.
        age: The ticks since it was seen, so 0 if it is in sight.
        exposed: 1 if its back is turned to the agent.
        windup: The ticks left of its wind-up.
        stun: The ticks left of its stun.
        slow: The ticks left of its slow.
        block: The ticks left of its block.
        threat: The damage that it is winding up against the agent, unless as an area.
        burst: Working space of `footwork`: the hardest blow that the enemy has ready.
        burst_range: Working space of `footwork`: the range of that blow.
    """

    unit = kit = dx = dy = distance = clear = health = hurt = carrying = age = Column()
    exposed = windup = stun = slow = block = threat = Column()
    burst = burst_range = Column()


class Order(Table[T]):
    """An agent's objective: the place that it is to go to, and what it is to do there.

    In `utility` each agent picks its own. In `goap` it comes from the Strategy of the agent's squad.

    Attributes:
        cell: Where to go.
        radius: How many steps from that cell count as being near it.
        task: Whether there is something to complete there, by working or by standing.
        weighting: The number of the set of weights that multiplies the agent's scores: in `goap`, its Strategy's.
        party: A bit for each member of the team, by its slot, that goes there with the agent. It is 0 in `utility`.
        mark: The roster index of the enemy on whom the squad focuses its fire, or -1. It has a meaning only if `party`
            is not 0.
    """

    cell = radius = Column()
    task = Column()
    weighting = Column()
    party = Column(np.int64)
    mark = Column()


class Post(Table[T]):
    """A place that is worth sending units to."""

    cell = radius = kind = Column()
    owner = Column()  # the Team ID that holds it, or NOBODY


class Agent:
    """One agent and the world as it knows it. It is the argument `agent` of an Action's routines.

    Read it, and don't change it. Numbers are plain scalars, and a record's fields are attributes, as in
    `agent.me.health` or `agent.enemies[0].distance`. Fields that are not listed here are internal.

    **The agent**

    Attributes:
        me: Its own record of the `roster`, with every field known.
        slot: Its place in the team.
        unit: Its index in the `roster`.
        cell: The cell that it stands on.
        able: Whether it is alive, and neither stunned nor winding up.
        legal: A bit for each of the first 64 game actions, set if it is legal: `agent.legal >> POTION & 1`.
        moves: A bit for each direction in which it can step now.
        casts: A bit for each cast that is legal. Bit `cast` stands for the game action `CAST + cast`, where `cast` is
            `skill slot * agent.game.target_slots + target slot`.
        reach: The range of its main attack.
        archetype: Its kit's archetype: 0 to 5 for guard, blade, archer, mender, melee and ranged.
        dice: 24 random bits, fixed by the policy's seed, the game, the tick and the session.

    **The units around it**

    Attributes:
        enemies: An [`Other`][fogline.baselines.common.agent.Other] for each enemy slot: the nearest enemies in sight,
            and then the nearest remembered ones.
        allies: An `Other` for each ally slot: the nearest living allies. Ally slot `i` is target slot `i + 1` of a
            skill for allies, since target 0 is the caster.
        known: How many enemy slots are filled. They are the first ones.
        present: How many ally slots are filled.
        in_sight: The distance in cells to the nearest enemy in sight, or 90 if there is none.
        threat: The damage that is being wound up against it, including that of areas over its cell.
        blasts: How many hostile areas are known to be winding up, anywhere.
        noise: How fresh the last noise is: 8 in the tick in which it is heard, and 1 less each tick down to 0. Its
            direction is `agent.me.heard_direction`.

    **Its objective**

    Attributes:
        order: The objective, an [`Order`][fogline.baselines.common.agent.Order].
        way: The steps to the objective's cell.
        heading: The direction of the next step there, round harmful tiles. It is 8 on the cell itself.
        near: Whether it is within the objective's radius.
        at_door: Whether it is not near yet, and the next step meets a closed door.
        progress: The share of the way there that it has covered, from 0 to 1.

    **The world**

    Attributes:
        tick: The game's tick.
        world: The world's number in the arena.
        team: The Team ID.
        first: The roster index of the team's first unit.
        team_size: How many units the team has. They follow each other in the roster.
        private: Whether the team plays under private sight.
        full_vision: Whether the team sees the whole map.
        roster: A record for every unit of the game, as last known. Its fields are those of
            [`Senses.roster`][fogline.baselines.utility.Senses], except `cell`. `cooldown` and `ready` are indexed by
            skill slot.
        now: The state of the game: `zone` (the safe radius), `scores[team]`, and `goals` (how many the team has). For
            each goal it has `goal_cell[goal]`, `goal_radius`, `goal_kind`, `goal_progress` (in percent) and
            `goal_owner` (1 for the team, -1 for another, 0 for nobody).
        closed: A bit for each door that was closed when last seen.
        board: The map, with its `width`, its `height` and the cell of its `centre`.
        frame: The cells `home` and `rival_home`: where the team and the next team start.

    **The rules**

    Attributes:
        game: The scenario's numbers, among them `clock` (its length in ticks), `respawn`, `side`, `potion` (the health
            that one gives), `zone_damage`, `radius` (of an objective), `score_limit`, `skill_slots` and `target_slots`.
        kits: By kit: `health`, `mana`, `mana_regen`, `potions`, `role` and `skills` (how many it has).
        styles: By kit: `reach` and `firepower`, and the masks `attacks`, `interrupts`, `heals`, `blocks` and
            `bolsters`. A mask has the bits of `casts` that belong to the kit's skills of that kind.
        skills: By kit and skill slot, as in `agent.skills[kit, slot].range`: `windup`, `cooldown`, `cost`, `range`,
            `damage`, `heal`, `block`, `stun`, `slow`, `interrupt`, `pierce`, `area`, `push`, `dash`, `leech`,
            `critical_chance`, `critical_percent`, `status` (its number, or -1), `target` (0 for an enemy, 1 for an
            ally, 2 for the caster) and `hostile` (1 if it lands on enemies).
        statuses: By status: `ticks`, `health`, `damage_percent`, `taken_percent`, `hidden`, `rooted`, `silenced` and
            `sight`.
        strides: By direction: what a step adds to a cell's number.
    """

    # The rules. From `cells` to `sight` they are flat, by place: the board's `origin` plus a cell.
    game: Game
    teams: Rows[Teams]
    kits: Rows[Kits]
    styles: Rows[Style]
    skills: Rows2D[Skills]
    traits: Rows2D[Traits]
    statuses: Rows[Statuses]
    status_worth: Array
    tiles: Rows[Tiles]
    boards: Rows[Boards]
    frames: Rows2D[Frames]
    cells: Rows[Cells]
    doorway: Array
    footing: Rows[Footing]
    paths: Array
    safe_paths: Array
    sight: Array
    menace: Array
    zone: Array
    strides: Array
    distances: Array
    bearings: Array
    num_cells: int
    offsets: int  # lines from one cell
    sight_radius: int
    has_areas: bool
    has_hazards: bool

    # The batch
    situations: Array
    rosters: Array
    held: Array  # KnownStatuses
    pickups: Array  # KnownPickups
    all_slots: Array
    worlds: Array  # those to think about
    sessions: Array  # likewise
    claimed: Array  # (1,): how many of the worlds the threads have taken
    last_row: int  # of this thread's claim
    seed: np.uint64
    team: int
    team_size: int
    private: bool
    full_vision: bool
    first: int
    knower: int
    body: int  # of knowledge within the team: 0, or under private sight the session

    # The world
    row: int  # in `worlds`
    world: int
    now: Situation
    roster: Rows[Roster]
    board: Boards
    frame: Frames
    origin: int
    tick: int
    closed: int
    stream: np.uint64
    goal_kinds: int  # a bit for each GoalKind among the team's goals
    posts: Rows[Post]  # once `list_posts` has filled them
    open_posts: int  # a bit for each of them that there is now
    last_post: int  # the highest of those

    # The agent
    slot: int
    unit: int
    me: Roster
    slots: Slots
    cell: int
    legal: int
    moves: int
    casts: int
    able: bool
    reach: int
    archetype: int
    dice: int
    others: Array
    enemies: Rows[Other]
    allies: Rows[Other]
    marks: Array  # (cells,) scratch, which is left all 0
    sums: Array  # (any, posts) float32 scratch
    known: int
    present: int
    in_sight: int
    threat: int
    blasts: int
    noise: int

    # Its objective
    order: Order
    way: int
    heading: int
    near: bool
    at_door: bool
    progress: float


_Values: Any = cast(Any, namedtuple)("_Values", Agent.__annotations__, module=__name__)


class Share(NamedTuple):
    """The fields of an Agent that each call gives to each thread."""

    situations: Array
    rosters: Array
    held: Array
    pickups: Array
    all_slots: Array
    worlds: Array
    sessions: Array
    claimed: Array
    seed: np.uint64
    knower: int
    body: int
    others: Array
    enemies: Array
    allies: Array
    marks: Array
    sums: Array
    posts: Array


class Fields(NamedTuple):
    """What an Agent starts as. Most of it is the same in every call, and so is handed to compiled code only once."""

    usual: Any  # a Binding of all its fields
    share: Share  # what replaces some of them


def think(kernel: Callable[..., None], state: Window, seed: int, *arguments: Any) -> None:
    """Call `kernel(fields, *arguments)`, on as many of the arena's threads as pay. Its sessions must know the same."""
    worlds, sessions = state.shape
    count = max(1, min(state._knowledge.threads, worlds * sessions // _AGENTS_PER_THREAD))
    run(kernel, [(fields, *arguments) for fields in fields_of(state, seed, count)])


def fields_of(state: Window, seed: int, threads: int = 1) -> list[Fields]:
    """For each thread."""
    usual = _usual_fields(state.rules, state.team)
    return [Fields(usual, share) for share in _shares(state, seed, threads)]


def example_fields(rules: Rules) -> Any:
    """An Agent's fields, of the right types to compile for."""
    return _usual_fields(rules, 0).content


def _shares(state: Window, seed: int, threads: int) -> Iterator[Share]:
    known, rules, knower = state._knowledge, state.rules, state._knower("knowledge")
    common = (
        _records(known.situation, knower),
        _records(known.roster, knower),
        _records(known.statuses, knower),
        _records(known.pickups, knower),
        _records(known.slots, state._units),
        np.array(state.worlds, np.intp),
        np.array(state.slots, np.intp),
        np.zeros(1, np.int64),
        np.uint64(seed % 2**64),
        knower,
        knower - rules.knower(state.team),
    )
    for _ in range(threads):
        # Much of these two is unused, so that threads share no cache line.
        others, posts = np.zeros(2 * SPARE, Other.dtype), np.zeros(3 * POSTS, Post.dtype)
        others["unit"] = NOBODY
        # With one target slot there is none for an ally, but the first is read all the same, as an empty one.
        enemies, allies = others[: rules.target_slots], others[_ALLIES : _ALLIES + max(rules.target_slots - 1, 1)]
        marks, sums = np.zeros(rules.num_cells, np.uint8), np.empty((_SUMS, POSTS), f32)
        yield Share(*common, others, enemies, allies, marks, sums, posts)


def _records(table: Table[Array], needed: Any) -> Array:
    """The `numpy` back end keeps columns, so their `needed` part is packed here."""
    if len(table.records):
        return read_only(table.records)
    records = np.zeros(table._shape, table.dtype)
    for name, column in table.columns.items():
        records[name][:, needed, *map(slice, column.shape[2:])] = column[:, needed]
    return read_only(records)


@per_rules
def _usual_fields(rules: Rules, team: int) -> Binding:
    catch_up()  # All compiled thinking begins here.
    tables, kits, tiles = rules._compiled._asdict(), kit_tables(rules), tile_tables(rules)
    fields = {name: kind(0) for name, kind in Agent.__annotations__.items() if kind in (int, bool, np.uint64)}
    placeholders = {"now": Situation, "me": Roster, "slots": Slots, "board": Boards, "frame": Frames, "order": Order}
    fields |= {name: np.zeros(1, table.dtype)[0] for name, table in placeholders.items()}
    fields |= {
        name: tables[name] for name in ("teams", "kits", "skills", "statuses", "tiles", "boards", "frames", "zone")
    }
    fields |= {name: tables[name].ravel() for name in ("cells", "paths", "sight")}
    fields |= next(_shares(Window(Knowledge(rules, 1, packed=True), team).apart()[0], 0, 1))._asdict()
    fields |= {
        "game": tables["game"].copy()[0],
        "styles": read_only(kits.styles),
        "traits": read_only(kits.traits),
        "status_worth": kits.status_worth.astype(f32),
        "footing": read_only(tiles.footing.ravel()),
        "safe_paths": read_only(tiles.safe_paths.ravel()),
        "has_areas": bool(rules.skills.area.any()),
        "has_hazards": tiles.has_hazards,
        "doorway": kits.doorway.flatten(),
        "menace": kits.menace.copy(),
        "strides": rules.cell(DX, DY).astype(np.intp),
        "distances": DISTANCE.copy(),
        "bearings": BEARING.copy(),
        "num_cells": rules.num_cells,
        "offsets": len(tables["cone"]),
        "sight_radius": rules.scenario.sight.radius,
        "team": team,
        "team_size": int(rules.teams.size[team]),
        "private": bool(rules.teams.private[team]),
        "full_vision": bool(rules.teams.full_vision[team]),
        "first": int(rules.teams.first[team]),
        "row": -1,
        "progress": f32(0),
        "roster": read_only(np.zeros(1, Roster.dtype)),
    }
    return Binding(_Values(**fields))


@shared
def next_world(agent: Agent) -> bool:
    """Turn to the next world that no other thread has taken, if there is one."""
    agent.row += 1
    if agent.row >= agent.last_row:
        agent.row = fetch_add(agent.claimed, _CHUNK)
        agent.last_row = min(agent.row + _CHUNK, len(agent.worlds))
        if agent.row >= agent.last_row:
            return False
    agent.world = world = agent.worlds[at(agent.row)]
    agent.now = now = agent.situations[at(world), at(agent.knower)]
    agent.roster = agent.rosters[at(world), at(agent.knower)]
    agent.board, agent.frame = agent.boards[at(now.board)], agent.frames[at(now.map), at(agent.team)]
    agent.origin, agent.tick, agent.closed = now.board * agent.num_cells, now.tick, now.closed
    agent.stream = draw(np.uint64(signed(now.key) << TICK_BITS | now.tick), agent.seed)
    agent.goal_kinds = 0
    for goal in range(now.goals):
        agent.goal_kinds |= 1 << signed(now.goal_kind[goal])
    _fetch(agent.situations, world + 1, agent.knower, agent.situations.itemsize)
    _fetch(agent.rosters, world + 1, agent.knower, agent.rosters.strides[1])
    _fetch(agent.all_slots, world + 1, agent.first, agent.team_size * agent.all_slots.itemsize)
    return True


@inline
def _fetch(records: Array, world: int, place: int, size: int) -> None:
    """A large batch has left the cache since it was stepped, so the next world is asked for early."""
    start = world * records.strides[0] + place * records.strides[1]
    for byte in range(start, start + size + 63, 64):
        prefetch(records, byte)


@shared
def perceive(agent: Agent, slot: int) -> None:
    """Turn to a session of the world."""
    agent.slot, agent.unit = slot, agent.first + slot
    agent.me = me = agent.roster[at(agent.unit)]
    agent.slots = slots = agent.all_slots[at(agent.world), at(agent.unit)]
    agent.legal = legal = signed(slots.legal)
    agent.moves, agent.casts, agent.able = legal >> RUN & 255, signed(slots.casts), legal >> 1 != 0
    style = agent.styles[at(me.kit)]
    agent.cell, agent.reach, agent.archetype = me.y * agent.game.side + me.x, style.reach, style.archetype
    agent.dice = roll(agent, 0)
    agent.noise = max(NOISE_MEMORY - (agent.tick - me.heard), 0) if me.alive and me.heard != NEVER else 0

    known = present = threat = 0
    while known < len(agent.enemies) and slots.enemy[known] != NOBODY:
        enemy = agent.enemies[at(known)]
        regard(agent, enemy, slots.enemy[known], slots.enemy_distance[known], slots.enemy_clear[known])
        known, threat = known + 1, threat + signed(enemy.threat)
    while present < len(agent.enemies) - 1 and slots.ally[present] != NOBODY:
        ally = agent.allies[at(present)]
        _place(agent, ally, slots.ally[present], slots.ally_distance[present], slots.ally_clear[present])
        present += 1
    for emptied in range(known, agent.known):
        agent.others[at(emptied)] = agent.others[_BLANK]
    for emptied in range(present, agent.present):
        agent.others[at(_ALLIES + emptied)] = agent.others[_BLANK]
    agent.known, agent.present, agent.threat = known, present, threat
    agent.in_sight = signed(agent.enemies[0].distance) if known and agent.enemies[0].age == 0 else FAR


@inline
def regard(agent: Agent, enemy: Other, number: int, distance: int, clear: int) -> None:
    """Fill a record with what is known of an enemy."""
    _place(agent, enemy, number, distance, clear)
    unit, seen = agent.roster[at(number)], signed(enemy.age == 0)
    enemy.exposed = seen * (DX[at(unit.facing)] * enemy.dx + DY[at(unit.facing)] * enemy.dy > 0)
    enemy.windup, enemy.stun = seen * unit.windup, seen * unit.stun
    enemy.slow, enemy.block = seen * unit.slow, seen * unit.block
    enemy.threat = 0
    if (enemy.windup > 0) & (unit.target == agent.unit):
        kit, slot = at(unit.kit), at(max(unit.skill, 0))
        enemy.threat = agent.traits[kit, slot].threat * (agent.skills[kit, slot].area == 0)  # An area hits a place.


@inline
def _place(agent: Agent, other: Other, number: int, distance: int, clear: int) -> None:
    unit = agent.roster[at(number)]
    other.unit, other.kit, other.distance, other.clear = number, unit.kit, distance, clear
    other.dx, other.dy, other.age = unit.x - agent.me.x, unit.y - agent.me.y, agent.tick - unit.seen
    other.health, other.hurt, other.carrying = unit.health, unit.hurt, unit.carrying


@inline
def roll(agent: Agent, purpose: int) -> int:
    """24 random bits: those of `state.random(seed, purpose)`."""
    return signed(draw(agent.stream, np.uint64((purpose << 8) + agent.slot)) >> np.uint64(40))

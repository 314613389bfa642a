"""The columns of the constant tables."""

from typing import NamedTuple

import numpy as np

from fogline.envs.support.columns import Array, Column, Rows, Rows2D, T, Table
from fogline.envs.support.limits import MAX_DOORS, MAX_OBJECTIVES, MAX_PICKUPS

AT_ENEMY, AT_ALLY, AT_SELF = range(3)
AT_NOBODY = -1  # the target of a slot beyond a kit's last skill
NO_STATUS = NO_TILE = NO_ROLE = -1
REWARD_COMPONENTS = ("outcome", "damage", "kills", "objective")
WALL_BIT = 1 << MAX_DOORS
HEADING_BITS = 4  # An entry of `paths` is the length << HEADING_BITS | the first direction.
HEADING_MASK = (1 << HEADING_BITS) - 1


class Game(Table[T]):
    mode = clock = respawn = width = height = side = reach = memory = Column()
    run_noise = door_noise = skill_noise = work_noise = back_percent = block_percent = potion = Column()
    zone_damage = radius = capture = score_limit = work = extract = nearest_first = secret_sites = Column()
    skill_slots = target_slots = sight = near = Column()
    rooting = silencing = hiding = sighting = Column()  # a bit for each status that does so
    areas = shoves = tiles = drawn_sizes = Column()  # whether the scenario has any. A shove is a push or a dash.
    top_score = Column()  # the most that the mode's own rules can reach. A higher score is observed as this.
    bulletins = Column()  # whether there is a radio, or a mod's goals or events


class Kits(Table[T]):
    role = health = mana = mana_regen = potions = Column()
    skills = Column()  # how many


class Skills(Table[T]):
    target = windup = cooldown = cost = range = damage = heal = block = stun = slow = interrupt = pierce = Column()
    area = push = dash = leech = critical_chance = critical_percent = status = Column()
    hostile = Column()  # whether it lands on enemies


class Statuses(Table[T]):
    ticks = health = damage_percent = taken_percent = hidden = rooted = silenced = Column()
    sight = Column()  # 0 leaves it as it is


class Tiles(Table[T]):
    heal = mana = status = returns = Column()  # A pickup `returns`; terrain has 0.


class Teams(Table[T]):
    first = size = min_size = shuffle = deck = Column()
    first_knower = knowers = private = full_vision = Column()
    symbols = Column()  # of its radio, or 0
    turn = xx = xy = x0 = yx = yy = y0 = Column()  # world to frame: direction + turn, xx * x + xy * y + x0
    cap = Column(np.int64, len(REWARD_COMPONENTS))  # by reward component: the bound of its integer potential
    pay = Column(np.float32, len(REWARD_COMPONENTS))  # and the reward per unit of it


class Knowers(Table[T]):
    """Who has knowledge of its own: each team, or under private sight each session."""

    team = session = Column()  # `session` is its place in the team, or -1 for the whole team
    first = size = Column()  # its own units
    full_vision = Column()


class Frames(Table[T]):
    """A map as one team has it."""

    board = world_board = home = rival_home = world_home = spawns = sites = Column()
    door_in = door_out = Column(np.uint8, MAX_DOORS)  # a door's number in the world to that in the frame, and back
    objective_in = Column(np.uint8, MAX_OBJECTIVES)
    pickup_in = Column(np.uint8, MAX_PICKUPS)
    site = Column(np.uint8, MAX_OBJECTIVES)  # the objectives that the team may be sent to, by their world numbers


class Boards(Table[T]):
    width = height = centre = doors = objectives = pickups = Column()
    door_cell = Column(np.int16, MAX_DOORS)
    objective_cell = Column(np.int16, MAX_OBJECTIVES)
    pickup_cell = pickup_tile = Column(np.int16, MAX_PICKUPS)


class Cells(Table[T]):
    exits = Column(np.uint8)  # bit d: terrain allows a step in direction d, if doors are open
    sites = Column(np.uint8)  # bit p: within the objective radius of objective p
    tile = pickup = Column(np.int8)  # the kind of tile here, and the number of the pickup; or -1
    ring = door = door_dx = door_dy = Column()  # distance from the centre; the nearest door by path, or -1
    door_bit = doors_beside = Column(np.uint32)  # the door on this cell; those that share an edge with it
    rays = Column(np.int16, 8)  # free steps in each direction
    doors_seen = Column(np.uint32, 8)  # by facing


class Relative(Table[T]):
    """All geometry of the way from an origin to another cell."""

    key = Column(np.int32)  # the squared distance << UNIT_BITS, to sort by
    offset = Column(np.uint16)  # into the sight table
    distance = Column(np.uint8)
    behind = Column(np.uint8)  # bit f: a unit there with facing f has its back to the origin
    cone = Column(np.uint8)  # bit f: a unit at the origin with facing f has it in its field of view
    arc = Column(np.uint8)  # likewise, if a status let it see that far
    shift = Column(np.int16, 2)  # dx and dy


class Packed(NamedTuple):
    """The tables as compiled code takes them."""

    game: Rows[Game]  # (1,)
    kits: Rows[Kits]
    skills: Rows2D[Skills]  # (kits, skill slots)
    statuses: Rows[Statuses]
    tiles: Rows[Tiles]
    team_of: Array  # (units,)
    teams: Rows[Teams]
    knowers: Rows[Knowers]
    frames: Rows2D[Frames]  # (maps, teams)
    boards: Rows[Boards]
    cells: Rows2D[Cells]  # (boards, cells)
    relative: Rows[Relative]  # at `dy * (2 * side - 1) + dx` from the middle
    decks: Array  # (teams, longest deck) kit numbers
    spawns: Array  # (maps, teams, most spawns) world cells, in the reading order of the team's frame
    sight: Array  # (boards, cells, offsets) uint32: the doors that a line crosses, and WALL_BIT
    cone: Array  # (offsets,) uint8: bit f is set if a unit with facing f has that offset in its field of view
    arc: Array  # (offsets,) uint8: likewise, at any distance, for units whose sight a status has changed
    paths: Array  # (boards, goal cells, cells) uint16
    zone: Array  # (clock + 1,) the safe radius at each tick
    aims: Array  # (kits, kinds of target, distances): bit `skill slot * target slots` is set if that skill reaches

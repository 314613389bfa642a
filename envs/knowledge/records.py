"""What the knowers know: the teams, or the sessions. Row [world, knower] is folded from its own events alone."""

import numpy as np

from fogline.envs.actions import TARGET_SLOTS
from fogline.envs.knowledge.events import Inward
from fogline.envs.support.columns import Array, Column, OwnsArrays, T, Table
from fogline.envs.support.limits import MAX_EVENT_FIELDS, MAX_OBJECTIVES, MAX_SKILLS, MAX_TARGETS, MAX_TEAMS
from fogline.envs.tables.records import REWARD_COMPONENTS
from fogline.envs.tables.rules import Rules

NEVER = -1
WORK = -2  # In place of a door: the unit works at a goal.
ENEMY_SLOTS = TARGET_SLOTS
ALLY_SLOTS = TARGET_SLOTS - 1  # Target slot 0 of a skill for allies is the caster.
OBJECTIVE_SLOTS = 3


class Situation(Table[T]):
    key = Column(np.uint32)  # for the team's own draws
    closed = doors_seen = Column(np.uint32)  # a bit per door: as last seen; in sight this tick
    tick = first_tick = map = board = zone = site = work = hold = ended = rank = margin = Column()
    enemy_deaths = Column()  # this tick
    scores = Column(np.int16, MAX_TEAMS)
    absent = Column(np.int8, MAX_TEAMS)  # how many of each team's last units are left out of this game
    owner = progress = Column(np.int16, MAX_OBJECTIVES)
    damage_lead = kill_lead = Column(np.int64)
    # The team's reward, kept by its first knower: each component's potential so far, and the latest changes.
    paid = Column(np.int64, len(REWARD_COMPONENTS))
    objective_gain = Column(np.int64)
    reward = Column(np.float32, len(REWARD_COMPONENTS))
    # What the mode makes of the above, so that nothing downstream needs to know the mode.
    objective_lead = Column(np.int64)
    goals = Column()  # how many places matter
    goal_cell = goal_owner = goal_progress = Column(np.int16, MAX_OBJECTIVES)  # owner: 1 ours, -1 theirs; percent
    goal_radius = goal_kind = goal_team = Column(np.int8, MAX_OBJECTIVES)  # a GoalKind; the owner's Team ID, or -1
    goal_number = Column(np.int8, MAX_OBJECTIVES)  # which of a mod's `goal_names` it is


class Roster(Inward[T]):
    """A unit as last seen. The inward columns are known only of own units."""

    ready = Column(np.int16, MAX_SKILLS)  # the tick at which a skill that was seen in use has cooled down, or 0
    alive = seen = hurt = heard = heard_direction = role = Column()  # `seen` and `heard` are ticks, or NEVER


class KnownStatuses(Table[T]):
    """By unit and status."""

    ticks = Column()  # that were left when the unit was last seen


class KnownPickups(Table[T]):
    ready = Column()  # the tick by which it is back, unless it has been taken again unseen
    seen = Column()  # a tick, or NEVER


class KnownEvents(Table[T]):
    """By kind of a mod's event: the latest."""

    tick = Column()  # or NEVER
    values = Column(np.int16, MAX_EVENT_FIELDS)


class Heard(Table[T]):
    """By session and place in its team: what it heard from that ally this tick. At its own place, what it said."""

    symbol = Column()


class Felt(Table[T]):
    """What a session did and suffered this tick."""

    dealt = taken = healed = kills = Column()


class Slots(Table[T]):
    """What a session's actions mean. An empty slot has -1 for its unit or goal, and 0 otherwise."""

    legal = Column(np.uint64)  # a bit for each of the first 64 actions
    casts = Column(np.uint64)  # a bit for each action from CAST on
    enemy = enemy_distance = enemy_clear = Column(np.int8, MAX_TARGETS)  # clear: in sight, on a free line
    ally = ally_distance = ally_clear = Column(
        np.int8, MAX_TARGETS - 1
    )  # Target 0 of a skill for allies is the caster.
    goal = Column(np.int16, OBJECTIVE_SLOTS)
    on_objective = door = Column()  # `door` is what `interact` would use: a door in the team's frame, WORK or -1


class Knowledge(OwnsArrays):
    """What all know, each in its team's frame, and what each session may do."""

    def __init__(self, rules: Rules, worlds: int, packed: bool) -> None:
        knowers, units, skills = rules.num_knowers, rules.num_units, rules.skill_slots
        targets = {
            side + suffix: rules.target_slots - (side == "ally")
            for side in ("enemy", "ally")
            for suffix in ("", "_distance", "_clear")
        }
        self.rules = rules
        self.detached = False  # from any arena
        self.threads = 1  # that a compiled policy may think on
        self.situation = Situation[Array]((worlds, knowers), packed)
        self.roster = Roster[Array]((worlds, knowers, units), packed, dict.fromkeys(("cooldown", "ready"), skills))
        self.statuses = KnownStatuses[Array]((worlds, knowers, units, rules.num_statuses), packed)
        self.pickups = KnownPickups[Array]((worlds, knowers, rules.num_pickups), packed)
        self.events = KnownEvents[Array]((worlds, knowers, len(rules.event_fields)), packed)
        self.heard = Heard[Array]((worlds, units, int(rules.teams.size.max()) * rules.has_radio), packed)
        self.felt = Felt[Array]((worlds, units), packed)
        self.slots = Slots[Array]((worlds, units), packed, targets)
        self.masks = np.zeros((worlds, units, rules.num_actions), bool)  # Handed to users, and never read back.

    @property
    def folded(self) -> tuple[Table[Array], ...]:
        """The tables by world and knower."""
        return self.situation, self.roster, self.statuses, self.pickups, self.events

"""The facts, goals and Strategies of `goap`. Each is data, with a small function of the Situation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np
from numpy.typing import ArrayLike

from fogline.baselines.common.tuning import Numbers, shipped
from fogline.baselines.goap.planner import Conditions, Operator
from fogline.baselines.goap.situation import Situation
from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.modes import ELIMINATION, MODDED, RAID

NEWEST = shipped(__file__, "v1")  # the numbers of the bare `goap`
Reading = Callable[[Situation], ArrayLike]  # gives whatever broadcasts to (squads, worlds)
_TARGET = attrgetter("target")


@dataclass(frozen=True)
class Goal:
    """What a squad can plan for.

    A squad takes the Goal of the highest priority above 0, and among equals the earlier in the list. It passes over a
    Goal that holds already, or that no plan reaches. [`GOALS`][fogline.baselines.goap.GOALS] has the priorities that
    yours competes with.

    Attributes:
        name: What `explain` and `extended` call it.
        wants: The value that each of some facts is to have, as in `{"target_won": True}`.
        priority: A function of the [`Situation`][fogline.baselines.goap.Situation], which returns numbers that
            broadcast to `(squads, worlds)`. 0 means that the squad has no use for the Goal now.
    """

    name: str
    wants: Conditions
    priority: Reading

    def __post_init__(self) -> None:
        _check_reading(f"the priority of the Goal {self.name!r}", self.priority)


@dataclass(frozen=True)
class Strategy(Operator):
    """A step of a squad's plan. It gives the members an objective and Action weights, until its effects hold.

    The planner trusts the effects, but they don't set any fact: each is read from the game every tick. So the
    destination and the weights must be what brings the effects about.

    ```python
    from fogline import envs
    from fogline.baselines.goap import Strategy

    dash = Strategy(
        "dash",
        preconditions={"contact": False},
        effects={"near_target": True},
        cost=1,  # cheaper than the shipped "advance"
        weights={"GotoObjective": 2.0, "Engage": 0.0},
        timeout=30,
    )
    hasty = envs.make_policy("goap").extended(strategies=[dash])
    ```

    Attributes:
        name: What `explain` and `extended` call it.
        preconditions: The value that each of some facts must have for it to begin, and to go on.
        effects: The value that each of some facts has when it is done. It needs at least one.
        cost: What it adds to a plan's cost. It is finite, and 0 or more.
        destination: A function of the [`Situation`][fogline.baselines.goap.Situation], which returns the cells to go
            to. They must broadcast to `(squads, worlds)`. By default it is the Situation's `target`.
        radius: How many steps from the destination count as near. By default it is the scenario's objective radius, and
            in a mod's mode the Situation's `radius`.
        task: Whether there is something to complete there, by working or by standing. Members that are near then score
            `CompleteObjective`, and otherwise `Wait`.
        weights: Factors for the members' scores, by the name of the Action. An Action that is not named has 1.
        timeout: After this many ticks, from 1 to 30,000, the step is given up, and its Goal is ignored for the same
            number of ticks. With None it has no limit.
    """

    destination: Reading = _TARGET
    radius: int | None = None
    task: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)
    timeout: int | None = None

    def __post_init__(self) -> None:
        _check_reading(f"the destination of the Strategy {self.name!r}", self.destination)
        if not self.effects:
            raise InputError(f"the Strategy {self.name!r} has no effects, so no plan could use it")
        if self.timeout is not None:
            whole_number(f"the timeout of {self.name!r}", self.timeout, 1, 30_000)


def _check_reading(what: str, given: object) -> None:
    if not callable(given):
        raise InputError(f"{what} must be a function of the Situation, such as lambda situation: {given!r:.40}")


def _never(s: Situation) -> bool:
    """For what holds only once the game is over, so that the last step of a plan goes on."""
    return False


def _gathered(s: Situation) -> ArrayLike:
    return s.spread <= s.doctrine.huddle


def _healthy(s: Situation) -> ArrayLike:
    return s.health_share >= s.doctrine.healthy


def _enemy_pinned(s: Situation) -> ArrayLike:
    return s.mode == ELIMINATION and s.contact.any(axis=0)


def _massed(s: Situation) -> ArrayLike:
    """Several squads share one fight."""
    return s.mode == ELIMINATION and len(s.sizes) > 1


def _can_wait(s: Situation) -> ArrayLike:
    """The zone will bring the enemy to us."""
    return s.can_hide and ~s.enemy_known


def _near_target(s: Situation) -> ArrayLike:
    """A mod's goal may be wider than the approach."""
    return s.to_target <= (np.maximum(s.radius, s.doctrine.approach) if s.mode == MODDED else s.doctrine.approach)


def _way_open(s: Situation) -> ArrayLike:
    return ~s.door_ahead


def _raiding(s: Situation) -> ArrayLike:
    """It has work or a delivery to do, or to screen."""
    return s.mode == RAID or (s.has_errands and s.runs_errand)


def _target_held(s: Situation) -> ArrayLike:
    return s.mode != ELIMINATION and s.defenders > 0


# No lambdas here, since a policy has to pickle.
FACTS: Mapping[str, Reading] = {
    "gathered": _gathered,
    "healthy": _healthy,
    "enemy_pinned": _enemy_pinned,
    "massed": _massed,
    "can_wait": _can_wait,
    "near_target": _near_target,
    "way_open": _way_open,
    "raiding": _raiding,
    **{name: attrgetter(name) for name in ("has_healer", "enemy_known", "contact", "target_won")},
    **dict.fromkeys(("enemy_beaten", "outlasted", "secure", "extracted"), _never),
    "target_held": _target_held,
}
"""The facts of `goap`, by name.

A fact is a function of the [`Situation`][fogline.baselines.goap.Situation], which returns bools that broadcast to
`(squads, worlds)`. A policy has at most 20 facts, so there is room for three of your own beside these.

| fact | is true when |
|---|---|
| `gathered` | every member is within `Doctrine.huddle` steps of the squad's leader |
| `healthy` | the squad has at least the share `Doctrine.healthy` of its health |
| `has_healer` | a living member can heal |
| `enemy_known` | the team has seen an enemy within `Doctrine.memory` ticks, or has just heard of one by radio |
| `contact` | a member is within `Doctrine.contact` cells of an enemy that was seen in the last 2 ticks |
| `enemy_pinned` | the mode is `elimination`, and any of the team's squads is in contact |
| `massed` | the mode is `elimination`, and the team has several squads |
| `can_wait` | no enemy is known, in an `elimination` with a closing zone and no respawn |
| `near_target` | the leader is within `Doctrine.approach` steps of the target, or within a mod's goal |
| `way_open` | no closed door stands within the leader's next two steps to the target |
| `target_won` | the team owns the squad's post, or the work is done and something is to be carried |
| `target_held` | an enemy was lately seen near the target, and the mode is not `elimination` |
| `raiding` | the mode is `raid`, or the squad works at a mod's goal or carries something to one |
| `enemy_beaten` | never |
| `outlasted` | never |
| `secure` | never |
| `extracted` | never |

The last four stand for having won. Since they never hold, a Strategy with one as its effect goes on until the squad
plans again.
"""

_AT_TARGET = {"near_target": True, "way_open": True}
_UNWEIGHTED = (
    # Finding and fighting the enemy
    Strategy("gather", {"contact": False}, {"gathered": True}, 1, attrgetter("leader"), radius=2, timeout=20),
    Strategy("scout", {"enemy_known": False}, {"enemy_known": True}, 2, attrgetter("trail")),
    Strategy("hunt", {"enemy_known": True, "gathered": True}, {"contact": True}, 2, attrgetter("trail")),
    Strategy("flank", {"enemy_pinned": True}, {"contact": True}, 1.5, attrgetter("flank"), timeout=20),
    Strategy("ambush", {"can_wait": True}, {"contact": True}, 1, attrgetter("lair"), radius=1),
    Strategy("assault", {"contact": True}, {"enemy_beaten": True}, 3, attrgetter("trail")),
    Strategy("close ranks", {"contact": True, "massed": True}, {"enemy_beaten": True}, 2.5, attrgetter("trail")),
    # Staying alive
    Strategy("fall back", {"contact": True}, {"contact": False}, 2, attrgetter("refuge"), timeout=8),
    Strategy(
        "recover",
        {"contact": False, "has_healer": True, "gathered": True},
        {"healthy": True},
        2,
        attrgetter("leader"),
        radius=3,
        timeout=40,
    ),
    Strategy("lie low", {}, {"outlasted": True}, 1, attrgetter("lair"), radius=1),
    # Posts
    Strategy("advance", {"raiding": False, "target_held": False}, {"near_target": True}, 2, task=True),
    Strategy("breach", {"near_target": True, "way_open": False}, {"way_open": True}, 1, task=True),
    Strategy("capture", _AT_TARGET | {"raiding": False}, {"target_won": True}, 2, task=True),
    Strategy("defend", {"near_target": True, "target_won": True}, {"secure": True}, 2, task=True),
    # Errands
    Strategy("infiltrate", {"raiding": True}, {"near_target": True}, 2, attrgetter("way_round")),
    Strategy("complete the objective", _AT_TARGET | {"raiding": True}, {"target_won": True}, 3, task=True),
    Strategy(
        "extract", {"target_won": True, "raiding": True}, {"extracted": True}, 3, attrgetter("way_round"), task=True
    ),
    # Against a place that the enemy holds
    Strategy("storm", {"raiding": False, "target_held": True}, {"near_target": True}, 2, task=True),
    Strategy("root out", {"raiding": True, "target_held": True}, {"target_held": False}, 2),
)
# A posture is a set of weights that these Strategies share.
_POSTURES = {
    "march": ("gather", "scout", "hunt", "flank", "ambush", "root out"),
    "fight": ("assault",),
    "mass": ("close ranks",),
    "hide": ("lie low",),
    "withdraw": ("fall back",),
    "rest": ("recover",),
    "advance": ("advance",),
    "storm": ("storm", "breach"),
    "hold": ("capture", "defend"),
    "elude": ("infiltrate", "extract"),
    "work": ("complete the objective",),
}


def strategies_with(numbers: Numbers) -> tuple[Strategy, ...]:
    """The Strategies, each with the weights that a version's numbers give to its posture."""
    weights = {name: numbers["postures"][posture] for posture, names in _POSTURES.items() for name in names}
    return tuple(replace(strategy, weights=dict(weights[strategy.name])) for strategy in _UNWEIGHTED)


STRATEGIES = strategies_with(NEWEST)
"""The Strategies of `goap`.

Each destination is an attribute of the [`Situation`][fogline.baselines.goap.Situation]. "not" marks a fact that is
false.

| Strategy | preconditions | effects | cost | destination |
|---|---|---|---|---|
| gather | not `contact` | `gathered` | 1 | `leader` |
| scout | not `enemy_known` | `enemy_known` | 2 | `trail` |
| hunt | `enemy_known`, `gathered` | `contact` | 2 | `trail` |
| flank | `enemy_pinned` | `contact` | 1.5 | `flank` |
| ambush | `can_wait` | `contact` | 1 | `lair` |
| assault | `contact` | `enemy_beaten` | 3 | `trail` |
| close ranks | `contact`, `massed` | `enemy_beaten` | 2.5 | `trail` |
| fall back | `contact` | not `contact` | 2 | `refuge` |
| recover | not `contact`, `has_healer`, `gathered` | `healthy` | 2 | `leader` |
| lie low | | `outlasted` | 1 | `lair` |
| advance | not `raiding`, not `target_held` | `near_target` | 2 | `target` |
| breach | `near_target`, not `way_open` | `way_open` | 1 | `target` |
| capture | `near_target`, `way_open`, not `raiding` | `target_won` | 2 | `target` |
| defend | `near_target`, `target_won` | `secure` | 2 | `target` |
| infiltrate | `raiding` | `near_target` | 2 | `way_round` |
| complete the objective | `near_target`, `way_open`, `raiding` | `target_won` | 3 | `target` |
| extract | `target_won`, `raiding` | `extracted` | 3 | `way_round` |
| storm | not `raiding`, `target_held` | `near_target` | 2 | `target` |
| root out | `raiding`, `target_held` | not `target_held` | 2 | `target` |

- **Timeouts.** "fall back" has 8 ticks, "gather" and "flank" have 20, and "recover" has 40. The others have none.
- **Radii.** "ambush" and "lie low" have 1 step, "gather" has 2, and "recover" has 3. The others have the default.
- **Tasks.** "advance", "breach", "capture", "defend", "complete the objective", "extract" and "storm" have one.
- **Weights.** Each has tuned `weights`. Those that lead to a post or run an errand favour `GotoObjective` over
  `Engage`, and switch `Regroup` off. "storm" and "breach" let the party wait in `FormUp`, which "advance" doesn't.
"""


def _fight(s: Situation) -> ArrayLike:
    return 0.4 * ~s.posted


def _take(s: Situation) -> ArrayLike:
    return 0.6 * s.posted


def _hold(s: Situation) -> ArrayLike:
    return s.posted is not np.False_ and 0.5 * (s.posted & s.target_won)


def _raid(s: Situation) -> ArrayLike:
    return s.has_errands and 0.6 * s.runs_errand


def _outlast(s: Situation) -> ArrayLike:
    return s.can_hide and 0.6 * (s.rivals > 1)


def _survive(s: Situation) -> ArrayLike:
    return s.mode == ELIMINATION and 0.8 * (s.outmatched & s.has_support)


def _rest(s: Situation) -> ArrayLike:
    return s.mode == ELIMINATION and 0.55 * ~s.contact.any(axis=0)


def _clear_the_way(s: Situation) -> ArrayLike:
    return s.mode == RAID and 0.5 * (s.defenders > 0)


def _join_the_fight(s: Situation) -> ArrayLike:
    if s.mode != RAID:
        return False
    evenly_matched = (s.health * s.contact).sum(axis=0) >= s.opposed * s.doctrine.courage
    return 0.7 * (s.contact & ~s.carries & evenly_matched)


GOALS: tuple[Goal, ...] = (
    Goal("win the fight", {"enemy_beaten": True}, _fight),
    Goal("take the point", {"target_won": True}, _take),
    Goal("hold the point", {"secure": True}, _hold),
    Goal("pull off the raid", {"extracted": True}, _raid),
    Goal("outlast", {"outlasted": True}, _outlast),
    Goal("survive", {"contact": False}, _survive),
    Goal("rest", {"healthy": True}, _rest),
    Goal("clear the way", {"target_held": False}, _clear_the_way),
    Goal("join the fight", {"enemy_beaten": True}, _join_the_fight),
)
"""The Goals of `goap`.

A Goal has its priority while its condition holds, and else 0. The conditions name attributes of the
[`Situation`][fogline.baselines.goap.Situation].

| Goal | wants | priority | condition |
|---|---|---|---|
| win the fight | `enemy_beaten` | 0.4 | not `posted` |
| take the point | `target_won` | 0.6 | `posted` |
| hold the point | `secure` | 0.5 | `posted` and `target_won` |
| pull off the raid | `extracted` | 0.6 | `runs_errand`, in a raid or in a mod's mode |
| outlast | `outlasted` | 0.6 | `can_hide`, with more than one of the `rivals` left |
| survive | not `contact` | 0.8 | `outmatched` and `has_support`, in `elimination` |
| rest | `healthy` | 0.55 | no squad has `contact`, in `elimination` |
| clear the way | not `target_held` | 0.5 | the target has `defenders`, in a raid |
| join the fight | `enemy_beaten` | 0.7 | `contact` and not `carries`, in a raid, at odds of `Doctrine.courage` |
"""

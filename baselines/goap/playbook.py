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
    """The facts that a squad `wants`. It plans for the reachable goal of the highest `priority` above 0."""

    name: str
    wants: Conditions
    priority: Reading


@dataclass(frozen=True)
class Strategy(Operator):
    """A step of a plan. It runs until its effects hold, by giving the members an objective and Action weights.

    Attributes:
        destination: the cell to go to.
        radius: how many steps from there count as near; by default the radius of the squad's goal.
        task: whether there is something to complete there, by working or by standing.
        weights: multiply the scores of the Actions that they name.
        timeout: after this many ticks the step is given up, and its goal is put aside for as long.
    """

    destination: Reading = _TARGET
    radius: int | None = None
    task: bool = False
    weights: Mapping[str, float] = field(default_factory=dict)
    timeout: int | None = None

    def __post_init__(self) -> None:
        if not self.effects:
            raise InputError(f"the Strategy {self.name!r} has no effects, so no plan could use it")
        if self.timeout is not None:
            whole_number(f"the timeout of {self.name!r}", self.timeout, 1, 30_000)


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


def _fight(s: Situation) -> ArrayLike:
    return 0.4 * np.logical_not(s.posted)


def _take(s: Situation) -> ArrayLike:
    return 0.6 * s.posted


def _hold(s: Situation) -> ArrayLike:
    return s.posted is not False and 0.5 * (s.posted & s.target_won)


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

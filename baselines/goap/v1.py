"""`goap-v1`: squads that mass against a held place and go in together, with the numbers of benchmarks/tuning.py."""

from collections.abc import Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from fogline.baselines.common.tuning import Numbers, retuned, shipped
from fogline.baselines.goap import playbook
from fogline.baselines.goap.doctrine import Doctrine
from fogline.baselines.goap.playbook import Goal, Strategy
from fogline.baselines.goap.policy import GoapPolicy
from fogline.baselines.goap.situation import Situation
from fogline.baselines.utility.action import System
from fogline.baselines.utility.senses import Senses
from fogline.baselines.utility.v1 import ACTIONS
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import ELIMINATION, RAID

NUMBERS = shipped(__file__, "v1")


def _target_held(s: Situation) -> ArrayLike:
    return s.mode != ELIMINATION and s.defenders > 0


def _clear_the_way(s: Situation) -> ArrayLike:
    return s.mode == RAID and 0.5 * (s.defenders > 0)


def _join_the_fight(s: Situation) -> ArrayLike:
    return s.mode == RAID and 0.7 * (s.contact & ~s.carries & _evenly_matched(s))


def _evenly_matched(s: Situation) -> Array:
    return (s.health * s.contact).sum(axis=0) >= s.opposed * s.doctrine.courage


FACTS = {**playbook.FACTS, "target_held": _target_held}
GOALS = (
    *playbook.GOALS,
    Goal("clear the way", {"target_held": False}, _clear_the_way),
    Goal("join the fight", {"enemy_beaten": True}, _join_the_fight),
)

_NEW = (
    Strategy("advance", {"raiding": False, "target_held": False}, {"near_target": True}, 2, task=True),
    Strategy("storm", {"raiding": False, "target_held": True}, {"near_target": True}, 2, task=True),
    Strategy("root out", {"raiding": True, "target_held": True}, {"target_held": False}, 2),
)
# Each Strategy takes its weights from a posture.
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


def policy_with(numbers: Numbers, actions: Sequence[System[Senses]], seed: int) -> GoapPolicy:
    by_name = {strategy.name: strategy for strategy in (*playbook.STRATEGIES, *_NEW)}
    weights = {name: numbers["postures"][posture] for posture, names in _POSTURES.items() for name in names}
    strategies = [replace(strategy, weights=dict(weights[name])) for name, strategy in by_name.items()]
    doctrine = retuned(Doctrine(), numbers["doctrine"])
    policy = GoapPolicy(strategies, GOALS, FACTS, actions=actions, doctrine=doctrine, seed=seed)
    policy.name, policy.emphasis = "goap-v1", {mode: dict(each) for mode, each in numbers["emphasis"].items()}
    policy._custom = False
    return policy


def make(seed: int = 0) -> GoapPolicy:
    """`goap-v1`"""
    return policy_with(NUMBERS, ACTIONS, seed)

"""Whether a network that knows kits by heart can read those of a game.

Over `slots`, `entities` and `grid`, it knows a unit by its role and a skill by its place in the kit. Nothing tells it
that the skills have moved, or that all health and damage have another scale, so it would play badly without a sign.
"""

from statistics import median

from fogline.envs.policies.trained_on import TrainedOn
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.schema import CHANGED
from fogline.envs.scenario.skills import Kit, Skill
from fogline.envs.support.errors import InputError
from fogline.envs.tables.rules import Rules, per_rules

BY_HEART = ("slots", "entities", "grid")
_OTHER_SCALE = 2  # Health and damage that are both this much larger, or smaller, are on another scale.

KitWithSkills = tuple[Kit, list[Skill]]


@per_rules
def check_kits(rules: Rules, team: int, task: TrainedOn) -> None:
    """Refuse a team's kits unless each is one that was learnt. Its numbers may be retuned."""
    if any(each.kit_pool != "fixed" for each in task.scenarios):
        return
    if not task.scenarios and rules.scenario.name.removesuffix(CHANGED) in task.title.split(","):
        return  # Its file has only the name of this scenario.
    games = task.scenarios or (load_scenario("skirmish-v0"),)
    learnt = [kit for game in games for each in game.teams for kit in _dealt(game, each.kits).values()]
    pairs = []
    for name, kit in _dealt(rules.book, rules.book.teams[team].kits).items():
        if not (alike := [known for known in learnt if _reads_as(kit, known)]):
            raise _refusal(task, f"the skills of {name!r} in {rules.scenario.name} are others, or in another order")
        pairs.append((kit, min(alike, key=lambda known: abs(known[0].health - kit[0].health))))
    health, damage = (median(amount(ours) / amount(known) for ours, known in pairs) for amount in (_health, _damage))
    if min(health, damage) >= _OTHER_SCALE or max(health, damage) <= 1 / _OTHER_SCALE:
        raise _refusal(
            task, f"{rules.scenario.name} has {health:.3g} times their health, and {damage:.3g} their damage"
        )


def _dealt(game: Scenario, deck: tuple[str, ...]) -> dict[str, KitWithSkills]:
    return {name: (game.kits[name], [game.skills[skill] for skill in game.kits[name].skills]) for name in deck}


def _reads_as(ours: KitWithSkills, known: KitWithSkills) -> bool:
    """Whether each skill does what the known one in its place does, and is no more like one in another place."""
    (kit, skills), (known_kit, known_skills) = ours, known
    if kit.role != known_kit.role or len(skills) != len(known_skills):
        return False
    return all(
        _purpose(skill) == _purpose(own) and _unlike(skill, own) == min(_unlike(skill, each) for each in known_skills)
        for skill, own in zip(skills, known_skills, strict=True)
    )


def _purpose(skill: Skill) -> tuple[object, ...]:
    return skill.target, skill.damage > 0, skill.heal > 0, skill.block > 0


def _unlike(first: Skill, second: Skill) -> int:
    return sum(getattr(first, field) != getattr(second, field) for field in Skill.model_fields)


def _health(kit: KitWithSkills) -> int:
    return kit[0].health


def _damage(kit: KitWithSkills) -> int:
    return max(1, *(skill.damage for skill in kit[1]))


def _refusal(task: TrainedOn, cause: str) -> InputError:
    return InputError(
        f"this network knows only the kits of {task.title}, by their roles and the places of their skills, "
        f"but {cause}. Train it on these kits with --init, or play one that reads any kit, such as champion-v2"
    )

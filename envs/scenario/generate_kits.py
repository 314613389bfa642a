"""Drawing one kit from a seed: an attack, and further skills whose effects combine freely.

A table of the form `{value: weight}` says how often each value is drawn.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fogline.envs.scenario.dice import Dice
from fogline.envs.scenario.generate_statuses import KINDS
from fogline.envs.scenario.kit_names import skill_name
from fogline.envs.scenario.skills import Skill, Status

_REACHES = {1: 32, 2: 15, 3: 15, 4: 15, 5: 12, 6: 7, 7: 4}
_ATTACK_EFFECTS = {"critical": 8, "leech": 5, "pierce": 3, "area": 4, "slow": 2, "dash": 1, "push": 1}
_HARMFUL_EFFECTS = {
    "status": 48,
    "push": 14,
    "dash": 10,
    "stun": 10,
    "slow": 9,
    "interrupt": 9,
    "pierce": 6,
    "leech": 6,
    "critical": 5,
}
_HELPFUL_EFFECTS = {"status": 52, "heal": 30, "block": 18, "dash": 7}
_NEED_DAMAGE = ("pierce", "leech", "critical")


class Design(NamedTuple):
    """A kit in all but its health, which is what makes it worth as much as the others."""

    mana: int
    mana_regen: int
    potions: int
    skills: dict[str, Skill]


def generate_design(seed: str, size: int, sight: int, statuses: Mapping[str, Status]) -> Design:
    """A kit with `size` skills, which reach no farther than `sight` and give only these `statuses`."""
    draft = _Draft(Dice(seed), size, sight, statuses)
    skills = {skill_name(attack := draft.attack()): attack}
    while len(skills) < size:
        skill = draft.special()
        skills.setdefault(skill_name(skill), skill)  # Skills of the same name are too much alike.
    potions = draft.dice.pick({0: 25, 1: 55, 2: 16, 3: 4})
    return Design(draft.mana, draft.mana_regen, potions, dict(draft.dice.shuffled(skills.items())))


class _Draft:
    """What the skills of one kit have in common."""

    def __init__(self, dice: Dice, size: int, sight: int, statuses: Mapping[str, Status]) -> None:
        self.dice, self.size, self.sight, self.statuses = dice, size, sight, statuses
        self.reach = min(dice.pick(_REACHES), sight)
        # The damage of an ordinary hit. It is less with more reach and skills, so that few kits are beyond evening out.
        self.power = max(9, dice.between(300, 600) // (14 + 3 * self.reach + 3 * size))
        self.mana = 0 if dice.chance(10) else 5 * dice.between(6, 24)
        self.mana_regen = dice.pick({0: 1, 1: 9, 2: 7, 3: 3}) + self.mana // 100 if self.mana else 0

    def attack(self) -> Skill:
        """What the kit can always do: it is quick, and free or paid for by regeneration."""
        dice = self.dice
        windup, cooldown = dice.pick({0: 68, 1: 28, 2: 4}), dice.pick({0: 10, 1: 12, 2: 32, 3: 30, 4: 16})
        period = max(cooldown, windup) + 1
        values: dict[str, Any] = {"target": "enemy", "range": self.reach, "windup": windup, "cooldown": cooldown}
        values["damage"] = max(2, self.power * (2 * period + 1) // 9)
        if dice.chance(10):
            values["cost"] = dice.between(0, self.mana_regen * period)
        if dice.chance(35):
            effect = dice.pick(_ATTACK_EFFECTS)
            values[effect] = 1 if effect in ("area", "slow", "dash", "push") else self._amount(effect, values)
            values["range"] = min(self.sight, max(self.reach, 2)) if effect == "dash" else self.reach
        return Skill(**values)

    def special(self) -> Skill:
        """Any other skill. An ultimate is stronger, and seldom ready."""
        dice = self.dice
        target = dice.pick({"enemy": 58, "self": 25, "ally": 17})
        values: dict[str, Any] = {"target": target, "range": self._range(target)}
        values["windup"] = dice.pick({0: 52, 1: 24, 2: 16, 3: 7, 4: 1})
        if dice.chance(42 if target == "self" else 22):
            values["area"] = dice.pick({1: 10, 2: 8, 3: 2} if target == "enemy" else {1: 5, 2: 9, 3: 5, 4: 1})
        if target == "enemy" or (target == "self" and "area" in values and dice.chance(65)):
            self._add_harm(values)
        else:
            self._add_help(values)
        ultimate = dice.chance(8)
        for key in ("damage", "heal"):
            if ultimate and key in values:
                values[key] = values[key] * dice.between(150, 200) // 100
        lasts = self.statuses[values["status"]].ticks if "status" in values else 0
        rest = 2 * max(values.get("stun", 0), values.get("block", 0)) + values["windup"]
        pause = dice.between(max(5, self.size), 7 + 2 * self.size)  # The more skills, the less often each is cast.
        values["cooldown"] = dice.between(20, 45) if ultimate else max(lasts, rest) + pause
        if dice.chance(88):
            values["cost"] = self.mana * (dice.between(35, 70) if ultimate else dice.between(10, 35)) // 100
        return Skill(**values)

    def _range(self, target: str) -> int:
        if target == "self":
            return 0
        near_its_own = target == "enemy" and self.dice.chance(70)
        reach = self.reach + self.dice.pick({-1: 2, 0: 5, 1: 3}) if near_its_own else self.dice.between(2, 6)
        return max(1, min(reach, self.sight, max(_REACHES)))

    def _add_harm(self, values: dict[str, Any]) -> None:
        dice = self.dice
        effects = self._add_effects(values, _HARMFUL_EFFECTS, dice.pick({0: 12, 1: 54, 2: 28, 3: 6}), harmful=True)
        only_damage = all(effect in _NEED_DAMAGE for effect in effects)
        needs_damage = any(effect in _NEED_DAMAGE for effect in effects) or (effects == ["dash"] and "area" in values)
        if only_damage or needs_damage or dice.chance(68):
            percent = dice.between(120, 190) if only_damage else dice.between(35, 130)
            values["damage"] = max(1, self.power * (percent + 40 * values["windup"]) // 100)
        else:
            values["windup"] = min(values["windup"], 1)
            # With no damage to make up for it, a push or a dash must suit the kit's reach.
            for effect, closes_in in (("push", -1), ("dash", 1)):
                if effect in values:
                    values[effect] = abs(values[effect]) * (closes_in if self.reach <= 2 else -closes_in)
        if values["target"] == "self":
            values["affects"] = "enemies"
        elif values.get("dash", 0) > 0:
            values["range"] = min(max(values["range"], values["dash"] + 1), self.sight)
        if values.get("push", 0) < 0 and "area" not in values:
            values["range"] = min(max(values["range"], 1 - values["push"]), self.sight)
        if "interrupt" in values:
            values["windup"] = 0  # or it would come too late

    def _add_help(self, values: dict[str, Any]) -> None:
        self._add_effects(values, _HELPFUL_EFFECTS, self.dice.pick({1: 68, 2: 28, 3: 4}), harmful=False)
        if "heal" not in values:
            values["windup"] = 0 if "block" in values or "dash" in values else values["windup"] // 2
        elif self.dice.chance(12):
            values["critical"] = self._amount("critical", values)
        if not values.keys() & {"heal", "block", "status"}:
            values.pop("area", None)  # A dash moves only the caster.

    def _add_effects(self, values: dict[str, Any], weights: dict[str, int], count: int, harmful: bool) -> list[str]:
        statuses = {name: 1 for name in self.statuses if KINDS[name].harmful == harmful}
        possible = {effect: weight for effect, weight in weights.items() if effect != "status" or statuses}
        effects = self.dice.several(possible, count)
        for effect in effects:
            values[effect] = self.dice.pick(statuses) if effect == "status" else self._amount(effect, values)
        return effects

    def _amount(self, effect: str, values: dict[str, Any]) -> Any:
        dice = self.dice
        match effect:
            case "heal":
                return dice.between(10, 26) + 4 * values["windup"]
            case "block" | "slow":
                return dice.between(2, 4 if effect == "block" else 7)
            case "stun":
                return dice.pick({1: 4, 2: 5, 3: 2})
            case "push":  # Those who fight up close mostly pull, and the others mostly push.
                return dice.between(1, 4) * (-1 if dice.chance(60 if self.reach <= 2 else 20) else 1)
            case "dash":
                away = values["target"] != "ally" and dice.chance(15 if self.reach <= 2 else 65)
                return dice.between(2, 4) * (-1 if away else 1)
            case "leech":
                return 5 * dice.between(4, 20)
            case "critical":
                return {"chance": 5 * dice.between(2, 10), "percent": 25 * dice.between(6, 12)}
        return True  # a flag: interrupt or pierce

"""Names that say what a generated kit or skill does, such as "venom archer" and "stunning blast"."""

from collections.abc import Collection

from fogline.envs.scenario.skills import Skill

_STATUS_WORDS = {
    "poisoned": "venom",
    "enraged": "fury",
    "rooted": "snaring",
    "veiled": "shadow",
    "silenced": "hushing",
    "armoured": "iron",
    "blinded": "blinding",
    "regenerating": "renewing",
    "exposed": "sundering",
    "weakened": "sapping",
    "burning": "fire",
    "focused": "keen",
}


def skill_name(skill: Skill) -> str:
    return f"{_adjective(skill)} {_noun(skill)}".strip()


def kit_name(health: int, skills: Collection[Skill]) -> str:
    """After the skill that it can cast least often, and the way that it fights."""
    attack, *_ = by_cooldown = sorted(skills, key=lambda skill: skill.cooldown)
    if sum(not skill.hostile and skill.target == "ally" for skill in skills) >= 2:
        noun = "priest"
    elif attack.range <= 2:
        noun = "knight" if health >= 130 else "rogue"
    else:
        noun = "mage" if any(skill.area for skill in skills) else "archer"
    return f"{_adjective(by_cooldown[-1])} {noun}".strip()


def _adjective(skill: Skill) -> str:
    """For its most telling effect."""
    words = {
        _STATUS_WORDS.get(skill.status or "", ""): skill.status,
        "stunning": skill.stun,
        "healing": skill.heal,
        "warding": skill.block,
        "gale": skill.push > 0,
        "hooking": skill.push < 0,
        "charging": skill.dash > 0,
        "fleeting": skill.dash < 0,
        "frost": skill.slow,
        "jolting": skill.interrupt,
        "vampire": skill.leech,
        "lucky": skill.critical,
        "piercing": skill.pierce,
        "heavy": skill.cooldown > 5,
    }
    return next((word for word, fits in words.items() if fits), "")


def _noun(skill: Skill) -> str:
    """For whom it reaches."""
    if not skill.hostile:
        return "aura" if skill.area else "stance" if skill.target == "self" else "blessing"
    if skill.area:
        return "nova" if skill.target == "self" else "blast"
    if not skill.damage:
        return "hex"
    return "strike" if skill.range <= 2 else "shot"

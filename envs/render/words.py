"""What skills, statuses and tiles do, in a few words each."""

from collections.abc import Mapping

from fogline.envs.scenario.skills import Skill, Status, Tile


def effects_of(skill: Skill) -> str:
    """Such as "4 damage, stuns for 2"."""
    side = "enemies" if skill.hostile else "allies"
    phrases = {
        f"{skill.damage} damage": skill.damage,
        f"heals {skill.heal}": skill.heal,
        f"blocks for {skill.block}": skill.block,
        f"stuns for {skill.stun}": skill.stun,
        f"slows for {skill.slow}": skill.slow,
        "interrupts": skill.interrupt,
        "pierces blocks": skill.pierce,
        f"gives {skill.status}": skill.status,
        f"{'pushes' if skill.push > 0 else 'pulls'} {abs(skill.push)}": skill.push,
        f"dashes {'back ' * (skill.dash < 0)}{abs(skill.dash)}": skill.dash,
        f"leeches {skill.leech}%": skill.leech,
        _critical(skill): skill.critical,
        "on oneself or an ally": skill.target == "ally" and not skill.area,
        "aimed at oneself or an ally": skill.target == "ally" and skill.area,
    }
    area = f"{side} within {skill.area}{' of oneself' * (skill.target == 'self')}: "
    return area * bool(skill.area) + _those_that_apply(phrases)


def terms_of(skill: Skill) -> str:
    """Such as "range 2, wind-up 2, cooldown 8, mana 18"."""
    reach = 0 if skill.target == "self" else skill.range
    numbers = {"range": reach, "wind-up": skill.windup, "cooldown": skill.cooldown, "mana": skill.cost}
    return ", ".join(f"{name} {number}" for name, number in numbers.items() if number)


def status_effects(status: Status) -> str:
    """Such as "loses 4 health a tick, for 6"."""
    phrases = {
        f"{'gains' if status.health > 0 else 'loses'} {abs(status.health)} health a tick": status.health,
        f"deals {status.damage_percent}%": status.damage_percent != 100,
        f"takes {status.taken_percent}%": status.taken_percent != 100,
        "seen only from near, until it casts": status.hidden,
        "can't step": status.rooted,
        "can't cast": status.silenced,
        f"sees {status.sight} far": status.sight,
    }
    return f"{_those_that_apply(phrases)}, for {status.ticks}"


def tile_effects(tile: Tile) -> str:
    """Such as "pickup: heals 40, returns after 30"."""
    phrases = {
        f"heals {tile.heal}": tile.heal,
        f"{tile.mana} mana": tile.mana,
        f"gives {tile.status}": tile.status,
        f"returns after {tile.returns}": tile.returns,
    }
    return f"{'pickup' if tile.returns else 'terrain'}: {_those_that_apply(phrases)}"


def _critical(skill: Skill) -> str:
    return f"{skill.critical.chance}% for ×{skill.critical.percent / 100:g}" if skill.critical else ""  # noqa: RUF001


def _those_that_apply(phrases: Mapping[str, object]) -> str:
    return ", ".join(phrase for phrase, applies in phrases.items() if applies)

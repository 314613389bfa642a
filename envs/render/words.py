"""What skills, statuses, tiles, radios and mods do, in a few words each."""

from collections.abc import Mapping, Sequence

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.by_team import Radio
from fogline.envs.scenario.mods import ModSpec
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
    """Such as "loses 4 health a tick, for 6 ticks"."""
    phrases = {
        f"{'gains' if status.health > 0 else 'loses'} {abs(status.health)} health a tick": status.health,
        f"deals {status.damage_percent}%": status.damage_percent != 100,
        f"takes {status.taken_percent}%": status.taken_percent != 100,
        "seen only from near, until it casts": status.hidden,
        "can't step": status.rooted,
        "can't cast": status.silenced,
        f"sees {status.sight} far": status.sight,
    }
    return f"{_those_that_apply(phrases)}, for {status.ticks} tick{'s' * (status.ticks > 1)}"


def tile_effects(tile: Tile) -> str:
    """Such as "pickup: heals 40, returns after 30"."""
    phrases = {
        f"heals {tile.heal}": tile.heal,
        f"{tile.mana} mana": tile.mana,
        f"gives {tile.status}": tile.status,
        f"returns after {tile.returns}": tile.returns,
    }
    return f"{'pickup' if tile.returns else 'terrain'}: {_those_that_apply(phrases)}"


def radio_terms(radio: Radio | None) -> str:
    """Such as "8 symbols, range 5, loss 10%"."""
    if radio is None:
        return "none"
    phrases = {
        f"{radio.symbols} symbol{'s' * (radio.symbols > 1)}": True,
        f"range {radio.range}": radio.range is not None,
        f"delay {radio.delay}": radio.delay,
        f"loss {100 * radio.loss:g}%": radio.loss,
    }
    return _those_that_apply(phrases)


def mod_terms(mod: ModSpec) -> str:
    """What is known of it. Of one that a file only names, that is nothing."""
    settings = ", ".join(f"{name} = {value!r}" for name, value in mod.settings.items())
    phrases = {
        settings: settings,
        f"goals: {', '.join(dict.fromkeys(mod.goal_names))}": mod.goal_names,
        f"events: {', '.join(mod.event_fields)}": mod.event_fields,
        f"its code is not loaded, and may set the mode: give --mod MODULE:{mod.name}": not mod.has_code,
    }
    return "; ".join(phrase for phrase, applies in phrases.items() if applies)


def for_teams(scenario: Scenario, words: Sequence[str]) -> str:
    """Words for each team: once if they are the same, and else as in "fog for red; private for blue"."""
    if len(set(words)) == 1:
        return words[0]
    return "; ".join(f"{each} for {team.name}" for team, each in zip(scenario.teams, words, strict=True))


def captions(scenario: Scenario) -> list[str]:
    """What sets a game's sight, radio and mods apart from the usual."""
    sights = [{"fog": "fog", "full": "no fog", "private": "private sight"}[vision] for vision in scenario.visions]
    radios = ["radio" if radio else "no radio" for radio in scenario.radios]
    words = [for_teams(scenario, sights), for_teams(scenario, radios)]
    mods = [f"mod {mod.name}" for mod in scenario.mods if mod.name != scenario.name]
    return [each for each in words if each not in ("fog", "no radio")] + mods


def _critical(skill: Skill) -> str:
    return f"{skill.critical.chance}% for ×{skill.critical.percent / 100:g}" if skill.critical else ""  # noqa: RUF001


def _those_that_apply(phrases: Mapping[str, object]) -> str:
    return ", ".join(phrase for phrase, applies in phrases.items() if applies)

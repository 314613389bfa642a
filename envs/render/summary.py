"""A scenario on one page of text: its shape, its map, and what its kits can do."""

import os
from collections.abc import Iterator

from fogline.envs.render.overview import map_text
from fogline.envs.render.words import effects_of, for_teams, mod_terms, radio_terms, status_effects, terms_of
from fogline.envs.scenario import Scenario, load_scenario
from fogline.envs.scenario.kit_pools import POOL_SIZE
from fogline.envs.tables.rules import Rules, rules_of

_SAMPLE = 3  # So many generated kits are listed, after the scenario's own.


def summary(scenario: str | os.PathLike[str] | Scenario, color: bool = False) -> str:
    """What `fogline check` prints. With `color`, the map has a terminal's escape codes."""
    scenario = load_scenario(scenario)
    rules = rules_of(scenario)
    left_out = 0 if rules.scenario.kit_pool == "fixed" else POOL_SIZE - _SAMPLE
    parts = [
        list(_shape(rules)),
        _columns({mod.name: mod_terms(mod) for mod in scenario.mods}, "mods"),
        [map_text(rules.scenario, color=color).rstrip()],
        *(list(_kit(rules.book, name)) for name in rules.kit_names[: len(rules.kit_names) - left_out]),
        [f"and {left_out} more generated kits"] if left_out else [],
        _columns({name: status_effects(status) for name, status in rules.book.statuses.items()}, "statuses"),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _shape(rules: Rules) -> Iterator[str]:
    scenario = rules.scenario
    sizes = (f"{team.min_size} to {team.size}" if team.min_size else team.size for team in scenario.teams)
    respawn = f"respawn after {scenario.respawn}" if scenario.respawn else "no respawn"
    generated = f", with the {scenario.kit_pool!r} pool" * (scenario.kit_pool != "fixed")
    pool = f"; below is the first of the {scenario.maps!r} pool" * (scenario.maps != "fixed")
    vision = for_teams(scenario, scenario.visions)
    facts = {
        "game": f"{scenario.mode_name}, {scenario.clock} ticks, {respawn}, vision {vision}",
        "teams": ", ".join(f"{team.name} {size}" for team, size in zip(scenario.teams, sizes, strict=True)),
        "kits": f"{len(rules.kit_names)}{generated}",
        "actions": f"{rules.num_actions}, for {rules.skill_slots} skill slots and {rules.target_slots} target slots",
        "map": f"{rules.game.width}x{rules.game.height}{pool}",
    }
    if rules.has_radio:
        facts["radio"] = for_teams(scenario, list(map(radio_terms, scenario.radios)))
    yield from _columns(facts, f"{scenario.name}: {scenario.description}" if scenario.description else scenario.name)


def _kit(book: Scenario, name: str) -> Iterator[str]:
    kit = book.kits[name]
    skills = {each: book.skills[each] for each in kit.skills}
    words = {each: "; ".join(filter(None, (effects_of(skill), terms_of(skill)))) for each, skill in skills.items()}
    numbers = f"health {kit.health}, mana {kit.mana} (+{kit.mana_regen} a tick), potions {kit.potions}"
    yield from _columns(words, f"{name}: {numbers}")


def _columns(rows: dict[str, str], heading: str) -> list[str]:
    width = max(map(len, rows), default=0)
    return [heading, *(f"  {name:<{width}}  {words}".rstrip() for name, words in rows.items())] if rows else []

"""The same game, written another way."""


def reordered(scenario):
    """Each kit lists its skills backwards."""
    return scenario.override(kits={name: {"skills": kit.skills[::-1]} for name, kit in scenario.kits.items()})


def scaled(scenario, factor):
    """All health, damage and healing are multiplied."""
    return scenario.override(
        kits={name: {"health": factor * kit.health} for name, kit in scenario.kits.items()},
        skills={
            name: {"damage": factor * skill.damage, "heal": factor * skill.heal}
            for name, skill in scenario.skills.items()
        },
        combat={"potion": factor * scenario.combat.potion},
        **{"zone": {"damage": factor * scenario.zone.damage}} if scenario.zone else {},
    )

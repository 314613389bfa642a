"""Values that are within their bounds, but do nothing in the game that they belong to.

A value is refused only where it is written. One that a scenario inherits, or that a stored file holds, is left alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from fogline.envs.scenario.model import fold
from fogline.envs.scenario.problems import Place, Problem, ScenarioError, suggestion
from fogline.envs.scenario.skills import Status

Values = Mapping[str, Any]  # a scenario's `model_dump()`

_CONTROL, _RAID, _DEATHMATCH = "'control'", "'raid'", "'elimination' with a `respawn`"
_MODES_THAT_READ = {
    ("objective", "capture"): [_CONTROL],
    ("objective", "score"): [_CONTROL, _DEATHMATCH],
    ("objective", "work"): [_RAID],
    ("objective", "extract"): [_RAID],
    ("noise", "work"): [_RAID],
    ("rewards", "objective"): [_CONTROL, _RAID, _DEATHMATCH],
}
_ON_THE_TARGET = ("damage", "heal", "block", "stun", "slow", "interrupt", "push", "status")


class Finding(NamedTuple):
    places: list[Place]  # the values that may be to blame, the likeliest first
    cause: str


def refuse_written(findings: Iterable[Finding], values: Values, inherited: Values) -> None:
    """Refuse each finding about a value that differs from the inherited one."""
    problems = []
    for places, cause in findings:
        if written := [place for place in places if _value_at(values, place) != _value_at(inherited, place)]:
            problems.append(Problem(written[0], cause))
    if problems:
        raise ScenarioError(*problems)


def ineffective_values(values: Values) -> Iterator[Finding]:
    """Skills, numbers and a zone that no game of this scenario can use."""
    yield from unaffordable_skills(values)
    known = dict.fromkeys(name for kit in values["kits"].values() for name in kit["skills"])
    for name, skill in values["skills"].items():
        if name not in known:
            advice = f"add it to a kit's `skills`, or change one of: {', '.join(sorted(known))}"
            yield Finding([("skills", name)], f"no kit has the skill {name!r}{suggestion(name, known)}; {advice}")
        elif skill["target"] == "self" and skill["range"] > 1:
            cause = "does nothing for a skill whose target is 'self'; one for 'ally' reaches oneself and others"
            yield Finding([("skills", name, "range")], cause)
        else:
            yield from _useless_effects(values, name)
    yield from _unused_statuses_and_tiles(values)
    yield from _useless_statuses_and_tiles(values)
    mode = _DEATHMATCH if values["mode"] == "elimination" and values["respawn"] else repr(values["mode"])
    for place, modes in _MODES_THAT_READ.items():
        if mode not in modes and _value_at(values, place) and not values["mods"]:  # A mod may read any of them.
            wanted = " or ".join(modes)
            yield Finding([place], f"does nothing in the mode {values['mode']!r}; it is only for {wanted}")
    if (zone := values["zone"]) and zone["start"] >= values["clock"]:
        cause = f"must be before the clock runs out, at {values['clock']}, or the zone never closes"
        yield Finding([("zone", "start")], cause)


def _useless_effects(values: Values, name: str) -> Iterator[Finding]:
    """Effects that do the caster no good. A skill with none at all is accepted: it may be a feint, or fill a slot."""
    skill, place = values["skills"][name], ("skills", name)
    effects = [effect for effect in _ON_THE_TARGET if skill[effect]]
    if not effects and skill["area"]:
        yield Finding([(*place, "area")], f"does nothing without one of {', '.join(_ON_THE_TARGET)}")
    elif effects == ["status"] and not skill["dash"] and (skill["affects"] or not skill["area"]):
        side = skill["affects"] or ("enemies" if skill["target"] == "enemy" else "allies")
        if Status(**values["statuses"][skill["status"]]).is_for(values["sight"]["radius"]) not in (side, None):
            wrong = "helps the enemy that gets it" if side == "enemies" else "harms the caster or ally that gets it"
            cause = f"all that {name!r} does is to give {skill['status']!r}, which only {wrong}"
            yield Finding([(*place, key) for key in ("status", "affects", "target")], cause)


def _useless_statuses_and_tiles(values: Values) -> Iterator[Finding]:
    sight, skills = values["sight"], values["skills"]
    for name, status in values["statuses"].items():
        if status["hidden"] and sight["near"] == sight["radius"]:
            cause = f"{name!r} hides a unit only beyond sight.near, which here is all of sight.radius"
            yield Finding([("statuses", name, "hidden"), ("sight", "near"), ("sight", "radius")], cause)
        if status["sight"] == sight["radius"]:
            yield Finding([("statuses", name, "sight")], f"does nothing: sight.radius is {sight['radius']} too")
        if status["damage_percent"] != 100 and not any(skills[each]["damage"] for each in _skills_under(values, name)):
            cause = "does nothing: no kit that can get this status has a skill with `damage`"
            yield Finding([("statuses", name, "damage_percent")], cause)
    if values["kit_pool"] == "fixed" and not any(skill["cost"] for skill in skills.values()):
        for sign in (sign for sign, tile in values["tiles"].items() if tile["mana"]):
            yield Finding([("tiles", sign, "mana")], "does nothing: no skill has a `cost`")


def _skills_under(values: Values, status: str) -> Iterator[str]:
    """The skills of the kits that can get a status: all, unless only casts on oneself give it."""
    givers = {name: skill for name, skill in values["skills"].items() if skill["status"] == status}
    private = bool(givers) and all(skill["target"] == "self" and not skill["area"] for skill in givers.values())
    private &= all(tile["status"] != status for tile in values["tiles"].values())
    for kit in values["kits"].values():
        if not private or givers.keys() & kit["skills"]:
            yield from kit["skills"]


def _unused_statuses_and_tiles(values: Values) -> Iterator[Finding]:
    given = {giver["status"] for table in ("skills", "tiles") for giver in values[table].values()}
    for name in values["statuses"]:
        if name not in given and not values.get("mods"):  # A mod may give any.
            yield Finding([("statuses", name)], f"no skill or tile gives the status {name!r}: name it as a `status`")
    for sign in values["tiles"]:
        if sign not in fold(values["map"]):
            yield Finding([("tiles", sign)], f"the sign {sign!r} is nowhere on the map")


def unaffordable_skills(values: Values) -> Iterator[Finding]:
    """Skills that cost more than all the mana of a kit that has them."""
    for key, kit in values["kits"].items():
        for name in dict.fromkeys(kit["skills"]):
            if (cost := values["skills"][name]["cost"]) > kit["mana"]:
                cause = f"the kit {key!r} can never cast {name!r}, whose cost, {cost}, is above its mana, {kit['mana']}"
                yield Finding([("skills", name, "cost"), ("kits", key, "mana"), ("kits", key, "skills")], cause)


def undealt_kits(values: Values) -> Iterator[Finding]:
    """Kits that are in no team's deck."""
    dealt = dict.fromkeys(name for team in values["teams"] for name in team["kits"])
    for name in values["kits"]:
        if name not in dealt:
            advice = f"add it to a team's `kits`, or change one of: {', '.join(dealt)}"
            yield Finding([("kits", name)], f"no team is dealt the kit {name!r}{suggestion(name, dealt)}; {advice}")


def _value_at(values: Any, place: Place) -> Any:
    for key in place:
        values = values.get(key) if values else None
    return values

"""Whom an area would take in, as far as a knower can tell."""

from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import clear_line, way_to
from fogline.envs.knowledge.records import Roster, Situation
from fogline.envs.tables.records import Packed


@inline
def covers(rules: Packed, now: Situation, caster: Roster, unit: Roster) -> bool:
    """Whether `unit` stands in the area of a caster whose aim is known."""
    way = way_to(rules, unit.x - caster.aim_x, unit.y - caster.aim_y)
    lines = rules.sight[at(now.board), at(caster.aim_y * rules.game[0].side + caster.aim_x)]
    radius = rules.skills[at(caster.kit), at(caster.skill)].area
    return (way.distance <= radius) & clear_line(lines, way.offset, now.closed)

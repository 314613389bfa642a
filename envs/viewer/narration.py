"""A view's event log, in words. It is told from that view's scenes alone, so it knows no more than they do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from fogline.envs.render.backdrop import Backdrop, Cell
from fogline.envs.render.blows import Blow
from fogline.envs.render.bulletins import Notice
from fogline.envs.render.scene import Figure, Scene, has_extra_score, health_changes

Line = tuple[str | int, ...]  # A number stands for that unit's name.

_DIRECTIONS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_MOVES = {"push": "is pushed", "pull": "is pulled", "dash": "dashes", "unseen": "is thrown"}
_FEW_POINTS = 20  # If no more than so many win a modded game, each is worth a line.


def narrate(
    backdrop: Backdrop, scenes: Sequence[Scene], start: int = 0, edited: Sequence[tuple[int, int]] = ()
) -> list[dict[str, Any]]:
    """Entries of `tick` (the scene's number), `parts` and `major`, from the tick `start` on."""
    opening = (
        [] if start else [("The game begins",), *(_notice(each) for scene in scenes[:1] for each in scene.notices)]
    )
    log: list[dict[str, Any]] = [{"tick": 0, "parts": parts, "major": False} for parts in opening]
    for tick in range(max(1, start), len(scenes)):
        before, scene = scenes[tick - 1 : tick + 1]
        touched = {unit for at, unit in edited if at == tick - 1}
        in_sight = _present(before) | _present(scene)
        routine = {notice.name for notice in before.notices}
        groups = [
            (True, [(unit, " is changed by hand") for unit in sorted(touched & in_sight)]),
            (False, _radio(backdrop, before, scene)),
            (False, _senses(before, scene)),
            (False, _fighting(backdrop, before, scene)),
            (False, _shoves(scene, touched)),
            (False, _pickups(backdrop, before, scene)),
            (False, _statuses(backdrop, before, scene)),
            (False, _zone(backdrop, before, scene, touched)),
            (False, _health(before, scene)),
            (False, _doors(backdrop, before, scene)),
            *((notice.name not in routine, [_notice(notice)]) for notice in scene.notices),
            (True, _turning_points(backdrop, before, scene)),
        ]
        log += ({"tick": tick, "parts": parts, "major": major} for major, lines in groups for parts in lines)
    return log


def ending(backdrop: Backdrop, scene: Scene) -> str:
    """Why the game is over, if it is."""
    if not scene.outcome:
        return ""
    if not backdrop.respawns and sum(map(bool, scene.alive)) <= 1:
        return "the last team standing" if any(scene.alive) else "nobody is left standing"
    if 0 < backdrop.score_limit <= max(scene.scores):
        return "the load was carried home" if backdrop.raid else f"the score reached {backdrop.score_limit}"
    if backdrop.modded:  # A mod can name the winner, also at the last tick.
        if scene.tick < backdrop.time_limit:
            return "a mod ended the game"
        return "the clock ran out" + " with the scores level" * (backdrop.scored and len(set(scene.scores)) == 1)
    if scene.winner < 0:
        return "the clock ran out with no side ahead"
    level = (
        len({score for score, alive in zip(scene.scores, scene.alive, strict=True) if alive or backdrop.respawns}) < 2
    )
    measure = "health" if level else "score" if backdrop.scored else "progress in the raid"
    return f"the clock ran out, and {measure} decided"


def _present(scene: Scene) -> set[int]:
    """The living units in sight."""
    return {figure.unit for figure in scene.figures if figure.alive and not figure.age}


def _senses(before: Scene, scene: Scene) -> Iterator[Line]:
    then, now = _present(before), _present(scene)
    for unit in sorted(now - then - set(before.dead)):
        yield unit, " is spotted"
    for unit in sorted(then - now - set(scene.dead)):
        yield unit, " is out of sight"
    for unit, direction in sorted(scene.noises.items() - before.noises.items()):
        yield unit, f" hears something to the {_DIRECTIONS[direction]}"


def _radio(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    """What goes on from the last tick is not told again. Nor is who heard a symbol, if all allies did at once."""
    said = scene.said.items() - before.said.items()
    for unit, symbol in sorted(said):
        yield unit, f" says {symbol}"
    listeners = defaultdict[tuple[int, int], list[int]](list)
    for listener, speaker, symbol in sorted(set(scene.heard) - set(before.heard)):
        listeners[speaker, symbol].append(listener)
    for (speaker, symbol), units in sorted(listeners.items()):
        team = {unit for unit, each in enumerate(backdrop.units) if each.team == backdrop.units[speaker].team}
        allies = team - {speaker, *before.dead, *before.absent}
        if (speaker, symbol) not in said or set(units) != allies:
            names = [part for unit in units for part in (", ", unit)][1:]
            yield *names, f" hear{'s' * (len(units) == 1)} {symbol} from ", speaker


def _notice(notice: Notice) -> Line:
    fields = ", ".join(f"{name} {value}" for name, value in notice.fields)
    audience = f" (told to {', '.join(notice.audience)})" if notice.audience else ""
    return (f"{notice.name}{': ' * bool(fields)}{fields}{audience}",)


def _fighting(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    earlier, landed = {figure.unit: figure for figure in before.figures}, {blow.caster for blow in scene.blows or ()}
    for figure in scene.figures:
        was = earlier.get(figure.unit)
        if figure.skill >= 0 and not figure.windup and figure.unit not in landed:
            skill = backdrop.kits[figure.kit].skills[figure.skill]
            aim = _aim(figure.unit, figure.target, figure.aim)
            missed = scene.blows is not None and figure.cooldowns is not None  # Only its own side knows for sure.
            yield figure.unit, f" casts {skill}", *aim, *[", and misses"] * missed
        elif was and (lost := _cut_short(backdrop, was, figure)):
            yield figure.unit, f" {'is interrupted' if figure.alive else 'falls'} while winding up {lost}"
        if was and (figure.potions or 0) < (was.potions or 0):
            yield figure.unit, " drinks a potion"
    for blow in scene.blows or ():
        yield _blow(backdrop, blow)


def _aim(caster: int, target: int, centre: Cell | None) -> Line:
    if centre:
        return (" at {}, {}".format(*centre),)
    return () if target in (-1, caster) else (" on ", target)


def _shoves(scene: Scene, edited: set[int]) -> Iterator[Line]:
    figures = {figure.unit: figure for figure in scene.figures}
    for trail in scene.trails:
        if trail.unit not in edited:
            yield trail.unit, f" {_MOVES[trail.cause]} to {figures[trail.unit].x}, {figures[trail.unit].y}"


def _pickups(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    """Only of those that were in sight before and after."""
    standing = {(figure.x, figure.y): figure.unit for figure in scene.figures if figure.alive and not figure.age}
    for (x, y, kind), was, wait in zip(backdrop.pickups, before.pickups, scene.pickups, strict=True):
        name = f"pickup {backdrop.tile_kinds[kind].sign} at {x}, {y}"
        if was is None or wait is None:
            continue
        if wait and wait >= was:
            yield (standing[x, y], f" takes the {name}") if (x, y) in standing else (f"The {name} is taken",)
        elif was and not wait:
            yield (f"The {name} is back",)


def _statuses(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    """Only of the living that were in sight before and after."""
    had = {figure.unit: dict(figure.statuses) for figure in before.figures if figure.alive and not figure.age}
    for figure in scene.figures:
        if figure.unit in had and figure.alive and not figure.age:
            has = dict(figure.statuses)
            for status in sorted(has.keys() ^ had[figure.unit].keys()):
                verb = "gains" if status in has else "loses"
                yield figure.unit, f" {verb} the status {backdrop.statuses[status].name}"


def _cut_short(backdrop: Backdrop, was: Figure, figure: Figure) -> str:
    """The skill whose wind-up ended early in this tick, if any. It may have begun in this tick too."""
    if figure.age or figure.skill >= 0:
        return ""
    kit = backdrop.kits[was.kit]
    if figure.began is not None and kit.windups[figure.began]:
        return kit.skills[figure.began]
    return kit.skills[was.skill] if was.windup > 1 else ""


def _zone(backdrop: Backdrop, before: Scene, scene: Scene, edited: set[int]) -> Iterator[Line]:
    if not backdrop.zone_damage:
        return
    for figure in scene.figures:
        spared = figure.unit in before.dead or (figure.unit in edited and not figure.alive)
        if not (figure.age or spared) and backdrop.outside(scene.zone, figure.x, figure.y):
            yield figure.unit, f" is outside the zone: {backdrop.zone_damage} damage"


def _health(before: Scene, scene: Scene) -> Iterator[Line]:
    health = {figure.unit: figure.health for figure in scene.figures}
    for unit, amount in health_changes(before, scene).items():
        yield unit, f" {'regains' if amount > 0 else 'loses'} {abs(amount)} health, and has {health[unit]}"


def _blow(backdrop: Backdrop, blow: Blow) -> Line:
    centre = (blow.aim_x, blow.aim_y) if blow.aim_x >= 0 else None
    amounts = {"damage": blow.damage, "healing": blow.heal}
    effects = [f"{amount} {what}{' in all' * bool(centre)}" for what, amount in amounts.items() if amount]
    effects += ["critical"] * bool(blow.critical)
    effects += ["from behind"] * bool(blow.behind and blow.damage) + ["blocked"] * bool(blow.blocked and blow.damage)
    detail = f": {', '.join(effects)}" if effects else ""
    if blow.caster < 0:
        return blow.target, f" is {'struck' if blow.damage else 'healed'} from out of sight{detail}"
    aim = _aim(blow.caster, blow.target, centre)
    return blow.caster, f" casts {backdrop.kits[blow.kit].skills[blow.skill]}", *aim, detail


def _doors(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    for (x, y), was_open, is_open in zip(backdrop.doors, before.open, scene.open, strict=True):
        if was_open != is_open:
            yield (f"The door at {x}, {y} is {'open' if is_open else 'shut'}",)


def _turning_points(backdrop: Backdrop, before: Scene, scene: Scene) -> Iterator[Line]:
    for unit in sorted(set(before.dead) ^ set(scene.dead)):
        yield unit, " dies" if unit in scene.dead else " is back"
    places = {(site.label, site.x, site.y) for site in before.sites}
    owned = {(site.label, site.x, site.y, site.owner) for site in before.sites}
    for site in scene.sites:
        place = site.label, site.x, site.y
        if site.owner >= 0 and place in places and (*place, site.owner) not in owned:
            yield (f"{backdrop.teams[site.owner].name} takes {'point ' * (not backdrop.goal_names)}{site.label}",)
    by_a_mod = bool(backdrop.goal_names) or has_extra_score(backdrop, scene)
    for team, old, new in zip(backdrop.teams, before.scores, scene.scores, strict=True):
        if new != old and backdrop.raid:
            yield (f"{team.name} {('loses its work', 'has done its work', 'gets home')[min(new, 2)]}",)
        elif new > old and by_a_mod and backdrop.score_limit <= _FEW_POINTS:
            yield (f"{team.name} scores, and has {new}",)
    if scene.outcome:
        yield (f"{scene.outcome}: {ending(backdrop, scene)}",)

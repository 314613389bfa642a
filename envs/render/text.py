"""A scene as text for a terminal: the `ansi` render mode."""

from fogline.envs.render.backdrop import FLAG, Backdrop
from fogline.envs.render.scene import Figure, Scene, Site, standings
from fogline.envs.render.style import ICONS, PALETTE

ARROWS = "↑↗→↘↓↙←↖"


def scene_text(backdrop: Backdrop, scene: Scene) -> str:
    """The score, the map at two characters a cell, and a line for each goal of a mod and each known unit."""
    counts = standings(backdrop, scene)
    heading = [f"{backdrop.name}  tick {scene.tick}/{backdrop.time_limit}"]
    heading += [_colored(f"{team.name} {n}", team.color) for team, n in zip(backdrop.teams, counts, strict=True)]
    if scene.team is not None:
        heading.append(f"seen by {backdrop.seer(scene.team, scene.session)}")
    width = max([8, *(len(_kit_name(backdrop, figure)) for figure in scene.figures)])
    units = [_colored(_describe(backdrop, scene, each, width), _color(backdrop, each.unit)) for each in scene.figures]
    goals = [_goal_line(backdrop, site) for site in scene.sites if site.label and backdrop.goal_names]
    lines = ["  ".join([*heading, scene.outcome]).rstrip(), *map_lines(backdrop, scene), *goals, *units]
    return "\n".join(lines) + "\n"


def map_lines(backdrop: Backdrop, scene: Scene) -> list[str]:
    grid = [[_ground(backdrop, scene, x, y) for x in range(backdrop.width)] for y in range(backdrop.height)]
    for x, y, number in backdrop.tiles:
        kind = backdrop.tile_kinds[number]
        grid[y][x] = _colored(kind.sign * 2, ICONS[kind.icon].color)
    for area in scene.areas:
        for x, y in area.cells:
            grid[y][x] = _colored("**" if area.progress >= 1 else "::", _color(backdrop, area.caster))
    for (x, y, number), wait in zip(backdrop.pickups, scene.pickups, strict=True):
        kind = backdrop.tile_kinds[number]
        grid[y][x] = _colored(kind.sign + (" " if wait is None else "_" if wait else "!"), ICONS[kind.icon].color)
    for (x, y), is_open in zip(backdrop.doors, scene.open, strict=True):
        grid[y][x] = _colored("//" if is_open else "++", PALETTE["door"])
    for site in sorted(scene.sites, key=lambda site: site.icon == FLAG):
        grid[site.y][site.x] = _colored(_sign(site), _owner_color(backdrop, site))
    for figure in sorted(scene.figures, key=lambda figure: (figure.alive, not figure.age)):
        letter = backdrop.kits[figure.kit].letter
        mark = "x " if not figure.alive else letter.lower() + "?" if figure.age else letter
        grid[figure.y][figure.x] = _colored(mark.ljust(2, ARROWS[figure.facing]), _color(backdrop, figure.unit))
    return list(map("".join, grid))


def tile_lines(backdrop: Backdrop) -> list[str]:
    """What each sign of the scenario's own means."""
    return [f"{_colored(kind.sign, ICONS[kind.icon].color)}  {kind.effects}" for kind in backdrop.tile_kinds]


def _sign(site: Site) -> str:
    if site.icon == FLAG:
        return "|>"
    initial = site.label[:1] if site.label[:1].isascii() else ""  # Other letters may be two columns wide.
    return (initial if site.label == initial and initial.isdigit() else "*" + initial).ljust(2)


def _owner_color(backdrop: Backdrop, site: Site) -> str:
    return backdrop.teams[site.owner].color if site.owner >= 0 else PALETTE["neutral"]


def _goal_line(backdrop: Backdrop, site: Site) -> str:
    facts = [f"{site.kind} within {site.radius}" if site.cells else site.kind]
    if site.owner >= 0:
        facts.append(f"{backdrop.teams[site.owner].name}'s")
    if site.progress:
        facts.append(f"{site.progress:.0%}" + f" for {backdrop.teams[site.claimant].name}" * (site.claimant >= 0))
    return _colored(f"{site.label} at {site.x}, {site.y}: {', '.join(facts)}", _owner_color(backdrop, site))


def _ground(backdrop: Backdrop, scene: Scene, x: int, y: int) -> str:
    if backdrop.terrain[y][x] in "#o":
        return "##" if backdrop.terrain[y][x] == "#" else "[]"
    if backdrop.outside(scene.zone, x, y):
        return _colored("~ ", PALETTE["zone"])
    return ". " if scene.visible is None or scene.visible[y, x] else "  "


def _kit_name(backdrop: Backdrop, figure: Figure) -> str:
    kit = backdrop.kits[figure.kit]
    return kit.name if kit.role else f"{kit.name} ({kit.letter})"


def _describe(backdrop: Backdrop, scene: Scene, figure: Figure, width: int) -> str:
    """`width` is that of the kits' column."""
    unit, kit = backdrop.units[figure.unit], backdrop.kits[figure.kit]
    states = [state for state in ("blocking", "stunned", "slowed", "carrying") if getattr(figure, state)]
    if figure.windup:
        states.append(
            f"winding up {kit.skills[figure.skill]}" + (" at {}, {}".format(*figure.aim) if figure.aim else "")
        )
    states += [f"{backdrop.statuses[status].name} {ticks}" for status, ticks in figure.statuses]
    states += [f"moved from {trail.x}, {trail.y}" for trail in scene.trails if trail.unit == figure.unit]
    states += ["critical hit" for blow in scene.blows or () if blow.critical and blow.caster == figure.unit]
    if figure.unit in scene.said:
        states.append(f"says {scene.said[figure.unit]}")
    for listener, speaker, symbol in scene.heard:
        if listener == figure.unit and scene.session is not None:
            states.append(f"hears {symbol} from {backdrop.units[speaker].name}")
    if figure.age:
        states = [f"last seen {figure.age} ago"]
    health = f"{figure.health}/{kit.health}" if figure.alive else "dead"
    name = _kit_name(backdrop, figure).ljust(width)
    return f"{unit.name:<10} {name} {health:>8}  {', '.join(states if figure.alive else [])}".rstrip()


def _color(backdrop: Backdrop, unit: int) -> str:
    return backdrop.teams[backdrop.units[unit].team].color


def _colored(text: str, color: str) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"\x1b[38;2;{red};{green};{blue}m{text}\x1b[0m"

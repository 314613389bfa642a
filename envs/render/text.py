"""A scene as text for a terminal: the `ansi` render mode."""

from fogline.envs.render.backdrop import Backdrop
from fogline.envs.render.scene import Figure, Scene
from fogline.envs.render.style import PALETTE

ARROWS = "↑↗→↘↓↙←↖"


def scene_text(backdrop: Backdrop, scene: Scene) -> str:
    """The score, the map at two characters a cell, and a line for each unit that the view knows of."""
    colors = [backdrop.teams[unit.team].color for unit in backdrop.units]
    grid = [[_ground(backdrop, scene, x, y) for x in range(backdrop.width)] for y in range(backdrop.height)]
    for (x, y), is_open in zip(backdrop.doors, scene.open, strict=True):
        grid[y][x] = _colored("//" if is_open else "++", PALETTE["door"])
    for site in scene.sites:
        color = backdrop.teams[site.owner].color if site.owner >= 0 else PALETTE["neutral"]
        grid[site.y][site.x] = _colored("*" + site.label[0], color)
    for figure in sorted(scene.figures, key=lambda figure: (figure.alive, not figure.age)):
        initial = backdrop.kits[figure.kit].role[0]
        mark = "x " if not figure.alive else initial.lower() + "?" if figure.age else initial.upper()
        grid[figure.y][figure.x] = _colored(mark.ljust(2, ARROWS[figure.facing]), colors[figure.unit])

    counts = scene.scores if backdrop.scored else scene.alive
    heading = [f"{backdrop.name}  tick {scene.tick}/{backdrop.time_limit}"]
    heading += [_colored(f"{team.name} {n}", team.color) for team, n in zip(backdrop.teams, counts, strict=True)]
    if scene.team is not None:
        heading.append(f"seen by {backdrop.seer(scene.team, scene.session)}")
    units = [_colored(_describe(backdrop, figure), colors[figure.unit]) for figure in scene.figures]
    return "\n".join(["  ".join([*heading, scene.outcome]).rstrip(), *map("".join, grid), *units]) + "\n"


def _ground(backdrop: Backdrop, scene: Scene, x: int, y: int) -> str:
    if backdrop.terrain[y][x] in "#o":
        return "##" if backdrop.terrain[y][x] == "#" else "[]"
    if backdrop.outside(scene.zone, x, y):
        return _colored("~ ", PALETTE["zone"])
    return ". " if scene.visible is None or scene.visible[y, x] else "  "


def _describe(backdrop: Backdrop, figure: Figure) -> str:
    unit, kit = backdrop.units[figure.unit], backdrop.kits[figure.kit]
    states = [state for state in ("blocking", "stunned", "slowed", "carrying") if getattr(figure, state)]
    if figure.windup:
        states.append(f"winding up {kit.skills[figure.skill]}")
    if figure.age:
        states = [f"last seen {figure.age} ago"]
    health = f"{figure.health}/{kit.health}" if figure.alive else "dead"
    return f"{unit.name:<10} {kit.name:<8} {health:>8}  {', '.join(states if figure.alive else [])}".rstrip()


def _colored(text: str, color: str) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"\x1b[38;2;{red};{green};{blue}m{text}\x1b[0m"

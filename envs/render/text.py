"""A scene as text for a terminal: the `ansi` render mode."""

import math

from fogline.envs.render.scene import Board, Figure, Scene
from fogline.envs.render.style import PALETTE

ARROWS = "↑↗→↘↓↙←↖"


def scene_text(board: Board, scene: Scene) -> str:
    """The score, the map at two characters a cell, and a line for each unit that the view knows of."""
    colors = [board.teams[unit.team].color for unit in board.units]
    grid = [[_ground(board, scene, x, y) for x in range(board.width)] for y in range(board.height)]
    for (x, y), is_open in zip(board.doors, scene.open, strict=True):
        grid[y][x] = _colored("//" if is_open else "++", PALETTE["door"])
    for site in scene.sites:
        color = board.teams[site.owner].color if site.owner >= 0 else PALETTE["neutral"]
        grid[site.y][site.x] = _colored("*" + site.label[0], color)
    for figure in sorted(scene.figures, key=lambda figure: (figure.alive, not figure.age)):
        initial = board.kits[figure.kit].role[0]
        mark = "x " if not figure.alive else initial.lower() + "?" if figure.age else initial.upper()
        grid[figure.y][figure.x] = _colored(mark.ljust(2, ARROWS[figure.facing]), colors[figure.unit])

    counts = scene.scores if board.scored else scene.alive
    heading = [f"{board.name}  tick {scene.tick}/{board.time_limit}"]
    heading += [_colored(f"{team.name} {count}", team.color) for team, count in zip(board.teams, counts, strict=True)]
    if scene.team is not None:
        heading.append(f"seen by {board.teams[scene.team].name}")
    units = [_colored(_describe(board, figure), colors[figure.unit]) for figure in scene.figures]
    return "\n".join(["  ".join([*heading, scene.outcome]).rstrip(), *map("".join, grid), *units]) + "\n"


def _ground(board: Board, scene: Scene, x: int, y: int) -> str:
    if board.terrain[y][x] in "#o":
        return "##" if board.terrain[y][x] == "#" else "[]"
    if scene.zone and math.dist((x + 0.5, y + 0.5), (scene.zone.x, scene.zone.y)) > scene.zone.radius:
        return _colored("~ ", PALETTE["zone"])
    return ". " if scene.visible is None or scene.visible[y, x] else "  "


def _describe(board: Board, figure: Figure) -> str:
    unit, kit = board.units[figure.unit], board.kits[figure.kit]
    states = [state for state in ("blocking", "stunned", "slowed", "carrying") if getattr(figure, state)]
    if figure.windup:
        states.append(f"winding up {kit.skills[figure.skill].name}")
    if figure.age:
        states = [f"last seen {figure.age} ago"]
    health = f"{figure.health}/{kit.health}" if figure.alive else "dead"
    return f"{unit.name:<10} {kit.name:<8} {health:>8}  {', '.join(states if figure.alive else [])}".rstrip()


def _colored(text: str, color: str) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"\x1b[38;2;{red};{green};{blue}m{text}\x1b[0m"

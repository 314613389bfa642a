"""Cells, lines and shortest paths on an agent's board, for compiled thinking."""

from fogline.baselines.common.agent import Agent, Other
from fogline.baselines.common.compiled import at, inline, signed
from fogline.baselines.common.tiles import Footing
from fogline.envs.knowledge.records import Roster
from fogline.envs.support.geometry import NOWHERE, SPAN
from fogline.envs.tables.records import HEADING_BITS, HEADING_MASK, WALL_BIT, Cells

_DETOUR = 10  # steps that it is worth going out of one's way to keep off hazards
_BLOCKED = 1 << 17  # outranks every way


@inline
def _entry(agent: Agent, cell: int, goal: int) -> int:
    """A goal may come from a user, so the table's end is minded."""
    return min(at((agent.origin + goal) * agent.num_cells + cell), at(len(agent.paths) - 1))


@inline
def _path(agent: Agent, cell: int, goal: int) -> int:
    return signed(agent.paths[_entry(agent, cell, goal)])


@inline
def way(agent: Agent, cell: int, goal: int) -> int:
    """Return the steps from a `cell` to the cell `goal` on the map of the `agent`, through doors open or closed."""
    return _path(agent, cell, goal) >> HEADING_BITS


@inline
def heading(agent: Agent, cell: int, goal: int) -> int:
    """The first of those steps, or NOWHERE."""
    return _path(agent, cell, goal) & HEADING_MASK


@inline
def _safe_path(agent: Agent, cell: int, goal: int) -> int:
    path = _path(agent, cell, goal)
    if agent.has_hazards:
        safe = signed(agent.safe_paths[_entry(agent, cell, goal)])
        path = safe if safe >> HEADING_BITS <= (path >> HEADING_BITS) + _DETOUR else path
    return path


@inline
def safe_way(agent: Agent, cell: int, goal: int) -> int:
    """As `way`, but round the hazards, unless that is much farther."""
    return _safe_path(agent, cell, goal) >> HEADING_BITS


@inline
def safe_heading(agent: Agent, goal: int) -> int:
    """The agent's first step on such a path."""
    return _safe_path(agent, agent.cell, goal) & HEADING_MASK


@inline
def walk(agent: Agent, cell: int, goal: int) -> int:
    """The next cell on that path, or the same one at its end."""
    return cell + agent.strides[at(heading(agent, cell, goal))]


@inline
def step_round(agent: Agent, goal: int, moves: int, dice: int) -> int:
    """For one who is held up: the direction among `moves` that loses least ground, or NOWHERE."""
    rank, best, steps = _BLOCKED, NOWHERE, way(agent, agent.cell, goal)
    for direction in range(8):
        if moves >> direction & 1:
            own = way(agent, agent.cell + agent.strides[direction], goal) << 3 | direction + dice & 7
            if own < rank:
                rank, best = own, direction
    # Queueing is usually right, but two who meet head on would queue for ever: now and then one gives way.
    gives_way = dice >> 3 & 3 == 0 and steps > 1
    # Just short of the goal, standing still is what asks those who have arrived to make room.
    sidesteps = rank >> 3 == steps and steps > 1 + (dice >> 3 & 1)
    return best if rank >> 3 < steps or sidesteps or gives_way else NOWHERE


@inline
def ground(agent: Agent, cell: int) -> Cells:
    return agent.cells[at(agent.origin + cell)]


@inline
def footing(agent: Agent, cell: int) -> Footing:
    return agent.footing[at(agent.origin + cell)]


@inline
def is_hazard(agent: Agent, cell: int) -> bool:
    return agent.has_hazards and footing(agent, cell).worth < 0


@inline
def cell_of(agent: Agent, unit: Roster) -> int:
    return unit.y * agent.game.side + unit.x


@inline
def cell_at(agent: Agent, other: Other) -> int:
    """Return the cell of `other`, which is one of the `enemies` or `allies` of the `agent`."""
    return agent.cell + other.dy * agent.game.side + other.dx


@inline
def cell_near(agent: Agent, dx: int, dy: int) -> int:
    """The cell at an offset from the agent, or the nearest to that on the board."""
    last = agent.game.side - 1
    return min(max(agent.me.y + dy, 0), last) * agent.game.side + min(max(agent.me.x + dx, 0), last)


@inline
def door_ahead(agent: Agent, direction: int) -> bool:
    """Whether the agent's step that way would meet a closed door, which INTERACT then opens."""
    return ground(agent, agent.cell + agent.strides[at(direction)]).door_bit & agent.closed != 0


@inline
def distance(agent: Agent, dx: int, dy: int) -> int:
    return signed(agent.distances[at(min(dx * dx + dy * dy, len(agent.distances) - 1))])


@inline
def apart(agent: Agent, cell: int, other: int) -> int:
    """The distance between two cells."""
    side = agent.game.side
    return distance(agent, cell % side - other % side, cell // side - other // side)


@inline
def bearing(agent: Agent, dx: int, dy: int) -> int:
    """Return the direction that is nearest to the offset (`dx`, `dy`) from the `agent`."""
    return signed(agent.bearings[at(dy + SPAN), at(dx + SPAN)])


@inline
def offset(agent: Agent, dx: int, dy: int) -> int:
    """As `Rules.offset`."""
    reach = agent.game.reach
    return ((dy + reach) * (2 * reach + 1) + dx + reach) * (max(abs(dx), abs(dy)) <= reach)


@inline
def clear_line(agent: Agent, cell: int, line: int, closed: int) -> bool:
    """Whether no wall and none of the `closed` doors stands on the line from a cell to an `offset`."""
    return signed(agent.sight[at((agent.origin + cell) * agent.offsets + line)]) & (closed | WALL_BIT) == 0


@inline
def zone_ahead(agent: Agent, ticks: int) -> int:
    """The radius that the safe zone will have in so many ticks."""
    return signed(agent.zone[at(max(min(agent.tick + ticks, len(agent.zone) - 1), 0))])

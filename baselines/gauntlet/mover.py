"""The one way in which all tricks move: to their goal, after an enemy or away from one, and ahead of the zone."""

import numpy as np

from fogline.baselines.common.navigation import door_ahead, step_round, swerve
from fogline.baselines.gauntlet.fighter import armoury_of
from fogline.baselines.gauntlet.orders import Orders, Value
from fogline.baselines.gauntlet.view import View, choose
from fogline.envs.actions import FACE, IDLE, INTERACT, RUN, SNEAK
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import NOWHERE, bearing


def move(view: View, orders: Orders, spin: Value, lead: Value) -> Array:
    """Each session's step, door, work or turn. It may be one that the unit can't take now."""
    rules = view.rules
    reach = armoury_of(rules).reach.take(view.kit)
    in_range = view.clear & (view.distance <= reach)
    chases = view.tracks & (view.distance <= orders.leash)
    goal = choose(chases, view.cell + rules.cell(view.dx, view.dy) * ~in_range, orders.goal)
    backs_off = view.clear & (view.distance < orders.spacing)
    if (delivers := view.aims.delivers).any():
        goal, backs_off = choose(delivers, view.objective, goal), backs_off & ~delivers
    if rules.game.zone_damage:
        zone = rules.packed.zone.take(view.tick + lead, mode="clip")
        outside = rules.cells.ring.take(rules.place(view.board, goal)) > zone
        goal = choose(outside, view.place(view.places.centre, view.slot), goal)
        backs_off &= rules.cells.ring.take(rules.place(view.board, view.cell)) < zone

    actions = _step(view, goal)
    toward = bearing(view.dx, view.dy)
    if backs_off.any():
        actions = choose(backs_off, swerve(view.dice.astype(np.int16) & 1, toward + 4 & 7, view.moves), actions)
    actions = actions + (SNEAK - RUN) * (orders.sneaks & (actions >= RUN) & (actions < SNEAK))
    if (at_work := view.aims.at_work).any():
        actions = choose(at_work & (actions == IDLE), INTERACT, actions)
    return choose(actions == IDLE, FACE + choose(view.sees, toward, _look(view, orders.watches, spin)), actions)


def _step(view: View, goal: Array) -> Array:
    """A run along the shortest path, round whoever is in the way and through doors; idle on arrival."""
    rules = view.rules
    way, heading = rules.path(view.board, view.cell, goal)
    opens = door_ahead(rules, rules.place(view.board, view.cell), heading, view.state.closed)
    held = np.nonzero((view.moves >> heading & 1 == 0) & (heading != NOWHERE) & (view.moves > 0) & ~opens)
    if len(held[0]):
        board = view.board[held[1]]
        heading[held] = step_round(rules, board, *(a[held] for a in (view.cell, goal, way, view.moves, view.dice)))
    return choose(opens, INTERACT, (RUN + heading) * (view.moves >> heading & 1))


def _look(view: View, watches: Value, spin: Value) -> Array:
    """Where a unit that stands and sees nobody turns: to the cell that it watches, or on by `spin`."""
    turn = view.facing + spin & 7
    if np.all(watches < 0):
        return turn
    (to_y, to_x), (y, x) = (np.divmod(cell, view.rules.side) for cell in (np.maximum(watches, 0), view.cell))
    return choose(watches < 0, turn, bearing(to_x - x, to_y - y))

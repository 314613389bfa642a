"""How a reactive phantom tells that its game has gone another way than its player's.

A recording answers the game that it was made in. So the monitor keeps each player's **danger**, tick by tick: how far
it was from the nearest enemy in sight and from the nearest ally, and how wounded it was. A phantom compares its own
danger with the greatest of its player's last 4 ticks, and mimes for as long as they agree. So it walks past an enemy
that its player walked past.

A phantom is in a **fight** while an enemy is in sight, or it or an ally has just been hit. Under full vision, the enemy
must be within the scenario's `sight.radius`. It leaves its queue in every fight for the rest of the game, once one of
these has happened:

- An enemy is within a cell of the longest skill's range, and at least 2 cells nearer than the player's was.
- It is hit, and is more wounded than the player was.
- An ally is hit, and the player had no enemy within a cell of that range.
- It has to give up a State in a fight.

Between fights it goes back to the queue, at its player's present State. It leaves the queue for the rest of its life if
its allies have left it behind: it is within a step of the State's Location, and at least 2 cells farther from them than
the player was. That doesn't apply if the player is one of those allies.

In a fight, and once its allies have left it, it improvises **in a hurry**: while `run` or `potion` is available, it
doesn't idle, face, sneak or make a remembered move. Which skill it casts is still its player's habit. The exception is
the phantom of a player who followed fewer than 60% of its attacks with another within two States. It lets up to 80% of
a fight's ticks go by, so the phantom of `random` stays as harmless as `random`.
"""

import numpy as np

from fogline.baselines.phantom.surroundings import Surroundings
from fogline.envs.knowledge.events import EventKind, Events
from fogline.envs.support.columns import Array
from fogline.envs.support.geometry import distance
from fogline.envs.tables.rules import Rules

NEARNESS, ISOLATION, WOUNDS = range(3)
NOBODY = 999  # in place of a distance
_SLACK = 1  # cells by which a phantom's game may differ from its player's, and still be the same


def danger_around(around: Surroundings) -> Array:
    """The danger of each session, from what it knows.

    It is (n, 3), and every column rises with the danger: the nearness of the nearest enemy in sight (minus its
    distance), the distance to the nearest ally, and the health that the unit lacks.
    """
    seen = around.seen
    enemy = np.where(around.enemy_in_sight, seen["enemies.distance"], NOBODY)
    ally = np.where(seen["allies.present"] > 0, seen["allies.distance"], NOBODY)
    return np.column_stack([-enemy, ally, around.wounds]).astype(np.int16)


def danger_told(rules: Rules, events: Events, own: Events) -> Array:
    """The same from `events`, for each of the sightings `own` that a team or session has of its own unit."""
    sighting = EventKind.SIGHTING
    units = events[events.kind == sighting]
    units = units[units.field(sighting, "health") > 0]
    friendly = rules.team_of.take(units.subject) == units.team
    wounds = rules.kits.health.take(own.field(sighting, "kit")) - own.field(sighting, "health")
    return np.column_stack([-_nearest(own, units[~friendly]), _nearest(own, units[friendly]), wounds]).astype(np.int16)


def threatened(around: Surroundings, players: Array) -> Array:
    """(n,) bool: whether an enemy is a greater threat to each phantom, or its allies, than it was to its player."""
    own, reach = danger_around(around), around.rules.skills.range.max() + 1
    nearer = (own[:, NEARNESS] >= -reach) & (own[:, NEARNESS] > players[:, NEARNESS] + _SLACK)
    more_wounded = around.hurt & (own[:, WOUNDS] > players[:, WOUNDS])
    return nearer | more_wounded | (around.ally_hurt & (players[:, NEARNESS] < -reach))


def left_behind(around: Surroundings, players: Array) -> Array:
    """(n,) bool: whether each phantom has allies, and is farther from them than its player was."""
    isolation = danger_around(around)[:, ISOLATION]
    return (isolation < NOBODY) & (isolation > players[:, ISOLATION] + _SLACK)


def audience(events: Events) -> Array:
    """A number that events share if they go to one team, or under private sight one session, in one tick of a game."""
    return events.id >> np.uint64(11) << np.uint64(8) | events.session.astype(np.uint8)


def _nearest(own: Events, others: Events) -> Array:
    """From each of the sightings `own`, the distance to the nearest other unit among `others` of the same audience."""
    others = others[audience(others).argsort()]
    first, end = (np.searchsorted(audience(others), audience(own), side) for side in ("left", "right"))
    x, y, unit = own.field(EventKind.SIGHTING, "x"), own.field(EventKind.SIGHTING, "y"), own.subject
    their_x, their_y = others.field(EventKind.SIGHTING, "x"), others.field(EventKind.SIGHTING, "y")
    their_unit, nearest = others.subject, np.full(len(own), NOBODY, np.int16)
    for number in range((end - first).max(initial=0)):
        other = np.minimum(first + number, len(others) - 1)
        counts = (first + number < end) & (their_unit[other] != unit)
        np.minimum(nearest, distance(their_x[other] - x, their_y[other] - y), out=nearest, where=counts)
    return nearest

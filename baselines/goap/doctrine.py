"""How a team splits into squads, and the numbers by which they read a situation."""

from dataclasses import dataclass

from fogline.envs.tables.modes import CONTROL, RAID

MOST_SQUADS = 4


@dataclass(frozen=True, kw_only=True)
class Doctrine:
    """The numbers by which squads read a situation. Distances are in cells, and times in ticks."""

    huddle: float = 8  # a squad is gathered within this of its leader
    contact: float = 6  # and in contact within this of an enemy in sight
    approach: float = 3  # and near its target within this many steps
    memory: float = 12  # how long an enemy is taken to be where it was last seen
    touch: float = 4  # and an ally, under private sight
    outmatched: float = 2.0  # the enemy's health over ours, around the squad, that is too much
    healthy: float = 0.7  # the share of health that needs no rest
    wariness: float = 25  # how long a raid's runner keeps away from where the enemy was last seen
    guess: float = 3  # how stale a sighting its first guess at the enemy counts as
    fear: float = 6.0  # how many steps further it goes to avoid one step near there
    remnant: float = 0  # with this many enemies left, or fewer, the screen joins the errand
    # How squads share out control points, each in steps of the way that it is worth:
    prize: float = 12  # a point to be won
    theirs: float = 2  # and more if the enemy owns it
    guard: float = 4  # each enemy near a point of ours, up to two
    resistance: float = 5  # against each enemy near a point by which the squads sent there are outnumbered
    crowding: float = 5  # against each member already sent there, beyond the enemies near it
    loyalty: float = 2  # for the point that it is going to already
    vicinity: float = 6  # how near a point an enemy counts
    central: float = 0.0  # for each step that a point is nearer to home


def squad_sizes(mode: int, size: int) -> tuple[int, ...]:
    """How a team splits: to cover several points, into a screen and a runner, or into squads of five or so."""
    if mode == RAID:
        return (size - size // 4, size // 4) if size >= 4 else (size,)
    count = min(size, 3) if mode == CONTROL else min(max(size // 5, 1), MOST_SQUADS)
    return tuple(size // count + (squad < size % count) for squad in range(count))

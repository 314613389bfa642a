"""How a team splits into squads, and the numbers by which they read a situation."""

from dataclasses import dataclass

from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.modes import ELIMINATION, RAID

MOST_SQUADS = 6
_MOST_COLUMNS = 4  # squads in one fight


@dataclass(frozen=True, kw_only=True)
class Doctrine:
    """The numbers by which squads read a situation. Distances are in cells, and times in ticks."""

    huddle: float = 8.85  # a squad is gathered within this of its leader
    contact: float = 7.35  # and in contact within this of an enemy in sight
    approach: float = 7.37  # and near its target within this many steps
    memory: float = 38.1  # how long an enemy is taken to be where it was last seen
    touch: float = 4  # and an ally, under private sight
    outmatched: float = 1.95  # the enemy's health over ours, around the squad, that is too much
    healthy: float = 0.6  # the share of health that needs no rest
    wariness: float = 44.8  # how long a raid's runner keeps away from where the enemy was last seen
    guess: float = 2.41  # how stale a sighting its first guess at the enemy counts as
    fear: float = 2.77  # how many steps further it goes to avoid one step near there
    passed: float = 7  # it does not turn back for a waypoint nearer than this many steps
    stakeout: float = 0  # from this tick the screen waits at the enemy's home, where its errand must end
    remnant: float = 0.307  # with this many enemies left, or fewer, the screen joins the errand
    courage: float = 0.439  # and a runner joins a fight in which our health is this many times the enemy's
    patience: float = 22.0  # until this tick a team of several lies in wait on its own side, and not in the middle
    forward: float = 0.2  # this share of the way from home to there
    forward_alone: float = 0.65  # and this share for a lone unit, unless its kit is a plain one, which goes on
    # How squads share out their goals, each in steps of the way that it is worth:
    prize: float = 78.4  # a point to be won
    theirs: float = 5.48  # and more if the enemy owns it
    guard: float = 94.0  # each enemy near a point of ours, up to two
    resistance: float = 5  # against each enemy near a point by which the squads sent there are outnumbered
    crowding: float = 5  # against each member already sent there, beyond the enemies near it
    loyalty: float = 7.07  # for the point that it is going to already
    vicinity: float = 3.47  # how near a point an enemy counts
    central: float = 0.00445  # for each step that a point is nearer to home
    # With `superiority` above 0 they choose jointly instead, for the best chances of winning the points:
    superiority: float = 1.07  # how many to send for each enemy there, to have an even chance
    vacancy: float = 0.424  # and to a point where there is none
    horizon: float = 23.2  # the steps from which a member counts half
    lurking: float = 0.603  # how much an enemy that is not known counts at each point of theirs
    prowling: float = 0.167  # and at each of ours
    pursuit: float = 500  # what it is worth to go after an enemy's carrier
    escort: float = 250  # and to go with one's own
    # A mod's goal need not score while it is held, so there these multiply:
    daring: float = 8  # the worth of one to be won,
    keeping: float = 2  # and that of one to be kept
    remote: float = 16  # one to be won counts as at most this many steps from home, or nobody would ever set out
    # How a team splits:
    patrols: int = 5  # into this many squads where there are goals to share out
    runners: float = 0.25  # and this share of it runs a raid's errand
    # How a squad picks its mark, if `focus` is above 0:
    focus: float = 34.0  # added to an enemy's health: the smaller, the more the weakest is preferred
    closing: float = 0.423  # how much less a member counts for each cell that it is out of reach
    protect: float = 1.43  # how much more an enemy counts that has a healer of ours in reach
    healer: float = 1.3  # and one that heals
    # How they use a radio, under private sight:
    talks: bool = True
    reported: float = 6  # an enemy is reported within this many cells of a post,
    fresh: float = 4  # if it was seen within this many ticks
    arrived: float = 3  # a member is at its post within this many steps of its radius
    recall: float = 4  # a report counts for this many ticks after it could have been repeated
    under_way: float = 8  # the steps that a squad on its way is taken to have left
    several: float = 2.5  # how many enemies "several" are taken to be
    cleared: float = 0.3  # how much the enemies that it expects still count at a post that is reported clear

    def __post_init__(self) -> None:
        whole_number("patrols", self.patrols, 1, MOST_SQUADS)
        if not 0 <= self.runners < 1:
            raise InputError(f"runners must be a share from 0 to below 1, not {self.runners}")


def squad_sizes(mode: int, size: int, doctrine: Doctrine) -> tuple[int, ...]:
    """How a team splits: to cover several goals, into a screen and a runner, or into squads of five or so."""
    if mode == RAID:
        runners = int(size * doctrine.runners)
        return (size - runners, runners) if runners else (size,)
    count = min(max(size // 5, 1), _MOST_COLUMNS) if mode == ELIMINATION else min(size, doctrine.patrols)
    return tuple(size // count + (squad < size % count) for squad in range(count))

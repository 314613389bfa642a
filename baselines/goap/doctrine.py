"""How a team splits into squads, and the numbers by which they read a situation."""

from dataclasses import dataclass

from fogline.envs.support.errors import InputError, whole_number
from fogline.envs.tables.modes import ELIMINATION, RAID

MOST_SQUADS = 6
_MOST_COLUMNS = 4  # squads in one fight


@dataclass(frozen=True, kw_only=True)
class Doctrine:
    """How a team splits into squads, and the numbers by which the squads read their situation.

    **Splitting.** In `elimination` a team forms a squad for every five units, at least one and at most four. In a raid
    it forms a **screen**, which fights, and a **runner**, which goes for the site. In other modes it forms patrols.

    Attributes:
        patrols: How many squads there are in `control` and in a mod's mode, from 1 to 6, if there are as many units.
        runners: The share of the team in a raid's runner, rounded down. If that leaves nobody, the team is one squad.

    **Facts and Goals**

    Attributes:
        huddle: A squad is `gathered` if every member is within this many steps of its leader.
        contact: It is in `contact` if a member is within this many cells of an enemy seen in the last 2 ticks.
        approach: It is `near_target` within this many steps.
        memory: For how many ticks an enemy is taken to be where it was last seen.
        touch: The same for an ally, under private sight. Each session plans for the part of its squad that it knows of.
        outmatched: A squad is outmatched if the enemies in contact have more than this many times its health.
        healthy: It is `healthy` with at least this share of its health.
        vicinity: Within how many cells of a target an enemy counts as near it.

    **Raids and deliveries.** A squad on such an errand takes a way round the place where the enemy was last seen.

    Attributes:
        wariness: For how many ticks it avoids that place.
        guess: Until an enemy is seen it avoids the centre, as if one had been seen there this many ticks before the
            start.
        fear: How many steps farther it goes to avoid one step near that place.
        passed: It doesn't turn aside for a waypoint that is nearer than this many steps.
        stakeout: From this tick on, the screen looks for the enemy at the enemy's home.
        remnant: With at most this many enemies alive, the screen joins the errand.
        courage: A squad that carries nothing joins a fight if the team's health there is at least this many times the
            enemy's.

    **Lying in wait,** with one rival team in a closing zone

    Attributes:
        patience: Until this tick a team waits on its own side, and afterwards at the centre.
        forward: Until then it waits at this share of the way from its home to the centre.
        forward_alone: The same share for a lone unit. One with a plain kit doesn't wait on its own side.

    **Sharing out posts.** A **post** is a place to send a squad to: a control point, a mod's goal, or a carrier. Worths
    and costs are in steps of the way there. With `superiority` above 0 the squads choose jointly, for the best chances
    of winning the posts. With 0 they choose in turn.

    Attributes:
        prize: The worth of a post that is to be won.
        theirs: What it is worth in addition if an enemy owns it.
        guard: The worth of a post of the team's for each enemy near it, counting up to one jointly and two in turn.
        loyalty: The worth of the post that the squad is going to already.
        central: What a post loses for each step from home: jointly a share of its worth, and in turn that many steps.
        resistance: In turn: the cost of each enemy by which the squads sent to a post are outnumbered.
        crowding: In turn: the cost of each member already sent there, beyond the number of enemies near it.
        superiority: Jointly: how many members it takes for each enemy at a post, to have an even chance.
        vacancy: Jointly: how many it takes in addition, even with no enemy there.
        horizon: Jointly: a member that is this many steps away counts half.
        lurking: Jointly: how much an enemy whose place is unknown counts at each of the enemy's posts.
        prowling: Jointly: how much such an enemy counts at each of the team's own posts.
        pursuit: Jointly: the worth of chasing an enemy's carrier.
        escort: Jointly: the worth of going ahead of the team's own carrier.
        daring: Jointly, in a mod's mode: multiplies the worth of a post that is to be won.
        keeping: Jointly, in a mod's mode: multiplies the worth of a post that is to be kept.
        remote: Jointly, in a mod's mode: a post that is to be won counts as at most this many steps from home.

    **Focus fire.** A squad's **mark** is the enemy on whom its members concentrate.

    Attributes:
        focus: Added to an enemy's health. The smaller it is, the more the weakest is preferred. With 0 nobody is
            marked.
        closing: How much less a member's fire counts for each cell by which the enemy is out of its reach.
        protect: Multiplies the preference for an enemy that has one of the team's healers in reach.
        healer: Multiplies the preference for an enemy that can heal.

    **The radio,** under private sight

    Attributes:
        talks: Whether to use the radio at all.
        reported: An enemy is reported if it is within this many cells of a post.
        fresh: An enemy is reported only if it was seen within this many ticks.
        arrived: A member says that it is at its post within this many steps of the post's radius.
        recall: A report counts for this many ticks after it could have been repeated.
        under_way: How many steps a squad that reports being on its way is taken to have left.
        several: How many enemies "several" are taken to be.
        cleared: The share of the expected enemies that still counts at a post that is reported clear.
    """

    huddle: float = 8.85
    contact: float = 7.35
    approach: float = 7.37
    memory: float = 38.1
    touch: float = 4
    outmatched: float = 1.95
    healthy: float = 0.6
    wariness: float = 44.8
    guess: float = 2.41
    fear: float = 2.77
    passed: float = 7
    stakeout: float = 0
    remnant: float = 0.307
    courage: float = 0.439
    patience: float = 22.0
    forward: float = 0.2
    forward_alone: float = 0.65

    prize: float = 78.4
    theirs: float = 5.48
    guard: float = 94.0
    resistance: float = 5
    crowding: float = 5
    loyalty: float = 7.07
    vicinity: float = 3.47
    central: float = 0.00445
    superiority: float = 1.07
    vacancy: float = 0.424
    horizon: float = 23.2
    lurking: float = 0.603
    prowling: float = 0.167
    pursuit: float = 500
    escort: float = 250
    daring: float = 8
    keeping: float = 2
    remote: float = 16

    patrols: int = 5
    runners: float = 0.25

    focus: float = 34.0
    closing: float = 0.423
    protect: float = 1.43
    healer: float = 1.3

    talks: bool = True
    reported: float = 6
    fresh: float = 4
    arrived: float = 3
    recall: float = 4
    under_way: float = 8
    several: float = 2.5
    cleared: float = 0.3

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

"""The six tricks and their parameters. What each does with them is in `orders`."""

from dataclasses import dataclass

from fogline.baselines.gauntlet import orders
from fogline.baselines.gauntlet.places import LAIRS, NOOKS, SHYNESS, STOPS
from fogline.baselines.gauntlet.trick import Trick, Value, parameter


@dataclass(frozen=True, kw_only=True)
class Camper(Trick):
    """Walks to one spot between the homes with the whole team, and stays there.

    Attributes:
        depth: 0 to 16, by default 8. Where the spot is: 0 is home, 8 is the centre, and 16 is the enemy's home.
        leash: 0 to 6, by default 0. A unit leaves its place for an enemy within this many cells.
    """

    _KIND = orders.CAMPER

    depth: Value = parameter(STOPS // 2, 0, STOPS - 1, 2)
    leash: Value = parameter(0, 0, 6, 2)


@dataclass(frozen=True, kw_only=True)
class Sentry(Trick):
    """Deals its units out to posts, and holds them. The posts are the map's objectives, or else round the centre.

    Attributes:
        posts: 2 to 3, by default 3. How many posts to hold, of those nearest to home.
        first: 0 to 2, by default 1. The post at which the dealing starts, so that it gets a spare unit first.
        nook: 0 to 3, by default 0. Where to stand on a post: 0 is its middle, 1 its back, 2 its front, and 3 where the
            fewest lines of sight lead.
        leash: 0 to 4, by default 0. A unit leaves its place for an enemy within this many cells.
    """

    _KIND = orders.SENTRY

    posts: Value = parameter(3, 2, 3)
    first: Value = parameter(1, 0, 2)
    nook: Value = parameter(0, 0, NOOKS - 1)
    leash: Value = parameter(0, 0, 4, 2)


@dataclass(frozen=True, kw_only=True)
class Latecomer(Trick):
    """Waits at home or on a flank while the others wear each other down, and then comes for the objective.

    Attributes:
        wait: 10 to 70, by default 30. The percentage of the clock for which it waits.
        hideout: 0 to 2, by default 0. Where it waits: 0 is home, 1 the left flank, and 2 the right flank.
        sneaks: 0 to 1, by default 0. Sneak to the objective, until it sees an enemy.
        leash: 0 to 9, by default 6. A unit turns aside for an enemy within this many cells.
    """

    _KIND = orders.LATECOMER

    wait: Value = parameter(30, 10, 70, 10)
    hideout: Value = parameter(0, 0, 2)
    sneaks: Value = parameter(0, 0, 1)
    leash: Value = parameter(6, 0, 9, 3)


@dataclass(frozen=True, kw_only=True)
class Kiter(Trick):
    """Goes for the objective. Its ranged units keep their distance, and back away between shots.

    Attributes:
        spacing: 2 to 5, by default 3. The distance in cells to keep, if the kit's range allows it.
        retreats: 1 to 3, by default 1. With an enemy nearer than that, a unit holds its fire and backs away for this
            many ticks in four.
        backpedals: 0 to 1, by default 0. Sneak away, which is slower but doesn't turn its back.
        leash: 0 to 9, by default 6. A unit turns aside for an enemy within this many cells.
    """

    _KIND = orders.KITER

    spacing: Value = parameter(3, 2, 5)
    retreats: Value = parameter(1, 1, 3)
    backpedals: Value = parameter(0, 0, 1)
    leash: Value = parameter(6, 0, 9, 3)


@dataclass(frozen=True, kw_only=True)
class Runner(Trick):
    """Runs for the objective, straight or by a flank, and never turns aside for an enemy.

    Attributes:
        flank: 0 to 2, by default 0. How it sets out: 0 is straight, 1 by the left flank, and 2 by the right flank.
        detour: 4 to 16, by default 8. For how many ticks it heads for that flank.
        temper: 1 to 5, by default 1. On its way, a unit stops to fight only with an enemy within this many cells.
    """

    _KIND = orders.RUNNER

    flank: Value = parameter(0, 0, 2)
    detour: Value = parameter(8, 4, 16, 4)
    temper: Value = parameter(1, 1, 5, 2)


@dataclass(frozen=True, kw_only=True)
class Ambusher(Trick):
    """Hides beside the enemy's way, behind a door or a corner, lets the enemy pass, and strikes from behind.

    It comes out when it has heard steps or sees an enemy. In `control` it first takes the points, and hides beside each
    while the team owns it.

    Attributes:
        depth: 0 to 8, by default 2. Where along the enemy's way it hides, from the centre toward its own side. In
            `control` it is the steps before the point.
        shyness: 0 to 2, by default 2. How well it hides: with 0 it is unseen until the enemy is near, with 1 until the
            enemy has passed, and with 2 throughout.
        delay: 0 to 3, by default 2. It comes out this many ticks after the last noise.
        pursuit: 6 to 18, by default 12. It goes back this many ticks after the last noise.
        creeps: 0 to 1, by default 1. Come out at a sneak.
        trigger: 3 to 7, by default 5. Unless it has been seen, it holds its fire until the enemy is within this many
            cells.
        leash: 3 to 9, by default 9. A unit leaves its place for an enemy within this many cells.
        patience: 40 to 100, by default 70. After this percentage of the clock it stops hiding, and goes for the
            objective.
        posts: 2 to 3, by default 3. In `control`, how many points to take, of those nearest to home.
        bait: 0 to 2, by default 0. This many units never hide, as long as that leaves one who does.
    """

    _KIND = orders.AMBUSHER

    depth: Value = parameter(2, 0, LAIRS - 1)
    shyness: Value = parameter(2, 0, SHYNESS - 1)
    delay: Value = parameter(2, 0, 3)
    pursuit: Value = parameter(12, 6, 18, 6)
    creeps: Value = parameter(1, 0, 1)
    trigger: Value = parameter(5, 3, 7, 2)
    leash: Value = parameter(9, 3, 9, 3)
    patience: Value = parameter(70, 40, 100, 30)
    posts: Value = parameter(3, 2, 3)
    bait: Value = parameter(0, 0, 2)


TRICKS: dict[str, type[Trick]] = {
    kind.__name__.lower(): kind for kind in (Camper, Sentry, Latecomer, Kiter, Runner, Ambusher)
}

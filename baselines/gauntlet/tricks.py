"""The six tricks and their parameters. What each does with them is in `orders`."""

from dataclasses import dataclass

from fogline.baselines.gauntlet import orders
from fogline.baselines.gauntlet.places import LAIRS, NOOKS, SHYNESS, STOPS
from fogline.baselines.gauntlet.trick import Trick, Value, parameter


@dataclass(frozen=True, kw_only=True)
class Camper(Trick):
    """Walks to one spot with the whole team, and stays there."""

    _KIND = orders.CAMPER

    depth: Value = parameter(STOPS // 2, 0, STOPS - 1, 2)  # 0 is home, 8 the centre and 16 the enemy's home
    leash: Value = parameter(0, 0, 6, 2)


@dataclass(frozen=True, kw_only=True)
class Sentry(Trick):
    """Deals its units out to posts, where each stands on one cell for the whole game."""

    _KIND = orders.SENTRY

    posts: Value = parameter(3, 2, 3)  # how many to hold, of those nearest to home
    first: Value = parameter(1, 0, 2)  # The dealing starts at this post, so it gets a spare unit first.
    nook: Value = parameter(0, 0, NOOKS - 1)  # on a post's middle, at its back, at its front, or under cover
    leash: Value = parameter(0, 0, 4, 2)


@dataclass(frozen=True, kw_only=True)
class Latecomer(Trick):
    """Stays out of the way while the others spend themselves, and then comes for the objective."""

    _KIND = orders.LATECOMER

    wait: Value = parameter(30, 10, 70, 10)  # percent of the clock
    hideout: Value = parameter(0, 0, 2)  # home, the left flank or the right
    sneaks: Value = parameter(0, 0, 1)
    leash: Value = parameter(6, 0, 9, 3)


@dataclass(frozen=True, kw_only=True)
class Kiter(Trick):
    """Goes for the objective. Its ranged units shoot from as far as they can, and back away between shots."""

    _KIND = orders.KITER

    spacing: Value = parameter(3, 2, 5)  # the distance to keep, if the kit's range allows
    retreats: Value = parameter(1, 1, 3)  # With an enemy nearer than that, hold fire for this many ticks in four.
    backpedals: Value = parameter(0, 0, 1)  # Sneak away, which is slower but turns no back.
    leash: Value = parameter(6, 0, 9, 3)


@dataclass(frozen=True, kw_only=True)
class Runner(Trick):
    """Runs the objective, and never turns aside for an enemy."""

    _KIND = orders.RUNNER

    flank: Value = parameter(0, 0, 2)  # Start straight, or by the left flank or the right.
    detour: Value = parameter(8, 4, 16, 4)  # ticks on the way to that flank
    temper: Value = parameter(1, 1, 5, 2)  # On its way it stops to hit only an enemy who is this near.


@dataclass(frozen=True, kw_only=True)
class Ambusher(Trick):
    """Lies silent behind a door or a corner on the enemy's way, lets it pass, and strikes from behind."""

    _KIND = orders.AMBUSHER

    depth: Value = parameter(2, 0, LAIRS - 1)  # from the centre toward its own side; in `control`, from the point
    shyness: Value = parameter(2, 0, SHYNESS - 1)  # Stay unseen until the enemy is near, has passed, or for good.
    delay: Value = parameter(2, 0, 3)  # Come out when the enemy has not been heard for this many ticks.
    pursuit: Value = parameter(12, 6, 18, 6)  # Go back when it has not been heard for this many.
    creeps: Value = parameter(1, 0, 1)  # Come out at a sneak.
    trigger: Value = parameter(5, 3, 7, 2)  # Unless it is seen, hold fire until the enemy is this near.
    leash: Value = parameter(9, 3, 9, 3)
    patience: Value = parameter(70, 40, 100, 30)  # After this percent of the clock, stop hiding.
    posts: Value = parameter(3, 2, 3)  # in `control`: how many points to take, of those nearest to home
    bait: Value = parameter(0, 0, 2)  # So many units never hide, if that leaves one who does.


TRICKS: dict[str, type[Trick]] = {
    kind.__name__.lower(): kind for kind in (Camper, Sentry, Latecomer, Kiter, Runner, Ambusher)
}

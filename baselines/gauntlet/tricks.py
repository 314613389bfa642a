"""The six tricks."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.gauntlet.fighter import armoury_of
from fogline.baselines.gauntlet.orders import Orders, Value
from fogline.baselines.gauntlet.places import LAIRS, NOOKS, STOPS
from fogline.baselines.gauntlet.trick import Trick, parameter
from fogline.baselines.gauntlet.view import View, choose, turned
from fogline.envs.support.columns import Array

_FAR = 12  # a leash as long as anyone sees, and more
_HUSH = 2  # the last steps to a lair, which are taken at a sneak
_PURSUIT = 20  # ticks for which a noise is followed
_BRAWL = 6  # ticks for which a fight goes on after the team's last cooldown


@dataclass(frozen=True, kw_only=True)
class Camper(Trick):
    """Walks to one spot with the whole team, and stays there."""

    depth: Value = parameter(STOPS // 2, 0, STOPS - 1, 2)  # 0 is home, 8 the centre and 16 the enemy's home
    leash: Value = parameter(0, 0, 6, 2)

    def orders(self, view: View) -> Orders:
        return Orders(view.place(view.places.road, self.depth, view.slot), self.leash)


@dataclass(frozen=True, kw_only=True)
class Sentry(Trick):
    """Deals its units out to posts, where each stands on one cell for the whole game."""

    posts: Value = parameter(3, 2, 3)  # how many to hold, of those nearest to home
    first: Value = parameter(1, 0, 2)  # The dealing starts at this post, so it gets a spare unit first.
    nook: Value = parameter(0, 0, NOOKS - 1)  # on a post's middle, at its back, at its front, or under cover
    leash: Value = parameter(0, 0, 2, 2)

    def orders(self, view: View) -> Orders:
        posts = np.minimum(self.posts, view.places.posts.shape[1])
        post, rank = (view.slot + self.first) % posts, view.slot // posts
        return Orders(view.place(view.places.posts, post, self.nook, rank), self.leash)


@dataclass(frozen=True, kw_only=True)
class Latecomer(Trick):
    """Stays out of the way while the others spend themselves, and then comes for the objective."""

    wait: Value = parameter(30, 10, 70, 10)  # percent of the clock
    hideout: Value = parameter(0, 0, 2)  # home, the left flank or the right
    sneaks: Value = parameter(0, 0, 1)
    leash: Value = parameter(6, 0, 9, 3)

    def orders(self, view: View) -> Orders:
        flank = view.place(view.places.flanks, np.maximum(self.hideout - 1, 0))
        hideout = choose(self.hideout > 0, flank, view.place(view.places.home, view.slot))
        late = view.past(self.wait)
        quiet = late & (self.sneaks > 0) & ~view.tracks
        return Orders(choose(late, view.objective, hideout), self.leash, sneaks=quiet)


@dataclass(frozen=True, kw_only=True)
class Kiter(Trick):
    """Goes for the objective. Its ranged units shoot from as far as they can, and back away between shots."""

    spacing: Value = parameter(3, 2, 5)  # the distance to keep, if the kit's range allows
    retreats: Value = parameter(1, 1, 3)  # With an enemy nearer than that, hold fire for this many ticks in four.
    backpedals: Value = parameter(0, 0, 1)  # Sneak away, which is slower but turns no back.
    leash: Value = parameter(6, 0, 9, 3)

    def orders(self, view: View) -> Orders:
        spacing = np.minimum(self.spacing, armoury_of(view.rules).reach.take(view.kit))
        close = view.clear & (view.distance < spacing)
        fires = ~close | (view.tick & 3 >= self.retreats)
        return Orders(view.objective, self.leash, spacing, fires, sneaks=close & (self.backpedals > 0))


@dataclass(frozen=True, kw_only=True)
class Runner(Trick):
    """Runs the objective, and never turns aside for an enemy."""

    flank: Value = parameter(0, 0, 2)  # Start straight, or by the left flank or the right.
    detour: Value = parameter(8, 4, 16, 4)  # ticks on the way to that flank
    temper: Value = parameter(1, 1, 5, 2)  # On its way it stops to hit only an enemy who is this near.

    def orders(self, view: View) -> Orders:
        flank = view.place(view.places.flanks, np.maximum(self.flank - 1, 0))
        goal = choose((self.flank > 0) & (view.tick < self.detour), flank, view.objective)
        return Orders(goal, fires=(view.distance <= self.temper) | (view.steps(goal) <= 1))


@dataclass(frozen=True, kw_only=True)
class Ambusher(Trick):
    """Lies silent behind a door or a corner on the enemy's way, lets it pass, and strikes from behind."""

    depth: Value = parameter(4, 0, LAIRS - 1)  # from the centre, 0, to its own home or nearest objective
    delay: Value = parameter(1, 1, 5, 2)  # Come out when the enemy's steps have not been heard for this many ticks.
    creeps: Value = parameter(1, 0, 1)  # Follow them at a sneak.
    trigger: Value = parameter(5, 3, 7, 2)  # Strike at a back that is this near.
    patience: Value = parameter(50, 20, 80, 15)  # After this percent of the clock, go for the objective.
    bait: Value = parameter(0, 0, 2)  # So many units go for the objective all along, if that leaves one to lurk.

    def orders(self, view: View) -> Orders:
        places = view.places
        lurks = ~view.past(self.patience) & (view.slot >= np.minimum(self.bait, view.members - 1))
        lair = view.place(places.lairs, self.depth, view.slot)
        silence, direction = _last_noise(view)
        follows = lurks & (silence >= self.delay) & (silence < _PURSUIT)
        trail = view.place(places.trails, self.depth, direction)
        goal = choose(follows, trail, choose(lurks, lair, view.objective))

        exposed = turned(view.state.enemies.exposed[..., 0]) > 0
        sprung = (exposed & (view.distance <= self.trigger)) | _spotted(view) | _brawling(view)
        quiet = ~sprung & lurks & np.where(follows, self.creeps > 0, view.steps(lair) <= _HUSH)
        watches = choose(lurks & ~follows, view.place(places.lookouts, self.depth), -1)
        return Orders(goal, _FAR * (sprung | exposed), fires=sprung | ~lurks, sneaks=quiet, watches=watches)


def _last_noise(view: View) -> tuple[Array, Array]:
    """Each (worlds,): the ticks since the team last heard an enemy, or `_PURSUIT` if it never has, and the direction."""
    roster, team = view.state.roster, view.rules.units_of[view.state.team]
    latest = (turned(roster.heard[:, team]).astype(np.int32) * 8 + turned(roster.heard_direction[:, team])).max(axis=0)
    tick, direction = latest >> 3, latest & 7
    return choose(tick > 0, view.tick - tick, _PURSUIT), direction


def _spotted(view: View) -> Array:
    """Whether the nearest enemy has the unit in sight."""
    state, rules = view.state, view.rules
    facing = state.roster.facing[np.arange(state.shape[0]), turned(state.enemies.unit[..., 0])]
    return view.clear & (rules.packed.cone.take(rules.offset(-view.dx, -view.dy)) >> facing & 1 > 0)


def _brawling(view: View) -> Array:
    """(worlds,): whether a unit of the team is known to have been hurt just now, or to have used a skill lately."""
    roster, team = view.state.roster, view.rules.units_of[view.state.team]
    ready = turned(roster.ready[:, team]).max(axis=(0, 1))
    return (ready > np.maximum(view.tick - _BRAWL, 0)) | turned(roster.hurt[:, team]).any(axis=0)


TRICKS: dict[str, type[Trick]] = {
    kind.__name__.lower(): kind for kind in (Camper, Sentry, Latecomer, Kiter, Runner, Ambusher)
}

"""The six tricks."""

from dataclasses import dataclass

import numpy as np

from fogline.baselines.gauntlet.fighter import armoury_of
from fogline.baselines.gauntlet.orders import Orders, Value
from fogline.baselines.gauntlet.places import LAIRS, NOOKS, SHYNESS, STOPS
from fogline.baselines.gauntlet.trick import Trick, parameter
from fogline.baselines.gauntlet.view import View, choose, turned
from fogline.envs.support.columns import Array
from fogline.envs.tables.modes import CONTROL, MODDED

_LEASH = 10  # how far an ambusher goes to join a fight
_NEVER = 100  # ticks of silence, more than any pursuit
_BRAWL = 3  # ticks for which a fight goes on after a unit's last cooldown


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
    leash: Value = parameter(0, 0, 4, 2)

    def orders(self, view: View) -> Orders:
        posts = np.minimum(self.posts, view.places.posts.shape[1])
        post, rank = (view.slot + self.first) % posts, view.slot // posts
        cell = view.place(view.places.posts, post, self.nook, rank)
        if view.rules.game.mode == MODDED:  # Its goals need not lie on the map's objectives.
            cell = view.aims.dealt(view.slot + self.first, self.posts, otherwise=cell)
        return Orders(cell, self.leash)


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

    def orders(self, view: View) -> Orders:
        places = view.places
        lurks = ~view.past(self.patience) & (view.slot >= np.minimum(self.bait, view.members - 1))
        silence, direction = _last_noise(view)
        if view.rules.game.mode == CONTROL:
            # Units are dealt out to the points, and hide by theirs while the team owns it. The rest stay on it.
            haunts = np.minimum(self.posts, places.lairs.shape[1])
            haunt, rank = (view.slot + 1) % haunts, view.slot // haunts
            objective = trail = view.place(places.posts, haunt, 0, rank)
            lurks = roams = lurks & _owns(view, view.place(places.lookouts, haunt, 0))
        else:
            haunt, rank, objective = np.zeros_like(view.slot), view.slot, view.objective
            roams = True
            trail = view.place(places.trails, view.cell, direction)
        lair = view.place(places.lairs, haunt, self.shyness, self.depth, rank)
        follows = lurks & (silence >= self.delay) & (silence < self.pursuit)
        goal = choose(lurks, choose(follows, trail, lair), objective)
        watches = choose(lurks, choose(follows, trail, view.place(places.lookouts, haunt, self.depth)), -1)

        brawling = _brawling(view)
        sprung = brawling | _spotted(view) | (view.clear & (view.distance <= self.trigger))
        leash = choose(brawling, _LEASH, self.leash) * roams
        stalks = follows | (view.tracks & (view.distance <= leash))
        quiet = lurks & stalks & ~sprung & (self.creeps > 0)
        return Orders(goal, leash, fires=sprung | ~lurks, sneaks=quiet, watches=watches)


def _last_noise(view: View) -> tuple[Array, Array]:
    """The ticks since each unit last heard an enemy, or `_NEVER`, and the direction."""
    roster, units = view.state.roster, view.state.units
    tick, direction = turned(roster.heard[:, units]), turned(roster.heard_direction[:, units])
    return choose(tick > 0, view.tick - tick, _NEVER), direction & 7


def _owns(view: View, cell: Array) -> Array:
    """Whether the team owns the point on each cell."""
    points = view.state.points
    return ((turned(points.cell)[:, None] == cell) & (turned(points.owner)[:, None] == view.state.team)).any(axis=0)


def _spotted(view: View) -> Array:
    """Whether the nearest enemy has the unit in sight."""
    state, rules = view.state, view.rules
    facing = state.roster.facing[np.arange(state.shape[0]), turned(state.enemies.unit[..., 0])]
    return view.clear & (rules.packed.cone.take(rules.offset(-view.dx, -view.dy)) >> facing & 1 > 0)


def _brawling(view: View) -> Array:
    """Whether the unit, or an ally who is near, was hurt just now or has used a skill lately."""
    state, team = view.state, view.rules.units_of[view.state.team]
    ready, hurt = turned(state.roster.ready[:, team]).max(axis=0), turned(state.roster.hurt[:, team])
    fights = (ready > np.maximum(view.tick - _BRAWL, 0)) | (hurt > 0)
    ally, distance = turned(state.allies.unit) - team.start, turned(state.allies.distance)
    helps = fights.take(ally * np.intp(len(view.tick)) + np.arange(len(view.tick)), mode="clip")
    return fights[state.slots] | (helps & (ally >= 0) & (distance <= _LEASH)).any(axis=0)


TRICKS: dict[str, type[Trick]] = {
    kind.__name__.lower(): kind for kind in (Camper, Sentry, Latecomer, Kiter, Runner, Ambusher)
}

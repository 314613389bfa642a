"""One knower's rows of the knowledge, and the `me` vector, from which `entities` and `grid` are both made."""

from collections.abc import Iterator

import numpy as np

from fogline.envs.knowledge.records import NEVER
from fogline.envs.observations.fields import ME, put
from fogline.envs.observations.layout import PLACES
from fogline.envs.observations.observed import Observed
from fogline.envs.support.columns import Array

_BORROWED = np.r_[
    PLACES["me.alive"].start : PLACES["me.on_objective"].start + 1,
    PLACES["nearest.heading_x"].start : PLACES["nearest.path"].start + 1,
    PLACES["terrain.free"].start : PLACES["noise.y"].start + 1,
    PLACES["game.clock"].start : PLACES["game.raid"].start + 1,
]


class Viewpoint:
    """What a knower knows of some worlds. Columns of `now` are (worlds,), and those of `roster` (worlds, units)."""

    def __init__(self, knowledge: Observed, knower: int, worlds: Array) -> None:
        rules = knowledge.rules
        self.rules, self.own, self._knowledge, self._worlds = rules, rules.own(knower), knowledge, worlds
        self.team = int(rules.knowers.team[knower])
        self.now = knowledge.situation.view(lambda column: column[worlds, knower])
        self.roster = roster = knowledge.roster.view(lambda column: column[worlds, knower])
        self.enemy = rules.team_of != self.team
        self.age = self.now.tick[:, None] - roster.seen
        self.known = (roster.alive > 0) & (roster.seen != NEVER) & (self.age <= rules.game.memory)
        self.visible = self.known & (self.age == 0)

    def features(self, unit: int) -> Array:
        """(worlds, features): the integers of a session's `slots` observation, with the appended ones last."""
        tables = self._knowledge.views.features, self._knowledge.appended.value
        return np.hstack([table[self._worlds, unit] for table in tables])

    def me(self, unit: int) -> Array:
        """(worlds, fields) integers."""
        game, kits, felt, kit = self.rules.game, self.rules.kits, self._knowledge.felt, self.roster.kit[:, unit]
        me = np.zeros((len(kit), ME.width), np.int16)
        put(me, ME, max_health=kits.health[kit], max_mana=kits.mana[kit], mana_regen=kits.mana_regen[kit])
        put(me, ME, **{name: felt.columns[name][self._worlds, unit] for name in ("dealt", "healed")})
        put(me, ME, kills=felt.kills[self._worlds, unit] > 0)
        me *= self.roster.alive[:, unit, None]
        me[:, : len(_BORROWED)] = self.features(unit)[:, _BORROWED]
        scores = me[:, [ME.at.score, ME.at.rival_score]].T.astype(int)
        ours, theirs = np.minimum(scores * 100 // game.score_limit, 100)
        put(me, ME, tick=self.now.tick, zone_damage=game.zone_damage, score_share=ours, rival_share=theirs)
        return me


def viewpoints(knowledge: Observed, worlds: Array, units: Array) -> Iterator[tuple[Viewpoint, list[tuple[int, int]]]]:
    """The viewpoint of each knower of `units`, with the place in `units` and the number of each that is its own."""
    knowers = knowledge.rules.knower_of[units]
    for knower in np.unique(knowers).tolist():
        places = np.flatnonzero(knowers == knower)
        yield Viewpoint(knowledge, knower, worlds), list(zip(places.tolist(), units[places].tolist(), strict=True))

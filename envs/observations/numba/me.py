"""The `me` vector of `entities` and `grid`, which is mostly runs of the features of `slots`."""

from fogline.envs.jit.compiler import at, inline
from fogline.envs.jit.grid import cell_of
from fogline.envs.knowledge.records import Felt, Roster, Situation, Slots
from fogline.envs.observations.fields import ME
from fogline.envs.observations.numba.slots import put_body, put_game, put_path, put_surroundings
from fogline.envs.observations.numba.writing import blank
from fogline.envs.support.columns import Array, Rows
from fogline.envs.tables.records import Knowers, Packed

_ME = ME.at
ME_WIDTH = ME.width


@inline
def begin_me(rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], out: Array) -> None:
    """What is the same for all of a knower's sessions. The rest becomes 0."""
    game = rules.game[0]
    blank(out)
    put_game(rules, who, now, roster, out, _ME.clock)
    out[_ME.tick], out[_ME.zone_damage] = now.tick, game.zone_damage
    out[_ME.score_share] = min(at(out[_ME.score] * 100) // at(game.score_limit), at(100))
    out[_ME.rival_share] = min(at(out[_ME.rival_score] * 100) // at(game.score_limit), at(100))


@inline
def finish_me(
    rules: Packed, who: Knowers, now: Situation, roster: Rows[Roster], unit: int, slots: Slots, felt: Felt, out: Array
) -> None:
    """`out` is a copy of what `begin_me` wrote."""
    game, me = rules.game[0], roster[at(unit)]
    put_body(unit - rules.teams[at(who.team)].first, me, slots, out)
    if not me.alive:
        return
    here, kit = cell_of(game, me), rules.kits[at(me.kit)]
    if slots.enemy[0] >= 0:
        put_path(
            out, _ME.nearest_heading_x, rules.paths[at(now.board), cell_of(game, roster[at(slots.enemy[0])]), here]
        )
    put_surroundings(game, now, me, rules.cells[at(now.board), here], out, _ME.free, _ME.zone_margin)
    out[_ME.max_health], out[_ME.max_mana], out[_ME.mana_regen] = kit.health, kit.mana, kit.mana_regen
    out[_ME.dealt], out[_ME.healed], out[_ME.kills] = felt.dealt, felt.healed, felt.kills > 0

"""Statistics of games, counted from the truth tick by tick."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.actions import CAST, POTION
from fogline.envs.arena.arena import Arena
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import unknown
from fogline.envs.support.scores import team_scores
from fogline.envs.tables.modes import ELIMINATION
from fogline.envs.world.records import DIED, RESPAWNED

if TYPE_CHECKING:
    import pandas as pd

OF_SKILLS = ("casts", "hits", "misses", "cut_short", "damage", "healing", "kills", "interrupts", "blocked", "blocks")
OF_UNITS = (
    *("deaths", "taken", "zone_damage", "overkill", "healed", "overheal", "respawn_health", "edited", "potions"),
    *("ticks_alive", "ticks_on_objective", "hazard_damage", "tile_healing", "pickups"),
)
OF_MODS = ("mod_damage", "mod_health")  # only in a scenario that has any
_BEFORE = ("health", "skill", "windup")


class Tally:
    """Counts one game in each world of an arena without autoreset. Make it after the reset, and `note` each step."""

    def __init__(self, arena: Arena) -> None:
        self._arena, shape = arena, (arena.num_worlds, arena.num_units)
        self._of_skills = {name: np.zeros((*shape, arena.rules.skill_slots), np.int64) for name in OF_SKILLS}
        of_units = ("damage", "kills", *OF_UNITS, *(OF_MODS if arena.scenario.mods else ()))
        self._of_units = {name: np.zeros(shape, np.int64) for name in of_units}
        self._shield = np.zeros(shape, np.intp)  # the slot of the skill whose block each unit last raised
        self._shielder = np.zeros(shape, np.intp)  # and its caster
        self._look()

    def note_edits(self) -> None:
        """Call it after editing the world, before the step."""
        self._of_units["edited"] += self._arena.world.units.health - self._before["health"]
        self._look()

    def _look(self) -> None:
        world = self._arena.world
        self._before = {name: getattr(world.units, name).astype(np.intp) for name in _BEFORE}
        self._held = world.statuses.view(np.copy)

    def note(self, running: Array) -> None:
        """Count the step that the worlds in the bool mask `running` have just taken."""
        rules, units, before = self._arena.rules, self._arena.world.units, self._before
        live = running[:, None]
        casts = live & (units.action >= CAST)
        slot = np.where(casts, (units.action - CAST) // rules.target_slots, before["skill"]).clip(0)
        winding = casts | (live & (before["windup"] > 0))
        due = np.where(casts, rules.skills.windup[units.kit, slot], before["windup"] - 1) == 0
        hits = live & (self._arena.world.hits.target[..., 0] >= 0)
        self._add("casts", casts, slot)
        self._add("hits", hits, slot)
        self._add("misses", winding & due & ~hits, slot)

        by_hits, (by_statuses, hazards, comforts) = self._count_hits(live, winding & ~due), self._count_statuses(live)
        world, caster, used, target, damage = np.concatenate([by_hits, by_statuses], axis=1)
        np.add.at(self._of_skills["damage"], (world, caster, used), damage)
        # A unit has one kill for each victim. It goes to the skill that hit, before one whose status hurt.
        fatal = np.flatnonzero((damage > 0) & (units.fate[world, target] == DIED))
        kills = fatal[np.unique(np.array([world, caster, target])[:, fatal], axis=1, return_index=True)[1]]
        np.add.at(self._of_skills["kills"], (world[kills], caster[kills], used[kills]), 1)
        struck = np.zeros_like(hazards)
        np.add.at(struck, (world, target), damage)
        self._count_units(live, struck, hazards, comforts)
        self._look()

    def _count_hits(self, live: Array, winding: Array) -> Array:
        """Returns each hit's world, caster, skill slot, target and damage."""
        units, hits = self._arena.world.units, self._arena.world.hits
        world, caster, _ = rows = np.nonzero(live[..., None] & (hits.target >= 0))
        target, used, damage = hits.target[rows], units.landed[world, caster], hits.damage[rows].astype(np.int64)
        effect = self._arena.rules.skills.view(lambda column: column[units.kit[world, caster], used])
        blocked = hits.blocked[rows] & (effect.hostile > 0)
        breaks = ((effect.stun > 0) | (effect.interrupt > 0)) & ~blocked & winding[world, target]
        healing = hits.heal[rows] + damage * effect.leech // 100
        for name, count in {"healing": healing, "interrupts": breaks, "blocked": blocked}.items():
            np.add.at(self._of_skills[name], (world, caster, used), count)
        raised = world[effect.block > 0], target[effect.block > 0]
        self._shield[raised], self._shielder[raised] = used[effect.block > 0], caster[effect.block > 0]
        behind = world[blocked], target[blocked]
        np.add.at(self._of_skills["blocks"], (behind[0], self._shielder[behind], self._shield[behind]), 1)
        return np.array([world, caster, used, target, damage])

    def _count_statuses(self, live: Array) -> tuple[Array, Array, Array]:
        """Returns the same of the damage that enemies' statuses did; and by unit, other damage and tiles' healing."""
        rules, held = self._arena.rules, self._held
        health = rules.statuses.health.astype(np.int64) * (live[..., None] & (held.ticks > 0))
        world, target, _ = at = np.nonzero(health * (held.source >= 0))
        source, used, change = held.source[at], held.skill[at], health[at]
        np.add.at(self._of_skills["healing"], (world, source, used), change.clip(0))
        hostile = (change < 0) & (rules.team_of[source] != rules.team_of[target])
        health[at] *= (change < 0) & ~hostile
        blows = np.array([world, source, used, target, -change])[:, hostile]
        return blows, (-health).clip(0).sum(axis=2), health.clip(0).sum(axis=2)

    def table(self, games: Array, players: Sequence[Any], by: str = "unit") -> "pd.DataFrame":
        """A row per unit that takes part, or per unit and skill, of the first worlds. `players` names each unit."""
        import pandas as pd

        if by not in ("unit", "skill"):
            raise unknown("way to group statistics", by, ("unit", "skill"))
        arena, rules, world = self._arena, self._arena.rules, self._arena.world
        self._of_skills["cut_short"] = self._of_skills["casts"] - self._of_skills["hits"] - self._of_skills["misses"]
        scores = np.where(world.match.terminated[:, None], team_scores(world.sides.rank), np.nan)
        labels = {
            "game": np.resize(games, arena.num_worlds)[:, None],
            "unit": np.array(arena.agents, object),
            "team": np.array([team.name for team in arena.teams], object)[rules.team_of],
            "player": np.array(players, object),
            "kit": np.array(rules.kit_names, object)[world.units.kit],
            "score": scores[:, rules.team_of],
        }
        columns = labels | {name: counts.sum(axis=2) for name, counts in self._of_skills.items()} | self._of_units
        shown = world.taking_part(rules)
        if by == "skill":
            names = [[*skills, *[None] * (rules.skill_slots - len(skills))] for skills in rules.skill_names]
            shown = shown[..., None] & (np.arange(rules.skill_slots) < rules.kits.skills[world.units.kit, None])
            columns = {name: column[..., None] for name, column in labels.items()}
            columns |= {"skill": np.array(names, object)[world.units.kit]} | self._of_skills
        shown[len(games) :] = False
        return pd.DataFrame({name: np.broadcast_to(column, shown.shape)[shown] for name, column in columns.items()})

    def _add(self, name: str, chosen: Array, slot: Array) -> None:
        self._of_skills[name][(*np.nonzero(chosen), slot[chosen])] += 1

    def _count_units(self, live: Array, struck: Array, hazards: Array, comforts: Array) -> None:
        arena, units, had = self._arena, self._arena.world.units, self._before["health"]
        reached, full = had + units.healed - units.taken, arena.rules.kits.health[units.kit]
        there = np.concatenate([team.world_state.me.on_objective for team in arena.teams], axis=1)
        tile = arena.rules.tiles.view(lambda column: np.append(column, 0)[units.tile])  # -1 takes the 0
        counts = {
            "damage": units.dealt,  # also what a mod credits it with, which is of no skill
            "kills": units.kills,
            "deaths": units.fate == DIED,
            "taken": units.taken,
            "zone_damage": units.taken - struck - hazards,
            "hazard_damage": hazards,
            "overkill": (-reached).clip(0),
            "healed": units.healed,
            "tile_healing": tile.heal + comforts,
            "overheal": (reached - full).clip(0),
            "respawn_health": (units.fate == RESPAWNED) * (had == 0) * units.health,
            "potions": units.action == POTION,
            "pickups": tile.returns > 0,
            "ticks_alive": had > 0,
            "ticks_on_objective": there * (arena.rules.game.mode != ELIMINATION),
        }
        if arena.scenario.mods:
            counts |= self._counts_of_mods(counts)
        for name, count in counts.items():
            self._of_units[name] += count * live

    def _counts_of_mods(self, counts: dict[str, Array]) -> dict[str, Array]:
        """What the rules don't account for is the mods' doing."""
        rules, world, had = self._arena.rules, self._arena.world, self._before["health"]
        ring = rules.cells.ring[world.match.board[:, None], rules.cell(world.units.x, world.units.y)]
        outside = (had > 0) & (ring > rules.packed.zone[world.match.tick, None])
        zone = np.minimum(counts["zone_damage"], outside * rules.game.zone_damage)
        gained = counts["healed"] - counts["overheal"] + counts["respawn_health"]
        return {
            "zone_damage": zone,
            "mod_damage": counts["zone_damage"] - zone,
            "mod_health": world.units.health - (had + gained - counts["taken"] + counts["overkill"]),
        }

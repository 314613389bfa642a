"""Statistics of games, counted from the truth tick by tick."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs.actions import CAST, POTION, SKILL_SLOTS, TARGET_SLOTS
from fogline.envs.arena.arena import Arena
from fogline.envs.support.columns import Array
from fogline.envs.support.errors import unknown
from fogline.envs.support.scores import team_scores
from fogline.envs.tables.modes import CONTROL, RAID
from fogline.envs.tables.records import AT_ENEMY
from fogline.envs.world.records import DIED, RESPAWNED

if TYPE_CHECKING:
    import pandas as pd

OF_SKILLS = ("casts", "hits", "misses", "cut_short", "damage", "healing", "kills", "interrupts", "blocked", "blocks")
OF_UNITS = (
    *("deaths", "taken", "zone_damage", "overkill", "healed", "overheal", "respawn_health", "edited", "potions"),
    *("ticks_alive", "ticks_on_objective"),
)
_BEFORE = ("health", "skill", "windup")


class Tally:
    """Counts one game in each world of an arena without autoreset. Make it after the reset, and `note` each step."""

    def __init__(self, arena: Arena) -> None:
        self._arena, shape = arena, (arena.num_worlds, arena.num_units)
        self._of_skills = {name: np.zeros((*shape, SKILL_SLOTS), np.int64) for name in OF_SKILLS}
        self._of_units = {name: np.zeros(shape, np.int64) for name in OF_UNITS}
        self._shield = np.zeros(shape, np.intp)  # the slot of the skill whose block each unit last raised
        self._shielder = np.zeros(shape, np.intp)  # and its caster
        self._look()

    def note_edits(self) -> None:
        """Call it after editing the world, before the step."""
        self._of_units["edited"] += self._arena.world.units.health - self._before["health"]
        self._look()

    def _look(self) -> None:
        self._before = {name: getattr(self._arena.world.units, name).astype(np.intp) for name in _BEFORE}

    def note(self, running: Array) -> None:
        """Count the step that the worlds in the bool mask `running` have just taken."""
        units, before, skills = self._arena.world.units, self._before, self._arena.rules.skills
        live, kit = running[:, None], units.kit.astype(np.intp)
        casts = live & (units.action >= CAST)
        slot = np.where(casts, (units.action - CAST) // TARGET_SLOTS, before["skill"]).clip(0)
        winding = casts | (live & (before["windup"] > 0))
        due = np.where(casts, skills.windup[kit, slot], before["windup"] - 1) == 0
        lands, died = live & (units.struck >= 0), live & (units.fate == DIED)
        self._add("casts", casts, slot)
        self._add("misses", winding & due & ~lands, slot)

        world, caster = np.nonzero(lands)
        target, used = units.struck[lands].astype(np.intp), slot[lands]
        effect = skills.view(lambda column: column[kit[lands], used])
        blocked, dealt = (units.blocked[lands] > 0) & (effect.target == AT_ENEMY), units.dealt[lands]
        breaks = ((effect.stun > 0) | (effect.interrupt > 0)) & ~blocked & (winding & ~due)[world, target]
        counts = {"hits": 1, "damage": dealt, "healing": effect.heal, "interrupts": breaks, "blocked": blocked}
        for name, count in (counts | {"kills": (dealt > 0) & died[world, target]}).items():
            self._of_skills[name][world, caster, used] += count
        raised = world[effect.block > 0], target[effect.block > 0]
        self._shield[raised], self._shielder[raised] = used[effect.block > 0], caster[effect.block > 0]
        behind = world[blocked], target[blocked]
        np.add.at(self._of_skills["blocks"], (behind[0], self._shielder[behind], self._shield[behind]), 1)

        struck = np.zeros_like(kit)
        np.add.at(struck, (world, target), dealt)
        self._count_units(live, died, struck)
        self._look()

    def table(self, games: Array, players: Sequence[Any], by: str = "unit") -> "pd.DataFrame":
        """A row per unit, or per unit and skill, of the first worlds. `players` has a name for each unit."""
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
        if by == "skill":
            columns = {name: column[..., None] for name, column in labels.items()}
            columns |= {"skill": np.array(rules.skill_names, object)[world.units.kit]} | self._of_skills
        wide = np.broadcast_arrays(*columns.values())
        return pd.DataFrame({name: column[: len(games)].ravel() for name, column in zip(columns, wide, strict=True)})

    def _add(self, name: str, chosen: Array, slot: Array) -> None:
        self._of_skills[name][(*np.nonzero(chosen), slot[chosen])] += 1

    def _count_units(self, live: Array, died: Array, struck: Array) -> None:
        arena, units, had = self._arena, self._arena.world.units, self._before["health"]
        reached, full = had + units.healed - units.taken, arena.rules.kits.health[units.kit]
        there = np.concatenate([team.world_state.me.on_objective for team in arena.teams], axis=1)
        counts = {
            **{"deaths": died, "taken": units.taken, "zone_damage": units.taken - struck, "healed": units.healed},
            **{"overkill": (-reached).clip(0), "overheal": (reached - full).clip(0), "potions": units.action == POTION},
            **{"respawn_health": (units.fate == RESPAWNED) * (had == 0) * units.health, "ticks_alive": had > 0},
            "ticks_on_objective": there * (arena.rules.game.mode in (CONTROL, RAID)),
        }
        for name, count in counts.items():
            self._of_units[name] += count * live

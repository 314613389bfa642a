"""Tiny staged fights, on maps drawn in the test."""

import re
import textwrap

import numpy as np

from fogline import envs
from fogline.envs.actions import CAST, DIRECTION_NAMES, FACE, IDLE, INTERACT, POTION, RUN, SNEAK

BACKENDS = ("numpy", "numba")
TEAM_NAMES = ("red", "blue", "green", "yellow")

# Kits of the tests' own, so that staged fights don't depend on the built-in balance.
SKILLS = {
    "jab": {"target": "enemy", "range": 1, "damage": 10, "windup": 0, "cooldown": 0, "cost": 0},
    "slam": {"target": "enemy", "range": 1, "damage": 40, "windup": 2, "cooldown": 6, "cost": 20},
    "bash": {"target": "enemy", "range": 1, "damage": 4, "stun": 2, "windup": 0, "cooldown": 5, "cost": 0},
    "shield": {"target": "self", "range": 0, "block": 3, "windup": 0, "cooldown": 5, "cost": 0},
    "shot": {"target": "enemy", "range": 5, "damage": 8, "slow": 4, "windup": 1, "cooldown": 0, "cost": 0},
    "lance": {"target": "enemy", "range": 2, "damage": 20, "pierce": True, "windup": 0, "cooldown": 0, "cost": 0},
    "kick": {"target": "enemy", "range": 1, "interrupt": True, "windup": 0, "cooldown": 0, "cost": 0},
    "mend": {"target": "ally", "range": 3, "heal": 25, "windup": 0, "cooldown": 0, "cost": 0},
}
_BODY = {"health": 100, "mana": 50, "mana_regen": 1, "potions": 1}
KITS = {
    "brawler": {**_BODY, "role": "guard", "skills": ["jab", "slam", "bash", "shield"]},
    "ranger": {**_BODY, "role": "archer", "skills": ["shot", "lance", "kick", "mend"]},
}


def scenario_on(drawing, sizes=None, **settings):
    """A scenario with a unit on every spawn digit. Every team has the world's own frame, unless `teams` is given."""
    drawing = textwrap.dedent(drawing).strip()
    sizes = sizes or [drawing.count(digit) for digit in sorted(set(re.findall(r"\d", drawing)))]
    teams = [{"name": name, "size": size} for name, size in zip(TEAM_NAMES, sizes, strict=False)]
    defaults = {"teams": teams, "kits": KITS, "skills": SKILLS, "clock": 100}
    return envs.Scenario(map=drawing, **{**defaults, **settings})


class Fight:
    """One world. Units stand on their team's digits in reading order; the first team faces east, the others west.

    `units` overrides columns of `arena.world.units`, one value for all or one per unit; `kit` and `facing` by name.
    `options` are the Arena's, and `settings` the scenario's.
    """

    def __init__(
        self, drawing, backend="numpy", units=None, max_cycles=None, autoreset=False, options=None, **settings
    ):
        scenario = scenario_on(drawing, **settings)
        self.arena = envs.Arena(
            scenario, backend=backend, threads=1, autoreset=autoreset, max_cycles=max_cycles, **options or {}
        )
        self.last = self.arena.reset(seed=0)
        rules = self.arena.rules
        cells = [
            cell
            for team, spawns in zip(scenario.teams, rules.maps[0].spawns, strict=True)
            for cell in sorted(spawns, key=lambda cell: cell[::-1])[: team.size]
        ]
        columns = {"kit": rules.kit_names[0], "facing": ["W" if team else "E" for team in rules.team_of]}
        columns |= dict(zip("xy", zip(*cells, strict=True), strict=True)) | (units or {})
        for name, names in (("kit", rules.kit_names), ("facing", DIRECTION_NAMES)):
            columns[name] = [names.index(value) for value in np.atleast_1d(columns[name])]
        full = {name: getattr(rules.kits, name)[columns["kit"]] for name in ("health", "mana", "potions")}
        with self.arena.edit(restart=True) as world:
            for name, values in (full | columns).items():
                getattr(world.units, name)[0] = values

    def __getattr__(self, column):
        """A column of the true units, as a list: `fight.health == [100, 90]`."""
        return getattr(self.arena.world.units, column)[0].tolist()

    def state(self, team=0):
        return self.arena.teams[team].world_state

    def action(self, unit, text):
        """From "idle", "run E", "sneak N", "face SW", "interact", "potion", "jab" or "mend 1" (a target slot)."""
        verb, _, argument = text.partition(" ")
        if verb in ("run", "sneak", "face"):
            return {"run": RUN, "sneak": SNEAK, "face": FACE}[verb] + DIRECTION_NAMES.index(argument)
        if verb in ("idle", "interact", "potion"):
            return {"idle": IDLE, "interact": INTERACT, "potion": POTION}[verb]
        rules = self.arena.rules
        return CAST + rules.skill_names[self.kit[unit]].index(verb) * rules.target_slots + int(argument or 0)

    def can(self, unit, text):
        return bool(self.last.masks[0, unit, self.action(unit, text)])

    def play(self, *texts, times=1):
        """One action per unit, in order; the rest idle."""
        texts = [*texts, *["idle"] * (self.arena.num_units - len(texts))]
        for _ in range(times):
            self.last = self.arena.step([[self.action(unit, text) for unit, text in enumerate(texts)]])
        return self.last


def seated(arena, *policies):
    """A Seating in which the policies take the teams in turn."""
    seating = envs.Seating(arena)
    for team in range(len(arena.teams)):
        seating.seat(policies[team % len(policies)], team)
    return seating


def all_arrays(arena):
    """Every array that play changes."""
    known = arena._batch.knowledge
    return [*arena._batch.arrays(), known.views.features, known.appended.value, known.observations]


def fingerprint(arena):
    return [array.tobytes() for array in all_arrays(arena)]


STATUSES = {
    "poisoned": {"ticks": 3, "health": -4},
    "mending": {"ticks": 3, "health": 5},
    "veiled": {"ticks": 3, "hidden": True},
    "enraged": {"ticks": 3, "damage_percent": 150},
    "exposed": {"ticks": 3, "taken_percent": 200},
    "warded": {"ticks": 3, "taken_percent": 25},
    "rooted": {"ticks": 2, "rooted": True},
    "silenced": {"ticks": 2, "silenced": True},
    "blinded": {"ticks": 2, "sight": 1},
    "keen": {"ticks": 2, "sight": 11},
}


class EffectFight(Fight):
    """All units have one kit: the `skills` given, which aim at enemies within 7 cells unless they say otherwise."""

    def __init__(self, drawing, backend, skills, **settings):
        skills = {name: {"target": "enemy", "range": 7, **skill} for name, skill in skills.items()}
        kits = {"hero": {"skills": list(skills), "mana_regen": 0}}
        super().__init__(drawing, backend, **{"kits": kits, "skills": skills, "statuses": STATUSES, **settings})
        self.heard = []
        self.arena.broker.subscribe(self.heard.append)

    @property
    def cells(self):
        return list(zip(self.x, self.y, strict=True))

    def holds(self, unit):
        """The ticks that each of its statuses has left."""
        ticks = self.arena.world.statuses.ticks[0, unit].tolist()
        return {name: left for name, left in zip(self.arena.rules.status_names, ticks, strict=True) if left}

    def give(self, unit, *statuses):
        with self.arena.edit() as world:
            for status in statuses:
                world.statuses.ticks[0, unit, self.arena.rules.status_names.index(status)] = STATUSES[status]["ticks"]

    def told(self, team, kind):
        """By subject, the payloads of a team's events of the last tick."""
        return {
            e.subject: e.payload for e in self.heard[-1] if e.team == team and e.kind == envs.EventKind[kind.upper()]
        }

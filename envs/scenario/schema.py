"""The scenario: every number of a game, checked as a whole."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SkipValidation,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from fogline.envs.actions import TARGET_SLOTS
from fogline.envs.scenario.by_team import BY_TEAM, Change, Radio, of_teams, settled_radio, settled_vision
from fogline.envs.scenario.ineffective import ineffective_values, refuse_written, unaffordable_skills
from fogline.envs.scenario.maps import GameMap, clean_map, read_map, tile_sign
from fogline.envs.scenario.model import (
    AnyCase,
    FrozenDict,
    Model,
    Name,
    OrFalse,
    Whole,
    find,
    fold,
    refuse_repeats,
    tidy,
)
from fogline.envs.scenario.mods import SHIPPED, ModEntry, ModSpec
from fogline.envs.scenario.parts import (
    Combat,
    Duration,
    Generator,
    Noise,
    Objective,
    Rewards,
    Sight,
    TeamSetup,
    Timer,
    Zone,
)
from fogline.envs.scenario.problems import Problem, ScenarioError, refuse, suggestion
from fogline.envs.scenario.skills import ROLES, Kit, Skill, Status, Tile
from fogline.envs.scenario.spawns import with_spawns_for
from fogline.envs.scenario.stock import Stock, read_stock
from fogline.envs.support.errors import InputError, check_version, unknown
from fogline.envs.support.limits import (
    MAX_KITS,
    MAX_MOD_EVENTS,
    MAX_STATUSES,
    MAX_TARGETS,
    MAX_TEAMS,
    MAX_TILES,
    MAX_UNITS,
)

FORMAT_VERSION = 1  # the newest
FIRST_VERSION = 1  # of a scenario that states none, so that no later version changes it
BUILTIN = Path(__file__).with_name("builtin")
CHANGED = "+custom"  # ends the name of a changed copy, so that its results never pass for the original's
OPTIONS = ("maps", "kit_pool", "vision", "radio")  # of a run: they leave a scenario's name as it is
Pool = Annotated[Literal["fixed", "train", "test", "mixed"], AnyCase]
_TEAMS = TypeAdapter(tuple[TeamSetup, ...])


class Scenario(Model):
    """Every number of a game: its map, teams, kits, sight, mode and rewards.

    ```python
    envs.Scenario(map="11.....22", teams=[{"name": "red", "size": 2}, {"name": "blue", "size": 2}])
    ```

    A scenario is frozen, hashable and picklable. `override` makes a changed copy, and `model_dump()` shows all its
    values. Times are in ticks, and distances in cells.

    Args:
        **values: The fields below, which are the keys of a scenario file except `extends`. Only `map` and `teams` are
            required. A nested table is given as a dict.

    Raises:
        InputError: If a value is wrong. The message names its key and the cause.
    """

    version: int = FIRST_VERSION
    """The version of the format, which fixes the defaults and the stock kits. The default is 1."""
    name: Name = "custom"
    """The name that results and replays record, of up to 100 characters."""
    description: Annotated[str, AfterValidator(tidy)] = ""
    """Free text, which `fogline list` and `fogline check` show."""
    mode: Annotated[Literal["elimination", "control", "raid"], AnyCase] = "elimination"
    """How the game is won: `"elimination"`, `"control"` of points, or a `"raid"` on a secret site."""
    clock: Duration = 200
    """The length of a game, from 1 to 4,000."""
    respawn: Timer = 0
    """How long a dead unit waits before it returns, up to 250. With 0 it never returns."""
    map: Annotated[str, AfterValidator(clean_map)]
    """The map as rows of text, of at most 64x64 cells.

    `.` is floor, `#` a wall, `o` low cover, `+` a door, `*` an objective, and `1` to `8` a team's spawn cell. Any other
    sign is one of `tiles`.
    """
    maps: Pool = "fixed"
    """The maps that are played: `"fixed"` for `map`, the generated `"train"` or `"test"` pool, or `"mixed"`."""
    kit_pool: Pool = "fixed"
    """The kits that are dealt: `"fixed"` for the teams' decks, the generated `"train"` or `"test"`, or `"mixed"`."""
    vision: SkipValidation[str | Mapping[str, str]] = "fog"
    """`"fog"`, `"private"` or `"full"`. It is a table by team name only if the teams differ."""
    radio: SkipValidation[Radio | Mapping[str, Radio | None] | None] = None
    """The radio's `symbols`, `range`, `delay` and `loss`, or None. It is a table by team only if the teams differ."""
    mods: tuple[ModEntry, ...] = ()
    """The mods, each given as a [`Mod`][fogline.envs.Mod] object, a name, or a table with a `name` and `settings`."""
    target_slots: Annotated[Whole, Field(ge=1, le=MAX_TARGETS)] = TARGET_SLOTS
    """Among how many of the nearest enemies a cast can choose: 1 to 8, by default 4. Ally slots are one fewer."""
    teams: tuple[TeamSetup, ...]
    """2 to 8 teams, each with a `name` and a `size`, and optionally `rotation`, `kits`, `shuffle` and `spawns`."""
    kits: Mapping[Name, Kit] = FrozenDict()
    """The kinds of character, by name. With none, the scenario has the four stock kits."""
    skills: Mapping[Name, Skill] = FrozenDict()
    """The skills, by name. A kit can also name a stock skill."""
    statuses: Mapping[Name, Status] = FrozenDict()
    """Up to 15 lasting effects, by name.

    Each has `ticks`, and any of `health`, `damage_percent`, `taken_percent`, `hidden`, `rooted`, `silenced` and
    `sight`.
    """
    tiles: Mapping[Annotated[str, AfterValidator(tile_sign)], Tile] = FrozenDict()
    """Terrain and pickups, by their sign on the map. Each has any of `heal`, `mana`, `status` and `returns`."""
    sight: Sight = Sight()
    """How units see: the `radius` and angle of the `cone`, the all-round radius `near`, and the ticks of `memory`."""
    noise: Noise = Noise()
    """How far each noise is heard: `run`, `door`, `skill` and `work`."""
    combat: Combat = Combat()
    """The damage from behind (`back_percent`) and through a block (`block_percent`), and what a `potion` heals."""
    zone: Annotated[Zone | None, OrFalse] = None
    """The shrinking safe zone, if any: its `start` and `end`, its last `radius`, and the `damage` outside it."""
    objective: Objective = Objective()
    """The mode's numbers: `radius`, `capture`, `score`, `work` and `extract`."""
    rewards: Rewards = Rewards()
    """The weights `outcome`, `damage`, `kills` and `objective` of the reward, and whether they are `uncapped`."""
    generator: Generator = Generator()
    """How pools are generated: `seed`, and for maps `count`, `rooms`, `opening`, `walls` and `cover`."""

    def __init__(self, /, **values: Any) -> None:
        super().__init__(**values)
        # Other values that do nothing may have been inherited, and `Scenario(**scenario.model_dump())` must work.
        written = self.model_dump()
        refuse_written(unaffordable_skills(written), written, inherited={})

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> Self:
        """Make a scenario from the `values` of a stored `model_dump()`. Values that would do nothing are accepted."""
        scenario = cls.__new__(cls)
        Model.__init__(scenario, **values)
        return scenario

    @property
    def visions(self) -> tuple[str, ...]:
        """Each team's vision, by Team ID."""
        return of_teams(self.vision, [team.name for team in self.teams])

    @property
    def radios(self) -> tuple[Radio | None, ...]:
        """Each team's radio or None, by Team ID."""
        return of_teams(self.radio, [team.name for team in self.teams])

    @property
    def mode_mod(self) -> ModSpec | None:
        """The mod that sets the goals and the score in place of `mode`, if there is one."""
        return next((mod for mod in self.mods if mod.goal_names), None)

    @property
    def mode_name(self) -> str:
        """The name of the mod that is the mode, if there is one, and otherwise `mode`."""
        return self.mode_mod.name if self.mode_mod else self.mode

    def with_code(self, code: Iterable[Any]) -> "Scenario":
        """Return an equal scenario whose mods take their objects from the matching `ModSpec`s among `code`."""
        given = [mod for mod in code if isinstance(mod, ModSpec)]
        mods = tuple(given.pop(given.index(mod)) if mod in given else mod for mod in self.mods)
        return self.model_copy(update={"mods": mods})

    def without_code(self) -> "Scenario":
        """An equal scenario that holds no mod's object, as if it had been stored."""
        if not self.mods:
            return self
        copy = self.model_copy()
        vars(copy).update(mods=tuple(mod.without_code() for mod in self.mods))
        return copy

    def override(self, /, **changes: Any) -> "Scenario":
        """Return a checked copy with some values changed.

        ```python
        scenario.override(clock=50, teams={"red": {"size": 2}}, kits={"guard": {"health": 200}})
        ```

        Args:
            **changes: Any fields. Tables merge key by key, and lists are replaced whole. `teams` may be a dict by team
                name, which changes only those teams. A team that outgrows its spawn cells gets the nearest free cells
                too, unless you give a `map` or `spawns`.

        Returns:
            The copy. Unless you give a new `name`, it has `+custom` after its name if more has changed than
            `description`, `maps`, `kit_pool`, `vision` and `radio`.

        Raises:
            InputError: If a new value is wrong or would do nothing, as [`load_scenario`][fogline.envs.load_scenario]
                lists.
        """
        changed = self._merged(changes)
        values = changed.model_dump()
        refuse_written(ineffective_values(values), values, inherited=self.model_dump())
        return changed

    def _merged(self, changes: Mapping[str, Any]) -> "Scenario":
        unstated = {*BY_TEAM, "mods"} - self.model_fields_set  # A learned policy then brings its own.
        inherited = self.model_dump(exclude=unstated)
        inherited["mods"] = self.mods  # A dump would lose their code.
        for name, skill in self.skills.items():
            if "affects" not in skill.model_fields_set:  # It may follow from a status that is about to change.
                del inherited["skills"][name]["affects"]
        values = _merge(inherited, changes, ())
        for key in BY_TEAM:
            if given := find(key, changes):
                values[find(key, values) or key] = Change(getattr(self, key), changes[given])
        if find("teams", changes) and not find("map", changes):
            values["map"] = self._map_for(values["teams"])
        try:
            changed = Scenario.from_stored(values)
        except ScenarioError as error:
            raise ScenarioError(*map(self._with_nearest_name, error.problems)) from None
        if "mods" in unstated and not find("mods", changes):
            changed.model_fields_set.remove("mods")
        return changed._apart_from(self) if changed.name == self.name else changed

    def _with_nearest_name(self, problem: Problem) -> Problem:
        """A change to a misspelt kit or skill reads as a new one that lacks its required keys."""
        match problem:
            case Problem(("kits" | "skills" | "statuses" as table, str(name), _), "is missing"):
                return Problem(problem.place, f"is missing, as {name!r} is new{suggestion(name, getattr(self, table))}")
            case Problem(("statuses", str(name)), cause) if not find(name, self.statuses):
                return Problem(problem.place, cause + suggestion(name, self.statuses))
        return problem

    def _map_for(self, unchecked_teams: Any) -> str:
        try:
            teams = _TEAMS.validate_python(unchecked_teams)
        except ValidationError:
            return self.map  # The scenario will say what is wrong, with all its other problems.
        _check_teams(teams)
        return with_spawns_for(self.map, teams)

    def _apart_from(self, original: "Scenario") -> "Scenario":
        """This scenario, with its name marked unless it is `original` in all but the options of a run."""
        options = {key: getattr(original, key) for key in ("name", "description", *OPTIONS)}
        same_mods = len(self.mods) == len(original.mods) and all(map(ModSpec.fills, self.mods, original.mods))
        options["mods"] = original.mods if same_mods else self.mods
        if self.name.endswith(CHANGED) or self.model_copy(update=options) == original:
            return self
        return self.model_copy(update={"name": self.name[:90] + CHANGED})

    def _fixed_map(self) -> GameMap:
        return read_map(self.map, self.teams, self.tiles)

    @field_validator("kits", mode="before")
    @classmethod
    def _not_a_pool(cls, table: Any) -> Any:
        if isinstance(table, str):
            raise ValueError(f"must be a table of kits, not {table!r:.80}; the key for generated kits is `kit_pool`")
        return table

    @field_validator("kits", "skills", "statuses", "tiles", mode="before")
    @classmethod
    def _distinct_names(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            refuse_repeats(table)
        return table

    @classmethod
    def _complete(cls, values: dict[str, Any]) -> dict[str, Any]:
        stock = stock_of(values.get("version", FIRST_VERSION))
        if isinstance(teams := values.get("teams"), Mapping):  # [teams.red] tables instead of a list
            values["teams"] = [{"name": name, **t} if isinstance(t, Mapping) else t for name, t in teams.items()]
        return stock.completed(values)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_teams(self.teams)
        names = [team.name for team in self.teams]
        vars(self).update(vision=settled_vision(self.vision, names), radio=settled_radio(self.radio, names))
        self._check_mods()
        self._link_names()
        self._link_statuses()
        self._check_skills()
        if not self._fixed_map().objectives and self.mode != "elimination" and not self.mode_mod:
            raise refuse(f"the mode {self.mode!r} needs at least one objective, drawn as '*'", "map")
        return self

    def _check_mods(self) -> None:
        if len(modes := [mod.name for mod in self.mods if mod.goal_names]) > 1:
            raise refuse(f"only one mod can set the goals, but {' and '.join(modes)} do", "mods")
        events = [name for mod in self.mods for name in mod.event_fields]
        refuse_repeats(events, "mods")
        if len(events) > MAX_MOD_EVENTS:
            raise refuse(f"there may be at most {MAX_MOD_EVENTS} kinds of events, not {len(events)}", "mods")

    def _link_names(self) -> None:
        """Spell each name as its definition does, and take from the stock what is named but not defined."""
        stock = stock_of(self.version)
        kits, skills = dict(self.kits or stock.kits), dict(self.skills)
        everyone = tuple(_by_role(kits))
        teams = []
        for index, team in enumerate(self.teams):
            deck = tuple(_link(name, kits, stock.kits, "kit", "teams", index, "kits") for name in team.kits)
            teams.append(team.model_copy(update={"kits": deck or everyone}))
        _at_most(MAX_KITS, kits, "kits")
        for key, kit in kits.items():
            linked = tuple(_link(name, skills, stock.skills, "skill", "kits", key, "skills") for name in kit.skills)
            kits[key] = kit.model_copy(update={"skills": linked})
        # A fixed order, so that equal scenarios number their kits and skills alike.
        vars(self).update(teams=tuple(teams), kits=_by_role(kits), skills=FrozenDict(sorted(skills.items())))

    def _link_statuses(self) -> None:
        """Likewise for the statuses that skills and tiles give."""
        _at_most(MAX_STATUSES, self.statuses, "statuses")
        _at_most(MAX_TILES, self.tiles, "tiles")
        statuses = FrozenDict(sorted(self.statuses.items()))
        for table in ("skills", "tiles"):
            givers = dict(sorted(getattr(self, table).items()))
            for key, giver in givers.items():
                if giver.status:
                    name = _link(giver.status, statuses, {}, "status", table, key, "status")
                    if isinstance(giver, Skill):
                        giver = giver._affecting(statuses[name].is_for(self.sight.radius))
                    givers[key] = giver.model_copy(update={"status": name})
            vars(self)[table] = FrozenDict(givers)
        vars(self).update(statuses=statuses)

    def _check_skills(self) -> None:
        for key, kit in self.kits.items():
            for name in kit.skills:
                if (reach := self.skills[name].range) > self.sight.radius:
                    cause = f"must be at most sight.radius, {self.sight.radius}, not {reach}"
                    raise refuse(f"{cause} (the kit {key!r} has this skill)", "skills", name, "range")


def own_mods(*scenarios: Scenario) -> list[ModSpec]:
    """Those that are a user's code, and not shipped."""
    return [mod for scenario in scenarios for mod in scenario.mods if mod.name not in SHIPPED]


def stock_of(version: object) -> Stock:
    """What a format version stands for. A newer one is refused, before its unknown keys are taken for mistakes."""
    try:
        check_version("this scenario", version, FORMAT_VERSION)
    except InputError as error:
        raise refuse(error, "version") from None
    return read_stock(BUILTIN / f"stock-{version}.toml")


def _check_teams(teams: Sequence[TeamSetup]) -> None:
    if not 2 <= len(teams) <= MAX_TEAMS:
        raise refuse(f"there must be 2 to {MAX_TEAMS} teams, not {len(teams)}", "teams")
    refuse_repeats((team.name for team in teams), "teams")
    if (units := sum(team.size for team in teams)) > MAX_UNITS:
        raise refuse(f"there may be at most {MAX_UNITS} units in all, not {units}", "teams")


def _at_most(most: int, table: Mapping[str, Any], key: str) -> None:
    if len(table) > most:
        raise refuse(f"there may be at most {most} {key}, not {len(table)}", key)


def _by_role(kits: Mapping[str, Kit]) -> FrozenDict[Kit]:
    return FrozenDict(sorted(kits.items(), key=lambda item: ((*ROLES, None).index(item[1].role), item[0])))


def _link(name: str, defined: dict[str, Any], stock: Mapping[str, Any], what: str, *place: str | int) -> str:
    """The key of `name` in `defined`, which gains it from `stock` if need be."""
    if key := name if name in defined else find(name, defined):
        return key
    if key := find(name, stock):
        defined[key] = stock[key]
        return key
    raise refuse(unknown(what, name, {**defined, **stock}), *place)


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any], place: tuple[str, ...]) -> dict[str, Any]:
    refuse_repeats(changes, *place)
    merged = dict(base)
    for given, change in changes.items():
        key = find(given, base) or given
        old = base.get(key)
        if isinstance(change, Mapping) and not place and fold(key) == "teams":
            change = _merge_teams(base[key], change)
        elif isinstance(change, Mapping) and isinstance(old, Mapping):
            change = _merge(old, change, (*place, key))
        merged[key] = change
    return merged


def _merge_teams(teams: tuple[dict[str, Any], ...], changes: Mapping[str, Any]) -> list[Any]:
    by_name = {team["name"]: team for team in teams}
    for name in changes:
        if not find(name, by_name):
            raise refuse(unknown("team", name, by_name), "teams", name)
    return list(_merge(by_name, changes, ("teams",)).values())

"""`train(scenario, out=folder, resume=True)` continues a run with its own settings, changed by those that you give.

The budget is a total, so give a larger one to extend a finished run. Most settings may change, among them the reward,
the teacher, the allies, `maps` and `vision`. So may `kits` and `radio`, if the networks keep their sizes. Those of the
default PPO do with any kits, and with the same number of symbols.

**What you must give again**

- Your own code: an algorithm, a network, an observation, a reward, a mod, or a policy named `module:name`. A run's
  files only name such code, and a file never causes an import.
- A policy that was given as an object, with the attributes that it had. The run plays only copies, so it leaves yours
  unchanged.
- The new place of a file that has moved, such as a phantom's replays. Its content must be the same. An opponent that is
  a run, a checkpoint or an ONNX file needs nothing: the run has a copy in `opponents/`, so the original may move or
  train on.

Names are stored with their versions. A run against `rush` keeps `rush-v0` when there is a `rush-v1`, and on resuming, a
bare name of a policy or a scenario means the run's own version.

**What is refused**

Each of these raises an `InputError`, which is exit status 2 in the command, and nothing is written. To carry the policy
over, start a new run with `init=folder`.

- Another `algo`, `preset`, `opponent`, `baselines`, `seed`, `init`, `network`, `observation`, `hidden`, `memory`,
  `blind`, `critic` or `optimizer`, or a change of `snapshots` to or from 0.
- A network or an observation of your own that now computes other values.
- A scenario with other values. The error names them.
- A mod with other code or attributes. Under another minor version of Python that can't be told, and the run warns
  instead.
- A missing or damaged `config.json` or `state.safetensors`. The policy and `progress.json` may be missing, as they are
  rewritten from the state.
- A state that is older than the policy or disagrees with it, since resuming would overwrite that policy.

**Older formats**

A folder of an older format becomes version 5 when it is resumed. Settings that it lacks get their defaults, except
where it trained otherwise: for example, `credit_taken` stays 1, and its shaping and credit don't fade. In version 1, a
bare name means the version in the run's standings, or else `-v0`. That version stores only its scenario's name, so the
first resume cannot notice an edit to a scenario of your own.
"""

import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from fogline.agents.checkpoint import FORMAT, POLICY_FILE, VERSION, load_checkpoint, read_tensors
from fogline.agents.networks.own import OtherNetworkError
from fogline.agents.observation_sample import check_observation
from fogline.envs.policies import policy_name
from fogline.envs.policies.names import PolicyName
from fogline.envs.scenario import Scenario, load_scenario, scenario_names
from fogline.envs.scenario.loading import reload_scenario
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.errors import InputError
from fogline.training.runs.folder import (
    CHECKPOINTS,
    CONFIG,
    PROGRESS,
    STATE,
    Run,
    reading,
    stored_scenarios,
    stored_settings,
    title_of,
)
from fogline.training.runs.mods import refuse_other_mods
from fogline.training.runs.names import first_version, renamed, version_among, versioned_settings
from fogline.training.runs.opponents import Specs, has_only_moved, object_digests, original_spec, policy_specs
from fogline.training.settings.schema import POLICY_SETTINGS, Settings, is_code
from fogline.training.trainer.own_code import OwnCode
from fogline.training.trainer.request import Request, ScenarioSpec, Start
from fogline.training.trainer.starting import with_maps_in_use
from fogline.training.trainer.state import SavedState

# What a resumed run may not change: the saved weights, optimiser or league would no longer fit.
_FIXED = (
    *("preset", "opponent", "baselines", "seed", "init"),
    *("network", "observation", "hidden", "memory", "blind", "critic", "optimizer"),
)


def resumed(run: Run, request: Request, scenarios: Sequence[ScenarioSpec]) -> Start:
    """The run's own settings, changed by those that the user gave."""
    stored, saved, objects = run.config, _saved_state(run.path), request.objects
    old, new = stored["settings"]["algo"], request.given.get("algo")
    if new is not None and new.rpartition(":")[1:] != old.rpartition(":")[1:]:  # A user's class may have moved.
        raise _cannot_change(run.path, "algo", old, new)
    code = request.code.completed(stored["settings"] | request.given)
    algorithm = code.algorithm(old)
    with reading(run.path / CONFIG):
        before = stored_settings(stored, algorithm.Settings)
    if stored["version"] == 1:  # Its settings have bare names, but its standings say which versions it met.
        met = [member.name for member in saved.record.league.members] if saved else []
        before = versioned_settings(before, resolve=lambda name: version_among(name, met) or first_version(name))

    changes, given = _by_stored_names(run, before, request)
    settings = _changed(run.path, before, changes, objects)
    _refuse_imports(settings, changes)
    _refuse_other_objects(run, settings, changes, objects)
    _refuse_other_code(run, code)
    games = _same_scenarios(run.path, stored, scenarios, settings, code.mods)
    refuse_other_mods(run.path, stored, games)
    settings = with_maps_in_use(settings, games, asked=settings.map_count != before.map_count)
    specs = {
        setting: {
            name: original_spec(run, name, given.get((setting, name), spec), (setting, name) in given)
            for name, spec in own.items()
        }
        for setting, own in policy_specs(settings, objects).items()
    }
    test_maps = stored.get("test_maps") or "test" in (before.maps, *(each.maps for each in stored_scenarios(stored)))
    otherwise = {name: getattr(before, name) for name in changes}
    return Start(
        games, algorithm, settings, otherwise, specs, code, stored | {"test_maps": test_maps}, saved
    ).completed()


def _refuse_other_code(run: Run, code: OwnCode) -> None:
    """Unless the user's own observation and network compute what the run's did."""
    stored = run.config
    if code.observation is not None:
        name, sample = stored["settings"]["observation"], stored.get("observation_sample")
        try:
            check_observation(code.observation, name, sample, stored_scenarios(stored)[0])
        except InputError as error:
            raise InputError(f"{run.path} cannot be resumed, as {error}") from error
    if code.network is not None:
        try:
            load_checkpoint(run, code.to_play)
        except InputError as error:  # The first save mends a policy that is missing or damaged.
            if isinstance(error.__cause__, OtherNetworkError):
                raise InputError(f"{run.path} cannot be resumed, as {error.__cause__}") from error


def _by_stored_names(run: Run, before: Settings, request: Request) -> tuple[dict[str, Any], dict[Any, Any]]:
    """The changes, with the run's own name for each policy whose files have only moved; and what was given for it."""
    changes, given = dict(request.given), {}

    def stored_name(setting: str, name: str) -> str:
        spec = request.objects.get(setting, {}).get(name, name)
        name = next((each for each in before.policies()[setting] if has_only_moved(run, each, spec)), name)
        given[setting, name] = spec
        return name

    for setting in changes.keys() & POLICY_SETTINGS:
        changes[setting] = renamed(changes[setting], partial(stored_name, setting))
    return changes, given


def _refuse_imports(settings: Settings, given: dict[str, Any]) -> None:
    unnamed = {
        setting: names
        for setting, names in settings.policies().items()
        if not given.get(setting) and any(PolicyName.of(name).code for name in names)
    }
    if words := " ".join(f"--{setting} {' '.join(names)}" for setting, names in unnamed.items()):
        raise InputError(
            f"this run meets a user's code, and a file never causes an import. If you trust it, name it: {words}"
        )


def _refuse_other_objects(run: Run, settings: Settings, changes: dict[str, Any], objects: Specs) -> None:
    """An object must be given again, as a bot or a folder of its name is another. Teacher and allies may change."""
    # Before version 4 a run does not list its objects. But it stores each bot with its version, and an object without.
    unversioned = {"opponent": None} if policy_name(settings.opponent) != settings.opponent else {}
    given = object_digests(objects)
    for setting, digest in run.config.get("objects", unversioned).items():
        start = f"{run.path} was given {setting}={getattr(settings, setting)} as an object"
        if setting not in _FIXED and setting in changes:
            continue
        if setting not in given:
            raise InputError(f"{start}: give it again")
        if digest is not None and given[setting] != digest:
            raise InputError(f"{start}, with other attributes than this one has: give it as it then was, or use --init")


def _changed(folder: Path, before: Settings, changes: dict[str, Any], objects: Specs) -> Settings:
    budget = {"minutes": None, "steps": None} if changes.keys() & {"minutes", "steps"} else {}
    # A bare name means the run's own version, so that the command which began the run also resumes it.
    known = [*before.baselines, *chain(*before.policies().values()), *filter(None, [before.init])]
    settings = type(before).checked(asdict(before) | budget | changes)
    versioned = versioned_settings(settings, objects, lambda name: version_among(name, known) or policy_name(name))
    settings = replace(settings, **{name: getattr(versioned, name) for name in changes})
    for name in _FIXED:
        old, new = getattr(before, name, None), getattr(settings, name, None)
        moved = name in ("network", "observation") and is_code(old) and is_code(new)  # Checked by its outputs.
        if old != new and not moved and (name, old) != ("preset", None):  # Runs before version 5 have none.
            raise _cannot_change(folder, name, old, new)
    if bool(before.snapshots) != bool(settings.snapshots):  # The league would gain or lose its self-play.
        raise _cannot_change(folder, "snapshots", before.snapshots, settings.snapshots)
    return settings


def _cannot_change(folder: Path, name: str, old: Any, new: Any) -> InputError:
    return InputError(
        f"{folder} was trained with {name}={old!r}, which cannot change to {new!r} on resuming; "
        "start a new run from it with --init"
    )


def _same_scenarios(
    folder: Path, stored: dict[str, Any], given: Sequence[ScenarioSpec], settings: Settings, mods: Any
) -> list[Scenario]:
    def loaded(spec: Any) -> Scenario:
        if isinstance(spec, str) and spec.lower() in scenario_names():
            spec = version_among(spec, title.split(",")) or spec
        else:
            spec = reload_scenario(spec)
        scenario = load_scenario(spec, maps=settings.maps, kits=settings.kits)
        return settings.seated_in(scenario) if settings.seat < len(scenario.teams) else scenario

    title = stored["scenario"]
    games = _with_mods(list(map(loaded, given)), stored, mods)
    causes = [f"is a run of {title}, not {title_of(games)}"] if title_of(games) != title else []
    for before, game in zip(map(loaded, stored_scenarios(stored)), games, strict=False):
        old, new = (each.model_dump(exclude={"name", "description"}) for each in (before, game))
        if changed := list(_differences(old, new, "")):
            more = f", and {len(changed) - 3} more" if len(changed) > 3 else ""
            causes.append(f"was trained on other values ({', '.join(changed[:3])}{more})")
            break
    if causes:
        raise InputError(f"{folder} {', and '.join(causes)}; to carry its policy over, use --init {folder}")
    return games


def _with_mods(games: list[Scenario], stored: dict[str, Any], given: Any) -> list[Scenario]:
    """With the mods that the run's setting added, and with the code that is `given` again."""
    named = stored["settings"].get("mods") or ()
    for place, (game, before) in enumerate(zip(games, stored_scenarios(stored) if named else (), strict=False)):
        if added := before.mods[len(game.mods) :]:
            games[place] = game.override(mods=(*game.mods, *added))
    games = [load_scenario(game, mods=given) for game in games]
    if missing := [mod.name for mod in own_mods(*games) if not mod.has_code]:
        words = " ".join(f"--mod {name}" for name in named or (f"MODULE:{name}" for name in dict.fromkeys(missing)))
        raise InputError(
            f"this run needs the code of its mods, and a file never causes an import. If you trust it, name it: {words}"
        )
    return games


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}" if place else key)
    elif old != new:
        yield "the map differs" if place == "map" else f"{place} was {reprlib.repr(old)} and is {reprlib.repr(new)}"


def _saved_state(folder: Path) -> SavedState | None:
    """None only for a run that was stopped before its first save."""
    newest_first = [folder / POLICY_FILE, *sorted(folder.glob(f"{CHECKPOINTS}/[0-9]*"), reverse=True)]
    kept = [path for path in newest_first if path.exists()]
    advice = f"; to train on from its policy, start a run in another folder with --init {kept[0]}" if kept else ""
    if not (folder / STATE).exists():
        if kept or (folder / PROGRESS).exists():
            raise InputError(f"{folder} cannot be resumed, as it has lost its {STATE}{advice}")
        return None
    try:
        saved = SavedState.read(folder)
    except InputError as error:
        raise InputError(f"{error}{advice}") from error
    if _would_lose_policy(folder, saved):
        raise InputError(
            f"resuming {folder} would overwrite its {POLICY_FILE}, which did not come from its {STATE}. "
            f"Move that policy away to resume from the state{advice}"
        )
    return saved


def _would_lose_policy(folder: Path, saved: SavedState) -> bool:
    """The state is saved first, so the policy is either behind it or the same."""
    try:
        header, weights = read_tensors(folder / POLICY_FILE, FORMAT, VERSION)
        steps = header["origin"].get("steps")
    except (InputError, KeyError, AttributeError):  # Missing or unreadable: the first save mends it.
        return False
    if isinstance(steps, int) and steps < saved.record.steps:
        return False
    ours = saved.part("policy") or saved.part("network")
    return not all(name in ours and torch.equal(ours[name], weight) for name, weight in weights.items())

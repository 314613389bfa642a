"""Keep a tournament's finished pairs on disk, so that it can resume."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from fogline.envs.policies import policy_name
from fogline.envs.scenario import scenario_names
from fogline.envs.scenario.loading import reload_scenario
from fogline.envs.scenario.option_text import option_text
from fogline.envs.support.errors import InputError, check_version
from fogline.envs.support.files import write_atomically
from fogline.training.evaluation.conditions import mod_text
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.ledger_migration import version_2_player, version_2_rules
from fogline.training.evaluation.match import Match
from fogline.training.evaluation.result import FORMAT_VERSION, Evaluation
from fogline.training.identity.digests import mods_digest, scenario_digest
from fogline.training.runs.folder import json_object, reading
from fogline.training.runs.names import version_among
from fogline.training.settings.checks import Kind, validated

SETTINGS_VERSION = 3
# Settings of version 1 don't say what bare names stood for. These were the shipped ones.
_FIRST_VERSIONS = {
    name: f"{name}-v0" for name in ("idle", "random", "rush", "utility", "goap", "phantom", "oracle", "champion")
}
_DIGITS = 20  # in a pair's file name
_ARRAYS = {"game_seeds": np.int64, "seats": np.bool_, "ranks": np.int64, "ticks": np.int64}
_REPLAY_IT = "delete it to play that pair again"

_Count = Annotated[int, Field(ge=0, lt=2**63)]


class _Stored(BaseModel):
    scenario: str
    maps: str
    kits: str = "fixed"
    vision: str | dict[str, str]
    seed: _Count


class _Settings(_Stored):
    version: int
    radio: str = "off"
    mods: list[str] = []
    games: _Count
    rules: str
    versions: dict[str, Annotated[str, Field(pattern=r"^[^:]+-v\d+$")]] = _FIRST_VERSIONS  # never a module:factory


class _Pair(_Stored):
    policy: str
    opponent: str
    teams: list[str]
    illegal: _Count
    opponent_illegal: _Count
    game_seeds: list[_Count]
    seats: list[list[Annotated[int, Field(ge=0, le=1)]]]
    ranks: list[list[_Count]]
    ticks: list[Annotated[_Count, Field(gt=0)]]


_PAIR_FIELDS = [field.name for field in fields(Evaluation) if field.name in _Pair.model_fields]  # in the files' order


class Ledger:
    """settings.json, and one file in pairs/ for each pair, named after the two players' names and fingerprints.

    The fingerprint of a user's mods is in those names too, so all pairs are played again once their code has changed.
    In a folder that holds pairs, a bare name goes on meaning the version that it meant when they were played.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._pairs, self._settings = folder, folder / "pairs", folder / "settings.json"
        begun = any(self._pairs.glob("[0-9a-f]" * _DIGITS + ".json"))
        if begun and not self._settings.exists():
            raise InputError(f"{self._settings} is missing, so the pairs' rules are unknown; choose another folder")
        saved = None
        if self._settings.exists():  # read in any case, so that another program's file is not overwritten
            saved = _read(self._settings, _Settings, SETTINGS_VERSION, "choose another folder")
        self._saved = saved if begun else None
        self._versions = dict(self._saved.versions) if self._saved else {}
        self._players: dict[str, tuple[str, str | None]] = {}
        self._version_2_players: dict[str, str | None] = {}
        self._mods: str | None = ""

    def scenario(self, spec: Any) -> Any:
        """`spec`, with a bare name replaced by its version in this folder."""
        if self._saved is None or spec is None:
            return spec
        if isinstance(spec, str) and spec.lower() in scenario_names():
            return version_among(spec, [self._saved.scenario]) or spec
        return reload_scenario(spec)

    def policy(self, spec: Any) -> Any:
        """Likewise for a policy. A name that is new to the folder gets the newest version, and keeps it."""
        if not isinstance(spec, str):
            return spec
        head, colon, argument = spec.partition(":")
        if (newest := policy_name(head)).lower() == head.lower():
            return spec
        return self._versions.setdefault(head.lower(), newest) + colon + argument

    def begin(self, match: Match, entrants: Sequence[Entrant]) -> None:
        """Store all that decides a pair's result besides its players, or refuse if the folder has other settings."""
        scenario = match.scenario
        settings = {
            "mods": list(map(mod_text, scenario.mods)),
            "scenario": scenario.name,
            "maps": scenario.maps,
            "kits": scenario.kit_pool,
            "vision": scenario.vision,
            "radio": option_text(scenario.radio),
            "games": match.total,
            "seed": match.seed,
            "rules": scenario_digest(scenario),
        }
        expected = settings | ({"rules": version_2_rules(scenario)} if self._saved and self._saved.version < 3 else {})
        for name, value in expected.items():
            if self._saved and (saved := getattr(self._saved, name)) != value:
                raise InputError(
                    f"{self._folder} holds a tournament with {name} {saved!r}, not {value!r}; "
                    "repeat its settings to resume it, or choose another folder"
                )
        if self._saved is None or self._saved.versions != self._versions:
            record = {"version": SETTINGS_VERSION} | settings | {"versions": self._versions}
            write_atomically(self._settings, json.dumps(record, indent=2) + "\n")
        # Taken before any game, as playing may change a policy object.
        self._players = {entrant.name: (entrant.name, entrant.fingerprint()) for entrant in entrants}
        self._mods = mods_digest(scenario)
        if self._saved:
            self._version_2_players = {entrant.name: version_2_player(entrant) for entrant in entrants}

    def load(self, match: Match, first: Entrant, second: Entrant) -> Evaluation | None:
        """The pair's result, or None if it is to be played. So is any pair whose policy or mod has no fingerprint."""
        players = [self._players[entrant.name] for entrant in (first, second)]
        if self._mods is None or any(fingerprint is None for _, fingerprint in players):
            return None
        if not (path := self._path(players)).exists():
            path = self._path([self._version_2_players.get(entrant.name) for entrant in (first, second)])
        if not path.exists():
            return None
        expected = match.fixture(first, second)
        unstored = {name: value for name, value in expected.items() if name not in _PAIR_FIELDS}
        result = replace(read_pair(path), **unstored)
        wrong = [name for name, value in expected.items() if not np.array_equal(getattr(result, name), value)]
        wrong += ["ticks"] * bool(result.ticks.max(initial=0) > match.scenario.clock)
        if wrong:
            raise InputError(f"{path} is damaged ({wrong[0]}: not what this tournament plays); {_REPLAY_IT}")
        return result

    def save(self, result: Evaluation) -> None:
        record = {name: getattr(result, name) for name in _PAIR_FIELDS}
        record |= {name: record[name].astype(np.int64).tolist() for name in _ARRAYS}
        path = self._path([self._players[result.policy], self._players[result.opponent]])
        write_atomically(path, json.dumps({"version": FORMAT_VERSION} | record) + "\n")

    def _path(self, players: Sequence[object]) -> Path:
        identity = [*players, self._mods] if self._mods else players
        return self._pairs / f"{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:_DIGITS]}.json"


def read_pair(path: Path) -> Evaluation:
    pair = _read(path, _Pair, FORMAT_VERSION, _REPLAY_IT)
    values, games, teams = dict(pair), len(pair.game_seeds), len(pair.teams)
    for name in ("seats", "ranks", "ticks"):
        if len(values[name]) != games:
            raise InputError(f"{path} is damaged ({name}: {len(values[name])} for {games} game_seeds); {_REPLAY_IT}")
    for name in ("seats", "ranks"):
        if any(len(row) != teams or max(row, default=0) >= teams for row in values[name]):
            raise InputError(f"{path} is damaged ({name}: not those of {teams} teams); {_REPLAY_IT}")
    for name, kind in _ARRAYS.items():
        values[name] = np.array(values[name], kind)
    return Evaluation(**values)


def _read(path: Path, model: type[Kind], newest: int, remedy: str) -> Kind:
    verdict = "damaged, or is not a tournament's"
    with reading(path, verdict, remedy):
        if "version" not in (record := json_object(path)):
            raise InputError("it has no version")
    check_version(path, record["version"], newest)
    with reading(path, verdict, remedy):
        return validated(model, record, strict=True)

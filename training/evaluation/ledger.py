"""Keep a tournament's finished pairs on disk, so that it can resume."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from fogline.envs.errors import InputError, check_version
from fogline.envs.files import write_atomically
from fogline.training.evaluation.result import FORMAT_VERSION, Evaluation

_ARRAYS = {"game_seeds": np.int64, "seats": np.bool_, "ranks": np.int64, "ticks": np.int64}


class Ledger:
    """settings.json, and one file in pairs/ for each pair, named after the two players' fingerprints."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self._pairs = folder / "pairs"
        path = folder / "settings.json"
        saved = _read(path, *settings) if path.exists() else None
        if saved is None or not any(self._pairs.glob("*.json")):
            write_atomically(path, json.dumps({"version": FORMAT_VERSION} | settings, indent=2) + "\n")
            return
        for name, value in settings.items():
            if saved.get(name) != value:
                raise InputError(
                    f"{folder} holds a tournament with {name} {saved.get(name)!r}, not {value!r}; "
                    "repeat its settings to resume it, or choose another folder"
                )

    def load(self, fingerprints: tuple[str, str]) -> Evaluation | None:
        """The pair's result, or None if it is still to be played."""
        path = self._path(fingerprints)
        return read_pair(path) if path.exists() else None

    def save(self, fingerprints: tuple[str, str], result: Evaluation) -> None:
        record = {field.name: getattr(result, field.name) for field in fields(result)}
        record |= {name: record[name].astype(np.int64).tolist() for name in _ARRAYS}
        write_atomically(self._path(fingerprints), json.dumps({"version": FORMAT_VERSION} | record) + "\n")

    def _path(self, fingerprints: tuple[str, str]) -> Path:
        return self._pairs / f"{hashlib.sha256(json.dumps(fingerprints).encode()).hexdigest()[:20]}.json"


def read_pair(path: Path) -> Evaluation:
    record = _read(path)
    try:
        values = {field.name: record[field.name] for field in fields(Evaluation)}
        for name, kind in _ARRAYS.items():
            values[name] = np.array(values[name], kind)
        result = Evaluation(**values)
        if not result.seats.shape == result.ranks.shape == (len(result.game_seeds), len(result.teams)):
            raise ValueError("its lists differ in length")
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it to play that pair again") from None
    return result


def _read(path: Path, *keys: str) -> dict[str, Any]:
    """A file with a version and these `keys`, which tell it from another program's file of the same name."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    if not isinstance(record, dict) or not record.keys() >= {"version", *keys}:
        raise InputError(f"{path} is damaged, or is not a tournament's; delete it or choose another folder")
    check_version(path, record["version"], FORMAT_VERSION)
    return record

"""Minari's side of a data set: its id, and its HDF5 file."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gymnasium import Space

from fogline.envs.support.errors import InputError

_HDF5 = "main_data.hdf5"
# HDF5 pads an array to whole chunks, and adds a header and an index. These bound both.
_PADDING, _BYTES_PER_ARRAY = 2, 8192
_BLOCK = 2**20


def folder_and_id(out: Path) -> tuple[Path, str]:
    """Where the data set goes, and its id. Under its root, Minari can list nothing unless each path is a valid id."""
    from minari.dataset.minari_dataset import DATASET_ID_RE

    root = Path(os.environ.get("MINARI_DATASETS_PATH", os.path.expanduser("~/.minari/datasets")))
    # Either the root or a folder in it may be a link.
    spellings = [(Path(spell(out)), spell(root)) for spell in (os.path.abspath, os.path.realpath)]
    inside = next((path.relative_to(top) for path, top in spellings if path.is_relative_to(top)), None)
    if inside is None:
        return out, _versioned(re.sub(r"[^\w-]", "_", out.resolve().name))
    dataset_id = _versioned(inside.as_posix())
    if not DATASET_ID_RE.fullmatch(dataset_id):
        raise InputError(
            f"a folder under Minari's root, {root}, is its id, and {inside.as_posix()!r} is none: "
            "use NAME-v0 or NAMESPACE/NAME-v0, with only letters, digits, - and _"
        )
    for above in inside.parents:
        if above.name == "data" or (root / above / "data").exists():
            raise InputError(f"Minari takes a folder that holds one called data for a data set, so not {out}")
    return root / dataset_id, dataset_id


def new_storage(folder: Path, observation_space: Space[Any], action_space: Space[Any]) -> Any:
    """A MinariStorage with no episodes."""
    import h5py  # type: ignore[import-untyped]
    from minari.dataset.minari_storage import MinariStorage

    storage = MinariStorage.new(folder, observation_space, action_space, jpeg_encoding=False)
    h5py.File(empty := io.BytesIO(), "w", track_order=True).close()
    (folder / _HDF5).write_bytes(empty.getvalue())
    return storage


def append_episodes(storage: Any, episodes: Sequence[Any]) -> None:
    """HDF5 crashes the process if a write fails. So the file first grows by all the room that these can need.

    A full disk is then a plain OSError. HDF5 writes over the zeros, and cuts off those that are left.
    """
    room = sum(
        _room_for(column)
        for each in episodes
        for column in (each.observations, each.infos, each.actions, each.rewards, each.terminations, each.truncations)
    )
    with (storage.data_path / _HDF5).open("ab") as file:
        for _ in range(room // _BLOCK + 1):
            file.write(bytes(_BLOCK))
    storage.update_episodes(episodes)


def _room_for(column: Any) -> int:
    if isinstance(column, dict):
        return _BYTES_PER_ARRAY + sum(map(_room_for, column.values()))
    return _BYTES_PER_ARRAY + _PADDING * int(column.nbytes)


def _versioned(name: str) -> str:
    return name if re.search(r"[^/]-v\d+$", name) else f"{name}-v0"

"""`dataset`: a policy's games as a Minari data set."""

import os
import re
import tempfile
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fogline.envs import Arena, Scenario, Step, load_scenario
from fogline.envs.support.errors import InputError, require_extra
from fogline.envs.support.files import user_path
from fogline.envs.support.signals import exit_on_sigterm
from fogline.training.evaluation.match import Match

if TYPE_CHECKING:
    from minari import MinariDataset

VERSION = 1
_BATCH_BYTES = 2**27  # of observations, at most


def dataset(
    policy: Any,
    opponent: Any,
    scenario: str | os.PathLike[str] | Scenario = "duel-v0",
    games: int = 1000,
    seed: int = 0,
    *,
    out: str | os.PathLike[str],
    maps: str | None = None,
    vision: str | None = None,
    observation: Any = "slots",
    reward: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> "MinariDataset":
    """Play the games that `evaluate` would, and write an episode for each unit of `policy` to the new folder `out`.

    An episode's infos have the "action_mask" and "alive" of each observation. Its options name its "game", "agent"
    and "kit", and its seed is the game's. `minari.MinariDataset(f"{out}/data")` opens the data set again.
    """
    require_extra("minari", "minari", "h5py")
    import minari

    folder, scenario = user_path(out).resolve(), load_scenario(scenario, maps=maps, vision=vision)
    if folder.exists() and (not folder.is_dir() or folder.is_mount() or any(folder.iterdir())):
        raise InputError(f"{out} exists already: choose a new folder for the data set")
    task = {"observation": observation, "reward": reward}
    probe = Arena(scenario, backend=backend, threads=1, **task)
    observed = probe.reset(seed=0).observations
    size = sum(part.nbytes for part in (observed.values() if isinstance(observed, dict) else [observed]))

    folder.parent.mkdir(parents=True, exist_ok=True)
    with exit_on_sigterm(), tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as hidden:
        (draft := Path(hidden, "whole")).mkdir()
        spaces = probe.observation_space, probe.action_space
        storage = minari.dataset.minari_storage.MinariStorage.new(draft / "data", *spaces, jpeg_encoding=False)
        worlds = max(1, _BATCH_BYTES // (size * scenario.clock))
        match = Match(scenario, games, seed, True, backend, threads, worlds, watcher=_Scribe(storage), task=task)
        result = match.between(policy, opponent, progress)
        name = re.sub(r"[^\w-]", "_", folder.name)
        origin = {"version": VERSION, "fogline": metadata.version("fogline"), **result.to_dict()}
        storage.update_metadata(
            {
                "dataset_id": name if re.search(r".-v\d+$", name) else f"{name}-v0",
                "minari_version": minari.__version__,
                "algorithm_name": result.policy,
                "description": f"{result}. There is an episode for each of its units in each game.",
                "dataset_size": float(storage.get_size()),
                "fogline": origin | {"scenario_values": scenario.model_dump(mode="json")},
            }
        )
        draft.replace(folder)
    return minari.MinariDataset(folder / "data")


class _Scribe:
    """Keeps one batch of games, and then hands its episodes to the storage."""

    def __init__(self, storage: Any) -> None:
        self._storage = storage

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        self._arena, self._games = arena, games
        self._units = np.flatnonzero(seats[arena.rules.team_of])
        self._seen: list[dict[Any, np.ndarray]] = []
        self._done: list[np.ndarray] = []
        self._look(step)

    def note(self, step: Step, running: np.ndarray) -> None:
        self._done.append(np.stack([self._arena.world.units.action, step.rewards], axis=-1)[:, self._units])
        self._look(step)

    def end(self, ticks: np.ndarray) -> None:
        from minari.data_collector import EpisodeBuffer

        arena, done, episodes = self._arena, np.stack(self._done), []
        seen = {key: np.stack([tick.pop(key) for tick in self._seen]) for key in list(self._seen[0])}
        for world, (game, length) in enumerate(zip(self._games.tolist(), ticks.tolist(), strict=True)):
            for place, unit in enumerate(self._units.tolist()):
                own = {key: part[: length + 1, world, place] for key, part in seen.items()}
                infos = {name: own.pop((name,)) for name in ("action_mask", "alive")}
                kit, (actions, rewards) = arena.world.units.kit[world, unit], done[:length, world, place].T
                columns: dict[str, Any] = {
                    **{"observations": own.get(None, own), "actions": actions.astype(np.int64), "rewards": rewards},
                    **{"terminations": np.arange(length) == length - 1, "truncations": np.zeros(length, bool)},
                }
                options = {"game": game, "agent": arena.agents[unit], "kit": arena.rules.kit_names[kit]}
                seed = int(arena.world.match.seed[world])
                episodes.append(EpisodeBuffer(seed=seed, options=options, infos=infos, **columns))
        self._storage.update_episodes(episodes)

    def _look(self, step: Step) -> None:
        parts = step.observations if isinstance(step.observations, dict) else {None: step.observations}
        parts |= {("action_mask",): step.masks.view(np.int8), ("alive",): step.alive}  # Keys that no observation has.
        self._seen.append({key: part[:, self._units] for key, part in parts.items()})

"""`dataset`: a policy's games as a Minari data set."""

import os
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Discrete

from fogline.envs import Arena, Scenario, Step
from fogline.envs.adapters.masks import agent_masks
from fogline.envs.policies.trained_on import sides_for
from fogline.envs.support.errors import require_extra
from fogline.envs.support.files import atomic_folder, user_path
from fogline.envs.support.signals import exit_on_sigterm
from fogline.training.evaluation.entrant import Entrant
from fogline.training.evaluation.match import Match
from fogline.training.offline.environment import environment_spec, recorded_choices
from fogline.training.offline.storage import append_episodes, folder_and_id, new_storage

if TYPE_CHECKING:
    from minari import MinariDataset

VERSION = 2  # Version 1 has no environment to recover, and no "teams" among an episode's options.
_BATCH_BYTES = 2**27  # of observations and masks, at most


def dataset(
    policy: Any,
    opponent: Any,
    scenario: str | os.PathLike[str] | Scenario | None = None,
    games: int = 1000,
    seed: int = 0,
    *,
    out: str | os.PathLike[str],
    maps: str | None = None,
    kits: str | None = None,
    vision: Any = None,
    radio: Any = None,
    mods: Any = None,
    observation: Any = "slots",
    reward: Any = None,
    backend: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> "MinariDataset":
    """Record a policy's games as a Minari data set, for offline learning. It needs the `[minari]` extra.

    It plays the games that [evaluate][fogline.training.evaluate] would, and writes an episode for each unit of `policy`
    in each. Games go to the file a batch at a time, so memory doesn't grow with their number.

    Args:
        policy: The policy to record: anything that `make_policy` takes.
        opponent: The policy that it plays against.
        scenario: By default a learned policy's own, or else `duel-v0`.
        games: How many to play.
        seed: Picks the games, and seeds the policies.
        out: A new or empty folder. It gets the data set only once that is whole, so a failure leaves nothing. A second
            process with the same `out` is refused.
        maps: Replaces the scenario's maps.
        kits: Replaces the scenario's kits.
        vision: Replaces the scenario's vision. A pair is (policy, opponent).
        radio: Replaces the scenario's radio. A pair is (policy, opponent).
        mods: Mods to add, or the code of those that the scenario names.
        observation: The observation to record: a built-in one's name, or your own.
        reward: The reward to record, in place of the scenario's: `"dense"`, or your own function.
        backend: `"numba"` or `"numpy"`.
        threads: How many threads step the games.
        progress: Show a bar on standard error.

    Returns:
        The `MinariDataset`. `minari.MinariDataset(f"{out}/data")` opens it again, and its `recover_environment()` gives
        a [DatasetEnv][fogline.training.DatasetEnv].

    **An episode** runs to the end of the game, whether its unit lives or not.

    | field | shape | content |
    |---|---|---|
    | `observations` | (ticks + 1, ...) | the unit's own. For a `Dict` observation, a dict of such arrays |
    | `actions` | (ticks,) | as they were executed. On a radio, each is `action + num_actions * symbol` |
    | `rewards` | (ticks,) | the unit's own |
    | `terminations`, `truncations` | (ticks,) | the first is true at the last tick, and the second never |
    | `infos["action_mask"]` | (ticks + 1, actions) | 1 for each legal action. On a radio it covers the symbols too |
    | `infos["alive"]` | (ticks + 1,) | whether the unit lives |

    An episode's metadata has the game's `seed`. Its `options` have the number of the `game`, the `agent`, its `kit`,
    and the Team IDs of the `teams` that `policy` played. The data set's own metadata has, under `fogline`, the format's
    `version` (2), the scenario's values and the match's result.

    **Ids.** Minari's root is `MINARI_DATASETS_PATH`, or else `~/.minari/datasets`. A data set that is written there has
    its path under the root as its id, so `minari.load_dataset` and `minari list local` find it.

    | `out` | folder | id |
    |---|---|---|
    | `ROOT/lab/goap-v3` | the same | `lab/goap-v3` |
    | `ROOT/mine` | `ROOT/mine-v0` | `mine-v0` |
    | `ROOT/my games` | refused, as Minari has no such id | |
    | `elsewhere/mine` | the same | `mine-v0` |
    """
    require_extra("minari", "minari", "h5py")
    import minari

    folder, dataset_id = folder_and_id(user_path(out))
    first, second = Entrant.pair(policy, opponent, seed)
    sides = sides_for([first.trained_on], [second.trained_on], scenario, maps, vision, kits, radio=radio, mods=mods)
    scenario, choices = sides.seated([0]), recorded_choices(sides)
    with exit_on_sigterm(), atomic_folder(folder) as draft:
        task = {"observation": observation, "reward": reward}
        probe = Arena(scenario, backend=backend, threads=1, **task)
        observed = probe.reset(seed=0).observations
        size = sum(part.nbytes for part in (observed.values() if isinstance(observed, dict) else [observed]))
        size += choices * probe.num_units  # With many symbols, the masks are the larger part.
        worlds = max(1, _BATCH_BYTES // (size * scenario.clock))

        storage = new_storage(draft / "data", probe.observation_space, Discrete(choices))
        match = Match(
            sides.scenario,
            games,
            seed,
            backend=backend,
            threads=threads,
            num_worlds=worlds,
            watcher=_EpisodeWriter(storage, choices),
            task=task,
            pairs=sides.pairs,
        )
        spec = environment_spec(sides, policy, opponent, match.seed, **task)
        result = match.seated(first, second).play_with_bar(first, second, progress)
        origin = {"version": VERSION, "fogline": metadata.version("fogline"), **result.to_dict()}
        storage.update_metadata(
            {
                "dataset_id": dataset_id,
                "minari_version": minari.__version__,
                "env_spec": spec.to_json(),
                "algorithm_name": result.policy,
                "description": f"{result}. There is an episode for each of its units in each game.",
                "dataset_size": float(storage.get_size()),
                "fogline": origin | {"scenario_values": scenario.model_dump(mode="json")},
            }
        )
    return minari.MinariDataset(folder.resolve() / "data")


class _EpisodeWriter:
    """Keeps one batch of games, and then hands its episodes to the storage."""

    def __init__(self, storage: Any, choices: int) -> None:
        self._storage, self._choices = storage, choices

    def begin(self, arena: Arena, step: Step, games: np.ndarray, seats: np.ndarray) -> None:
        self._arena, self._games, self._teams = arena, games, np.flatnonzero(seats)
        self._units = np.flatnonzero(seats[arena.rules.team_of])
        # A list of ticks for each column. An observation that is no dict has the key None.
        self._observations: dict[str | None, list[np.ndarray]] = {}
        self._infos: dict[str, list[np.ndarray]] = {}
        self._outcomes: dict[str, list[np.ndarray]] = {}
        self._observe(step)

    def note(self, step: Step, running: np.ndarray) -> None:
        world, rules = self._arena.world, self._arena.rules
        actions = world.units.action.astype(np.int64)
        if rules.has_radio:
            actions += rules.num_actions * world.speech.symbol.astype(np.int64)
        self._append(self._outcomes, {"actions": actions, "rewards": step.rewards})
        self._observe(step)

    def end(self, ticks: np.ndarray) -> None:
        from minari.data_collector import EpisodeBuffer

        arena, episodes = self._arena, []
        observations, infos, outcomes = _stacked(self._observations), _stacked(self._infos), _stacked(self._outcomes)
        taking_part = arena.world.taking_part(arena.rules)
        for world, (game, length) in enumerate(zip(self._games.tolist(), ticks.tolist(), strict=True)):
            for place, unit in enumerate(self._units.tolist()):
                if not taking_part[world, unit]:
                    continue
                seen = {key: part[: length + 1, world, place] for key, part in observations.items()}
                kit = arena.rules.kit_names[arena.world.units.kit[world, unit]]
                columns: dict[str, Any] = {
                    "observations": seen.get(None, seen),
                    "infos": {key: part[: length + 1, world, place] for key, part in infos.items()},
                    "actions": outcomes["actions"][:length, world, place],
                    "rewards": outcomes["rewards"][:length, world, place],
                    "terminations": np.arange(length) == length - 1,
                    "truncations": np.zeros(length, bool),
                }
                options = {"game": game, "agent": arena.agents[unit], "kit": kit, "teams": self._teams}
                episodes.append(EpisodeBuffer(seed=int(arena.world.match.seed[world]), options=options, **columns))
        append_episodes(self._storage, episodes)

    def _observe(self, step: Step) -> None:
        parts = step.observations if isinstance(step.observations, dict) else {None: step.observations}
        self._append(self._observations, parts)
        masks = agent_masks(step, np.asarray, self._choices)
        self._append(self._infos, {"action_mask": masks.view(np.int8), "alive": step.alive})

    def _append(self, columns: dict[Any, list[np.ndarray]], tick: dict[Any, np.ndarray]) -> None:
        for key, array in tick.items():
            columns.setdefault(key, []).append(array[:, self._units])


def _stacked(columns: dict[Any, list[np.ndarray]]) -> dict[Any, np.ndarray]:
    """Arrays (ticks, worlds, units, ...). It empties `columns`, so that only one is in memory twice."""
    return {key: np.stack(columns.pop(key)) for key in list(columns)}

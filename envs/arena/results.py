"""What an arena's calls return."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from fogline.envs.arena.task import SavedTask, Task
from fogline.envs.engine.batch import Batch
from fogline.envs.scenario import Scenario
from fogline.envs.support.columns import Array
from fogline.envs.world.flat_state import flat_state


class _View:
    """One of the batch's arrays, as a new view, so that reshaping or replacing it never reaches the arena."""

    def __init__(self, path: str) -> None:
        self.fetch = attrgetter(f"_batch.{path}")

    def __get__(self, step: object, owner: type) -> Array:
        return self if step is None else self.fetch(step).view()  # type: ignore[return-value]


class _Observations:
    """Likewise the `slots` observations, or the task's in their place: an array, or a dict of arrays."""

    def __init__(self, path: str) -> None:
        self.slots, self.name = _View(path), path.rpartition(".")[2]

    def __get__(self, step: "Step", owner: type) -> Any:
        if step is None or step._task is None or step._task.observer.is_slots:
            return self.slots.__get__(step, owner)
        step._task.update()
        views = {key: array.view() for key, array in getattr(step._task, self.name).items()}
        return views.get(None, views)


class Step:
    """What an arena's `reset`, `step` and `restore` return.

    **The arena reuses these arrays**, so copy what you keep past its next call.

    With `autoreset`, a world whose game ends restarts in the same step. Its rows of `observations`, `masks` and `alive`
    then belong to the new game, and its other rows to the game that ended.

    Attributes:
        observations (Array | dict): (worlds, units, ...), by `arena.observation_space`. The default observation is
            float32 (worlds, units, 176) in the built-in scenarios without a mod. A `Dict` space gives a dict of such
            arrays.
        masks (Array): Bool (worlds, units, actions), true for each legal action.
        alive (Array): Bool (worlds, units).
        rewards (Array): Float32 (worlds, units).
        reward_components (Array): Float32 (worlds, teams, 4): the parts of the scenario's reward, which are outcome,
            damage, kills and objective. `reward=` does not change them.
        illegal (Array): Bool (worlds, units), true where the action was masked and so was played as idle.
        terminated (Array): Bool (worlds,), true where the game ended by a win, a draw or the scenario's clock.
        truncated (Array): Bool (worlds,), true where `max_cycles` cut the game short.
        winner (Array): Integers (worlds,): the Team ID of the winner, or -1 if there is none.
        ranks (Array): Integers (worlds, teams): 0 is first, and teams that tie share a rank. They are -1 unless the
            game has terminated.
        final_observations (Array | dict): Like `observations`, of a game's last tick. Only the rows of worlds that
            ended in this step are valid.
    """

    observations = _Observations("knowledge.observations")
    masks = _View("knowledge.masks")
    alive = _View("alive")
    rewards = _View("rewards")
    reward_components = _View("reward_components")
    illegal = _View("illegal")
    terminated = _View("terminated")
    truncated = _View("truncated")
    winner = _View("winner")
    ranks = _View("ranks")
    final_observations = _Observations("final_observations")

    def __init__(self, batch: Batch, task: Task | None) -> None:
        """An arena makes one from its `batch` and its `task`."""
        self._batch, self._task = batch, task

    @property
    def final_state(self) -> Array:
        """Like `Arena.state()`, of a game's last tick. Only the rows of worlds that ended are valid."""
        return flat_state(self._batch.rules, self._batch.final_world)


@dataclass(frozen=True)
class Snapshot:
    """The whole state of an arena at one moment, from [`Arena.snapshot`][fogline.envs.Arena.snapshot].

    Attributes:
        scenario: The arena's scenario.
        num_worlds: The arena's number of worlds.
    """

    scenario: Scenario
    num_worlds: int
    _arrays: list[Array]
    _task: SavedTask | None = None

    def __repr__(self) -> str:
        return f"<Snapshot of {self.num_worlds} worlds of {self.scenario.name}>"

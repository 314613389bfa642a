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
    """What a reset or a step gave. The arena reuses these arrays, so copy what you keep past the next call."""

    observations = _Observations("knowledge.observations")  # (worlds, units, ...), by the observation's space
    masks = _View("knowledge.masks")  # (worlds, units, actions) bool
    alive = _View("alive")  # (worlds, units) bool
    rewards = _View("rewards")  # (worlds, units) float32
    reward_components = _View("reward_components")  # (worlds, teams, 4): outcome, damage, kills, objective
    illegal = _View("illegal")  # (worlds, units) bool: the action was masked, and became idle
    terminated = _View("terminated")  # (worlds,) bool
    truncated = _View("truncated")  # (worlds,) bool
    winner = _View("winner")  # (worlds,) a Team ID, or -1
    ranks = _View("ranks")  # (worlds, teams): 0 is first, and -1 until the world has terminated
    final_observations = _Observations("final_observations")  # valid in the rows of worlds that ended

    def __init__(self, batch: Batch, task: Task | None) -> None:
        self._batch, self._task = batch, task

    @property
    def final_state(self) -> Array:
        """(worlds, S): like `Arena.state()`, in the rows of worlds that ended."""
        return flat_state(self._batch.rules, self._batch.final_world)


@dataclass(frozen=True)
class Snapshot:
    """An arena's whole state at one moment, for `restore`."""

    scenario: Scenario
    num_worlds: int
    _arrays: list[Array]
    _task: SavedTask | None = None

    def __repr__(self) -> str:
        return f"<Snapshot of {self.num_worlds} worlds of {self.scenario.name}>"

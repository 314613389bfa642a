"""Fogline as a BenchMARL task. It needs the `[benchmarl]` extra."""

from typing import TYPE_CHECKING, Any

from fogline.envs.support.errors import require_extra

if TYPE_CHECKING:
    from fogline.training.benchmarl.task import FoglineTask

__all__ = ["FoglineTask"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("benchmarl", "benchmarl", "torchrl")
    from fogline.training.benchmarl.task import FoglineTask

    return FoglineTask

"""Scripted policies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fogline.baselines.phantom import ActionOracle

__all__ = ["ActionOracle"]


def __getattr__(name: str) -> Any:
    # Late, so that using one policy does not import the others.
    if name == "ActionOracle":
        from fogline.baselines.phantom import ActionOracle

        return ActionOracle
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

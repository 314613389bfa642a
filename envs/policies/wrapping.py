"""`as_policy`: tell what kind of player an object is, and wrap it as a Policy."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from fogline.envs.policies.inputs import Inputs
from fogline.envs.policies.models import FunctionPolicy, PredictingPolicy, TorchPolicy
from fogline.envs.policies.protocol import Policy
from fogline.envs.policies.sb3 import Sb3Policy
from fogline.envs.support.errors import InputError


def as_policy(
    player: Any, *, observation: Any = None, frame_stack: int | None = None, normalize: Any = None, without: Any = None
) -> Policy:
    """A Policy from itself, an SB3 model, an object with `predict`, a torch module, or a function.

    The module takes observations (rows, features), and returns logits (rows, actions) or (logits, values).
    `predict` takes the same as an array, and returns actions (rows,) or scores (rows, actions).
    The function takes observations (worlds, sessions, features) and masks (worlds, sessions, actions), and returns
    actions (worlds, sessions). Where the observation is a Dict, all get a dict. With a radio, masks, logits and
    actions may have the symbols too, as `action + rules.num_actions * symbol`.

    Args:
        observation: the one that it was trained on, as for an `Arena`. By default "slots", or an SB3 model's own.
        frame_stack: how many of a game's latest observations it takes side by side. An SB3 model knows its own.
        normalize: the VecNormalize, or the Gymnasium environment with NormalizeObservation, that it was trained
            under, or False for none. By default, an SB3 model's own.
        without: "radio", "events" or both, if the game has those but the model was trained without. It is then not
            shown them. An SB3 model knows its own.
    """
    if isinstance(player, type):
        raise InputError(f"{player.__name__} is a class: pass an instance, as in {player.__name__}()")
    options = observation, frame_stack, normalize, without
    is_module = (torch := sys.modules.get("torch")) is not None and isinstance(player, torch.nn.Module)
    # A module's `self.act` is usually its activation function.
    if hasattr(type(player), "act") if is_module else isinstance(player, Policy):
        if any(option is not None for option in options):
            raise InputError(
                "without=, observation=, frame_stack= and normalize= are for models, "
                f"but {type(player).__name__} has its own act"
            )
        return player
    if hasattr(player, "predict"):
        if accepts(player.predict, None, deterministic=True):
            return Sb3Policy(player, *options)
        return PredictingPolicy(player, Inputs(*options))
    if is_module and not (inspect.ismethod(player.forward) and not accepts(player.forward, None)):
        return TorchPolicy(player, Inputs(*options))
    if inspect.isfunction(player) and not accepts(player, None, None):
        raise InputError(
            f"the function {player.__name__} must take observations and masks; "
            "to read the TeamWorldState, give an object with act(world_state)"
        )
    if callable(player):
        return FunctionPolicy(player, Inputs(*options))
    raise InputError(
        f"{player!r} is not a policy: give an object with act(world_state), an SB3 model, a torch module, "
        "or a function of observations and masks"
    )


def accepts(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    """Whether `function` can be called with these."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except (TypeError, ValueError):  # The second, for one that has no signature.
        return False
    return True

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
    """Wrap a model or a function as a [`Policy`][fogline.envs.Policy].

    The policy builds the model's observation from the team's state, whatever the arena hands out. So policies with
    different observations can meet in one match. Below, a *row* is one session in one world.

    - A **torch module** takes observations (rows, features), and returns logits (rows, actions) or `(logits, values)`.
      It plays its likeliest legal action. It runs without gradients and in eval mode, on its weights' device and in
      their dtype, and is then put back in the mode that it was in. Other shapes and NaN logits are refused.
    - An **object with `predict`**, as in d3rlpy, takes an array (rows, features), and returns actions (rows,) or scores
      (rows, actions).
    - A **function** takes observations (worlds, sessions, features) and masks (worlds, sessions, actions), and returns
      actions (worlds, sessions).
    - A **Stable-Baselines3 model** plays its likeliest action. `MaskablePPO` gets the masks, and `RecurrentPPO` keeps
      its memory through each game.
    - An **object with `act`** is returned as it is, and takes none of the options.

    If the observation is a `Dict`, a function gets a dict of arrays, and a module a dict of tensors whose integers keep
    their dtype.

    Args:
        player: One of the above.
        observation: The observation that it was trained on, as for an [`Arena`][fogline.envs.Arena]. The default is
            `"slots"`, or an SB3 model's own.
        frame_stack: How many of a game's latest observations lie side by side, oldest first: along each array's last
            axis, or an image's channels. An SB3 model knows its own.
        normalize: The `VecNormalize` that it was trained under, as from `VecNormalize.load`, or its Gymnasium
            environment with `NormalizeObservation`. False plays it with none. The default is an SB3 model's own.
        without: `"radio"`, `"events"` or a list of both: what the game has, but the model's training had not. An SB3
            model knows its own.

    Returns:
        The policy. A copy or pickle of it holds the network and the normalisation statistics, but not an SB3 model's
        environment or buffers.

    **SB3's wrappers.** Frames are stacked as under the model's `VecFrameStack`, and cleared between games. Observations
    are normalised by its `VecNormalize`, whether that is inside the stack or around it. A model that has its
    environment plays on that environment's observation, under its wrappers:

    - These wrappers of Gymnasium are repeated: `NormalizeObservation`, `FrameStackObservation`, `TransformObservation`,
      `FlattenObservation`, `FilterObservation`, `ReshapeObservation`, `RescaleObservation` and `DtypeObservation`. Of
      several environments, the first one's statistics count.
    - A wrapper that leaves observations and actions alone, such as `Monitor` or a reward wrapper, is ignored. To find
      out, a copy of one that you wrote is tried for a few steps.
    - Any other wrapper is refused by name, as is any `ObservationWrapper` in a `SubprocVecEnv`. Write it as [an
      observation][fogline.envs.arena.task], and pass that as `observation`.

    A model's file holds no wrappers, so load it with them, as in `PPO.load(path, env=wrapped)`, or pass `normalize`.
    Without an environment, a model is known by its space and by the last observations that were saved with it:

    - A built-in observation is recognised, with or without `mask_in_observation`. For your own, pass `observation`.
    - Frames side by side are padded with zeros, as by `VecFrameStack`. Frames on a new axis, as in the shape (3, 176),
      are padded with the game's first, as by `FrameStackObservation`.
    - If it was evidently trained under `VecNormalize` or on rescaled observations, it is refused until you give those.

    **A radio, and events of mods.** Both add to the built-in observations. With a radio, the masks, logits and actions
    also cover the symbols, as `action + rules.num_actions * symbol`.

    - A model that was trained with the same radio speaks. If its team has fewer symbols or no radio, the symbols that
      the team lacks are masked, or else silenced.
    - A model that was trained without them is not shown them, and is silent. For a module, a function or `predict`, say
      so with `without`.
    - A model that was trained with other symbols or events is refused, as far as its widths tell. So is one whose radio
      or events the game lacks. To play it with its radio switched off, give the radio `"loss": 1`.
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

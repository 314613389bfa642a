"""`export`: a learned policy, however it is named, as an ONNX file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from fogline.agents.champion import champion_path
from fogline.agents.origin import origin_of
from fogline.envs import Scenario, make_policy, policy_name
from fogline.envs.policies.handicaps import Handicapped
from fogline.envs.policies.trained_on import TrainedOn, sides_for, trained_on
from fogline.envs.support.errors import InputError, require_extra
from fogline.envs.support.files import user_path
from fogline.envs.tables.rules import rules_of


def export(policy: Any, out: str | os.PathLike[str], scenario: str | os.PathLike[str] | Scenario | None = None) -> Path:
    """Write a learned policy as an ONNX model. It needs the `[train]` and `[onnx]` extras.

    The file is itself a policy, and playing it needs only onnxruntime. The export runs test vectors through
    onnxruntime, and writes nothing if that disagrees with torch.

    Args:
        policy: A champion, a checkpoint or a run, without a handicap. It may have a network of your own, if
            `torch.export` can trace that.
        out: The model's path, which must end in `.onnx`.
        scenario: The one that the file plays unless another is named, and that the test vectors come from. It also
            picks among a champion's networks. By default it is the policy's own, or else `duel-v0`.

    Returns:
        The model's path.

    **Files.** An earlier export's three files are replaced together or not at all.

    - `NAME.onnx` is the model. Its metadata has the description too, under `fogline`.
    - `NAME.onnx.json` is the description: `format` (`"fogline-onnx"`), `version` (2), the policy's `origin`, its
      `network`, `greedy`, the `observation`'s name, `layout` and `scales`, the `inputs`, `outputs` and `action_names`,
      and any `signals`, which are the `symbols` and the `events` that it knows.
    - `NAME.vectors.npz` has the test vectors: inputs from the policy's own games, and torch's outputs for them.

    **Inputs**

    - `observation` has the shape (batch, ...). A `Dict` observation has `observation.KEY` for each key instead. The
      `team` network takes any number of rows of `units` and `objectives`, and the `skill` network of every table. They
      read rows that are left off as empty.
    - `observation.book`, with `entities-v1`, has the shape (kits, skill slots, 32). It is the table of kits that the
      rows' `kit` points into. The test vectors have one with the exported scenario's kits.
    - `action_mask` is bool, of shape (batch, actions). The `skill` network takes any number of actions, and the others
      their scenario's.
    - `memory`, if the network has any, has the shape (batch, width). Give zeros when a game begins, and then the last
      `next_memory`.

    **Outputs**

    | name | shape | content |
    |---|---|---|
    | `logits` | (batch, actions) | -1e9 where masked, unless it was trained `blind` |
    | `value` | (batch,) | the return that the unit expects |
    | `next_memory` | (batch, width) | only if the network has memory |
    | `speech_logits` | (batch, 1 + symbols) | only if it was trained with a radio: silence, and then each symbol |

    Draw an action from the softmax of the logits, or take the largest if the description says `greedy`.

    **Layout and scales.** A field of a built-in observation is an integer of the game, such as health, times its scale.
    In `entities-v1`, health and mana are first made shares. `layout` has each field's place: an index,
    `[start, stop, step]`, or `{"indices": [...]}`.

    - For `entities`, `entities-v1` and `grid`, `scales` has a list for each key, along the fields or the channels.
    - For `slots`, it is one list: the scales of the scenario that the network learnt in, or null if its checkpoint has
      none. `me.x`, `me.y`, `game.clock`, `game.score` and `game.rival_score` are instead shares of the limits of the
      game at hand.
    - For an observation of your own, `scales` and `layout` are null.
    """
    require_extra("train", "torch")
    require_extra("onnx", "onnx", "onnxscript", "onnxruntime")
    from fogline.agents.neural import NeuralPolicy
    from fogline.agents.onnx.writing import write_onnx

    if (path := user_path(out)).suffix.lower() != ".onnx":
        raise InputError(f"an ONNX file's name must end in .onnx, unlike {out}")
    learned = make_policy(policy)
    if isinstance(learned, Handicapped):
        raise InputError(f"a handicap cannot be exported: export the policy alone, in place of {policy_name(policy)}")
    task = trained_on(learned)
    seat = (task.seat or 0) if task else 0
    game = sides_for([task], [], scenario).seated([seat])
    if isinstance(policy, str) and (shipped := champion_path(policy, game)):
        learned = make_policy(shipped)
    if not isinstance(learned, NeuralPolicy):
        raise InputError(f"only a champion, a checkpoint or a run can be exported, and {policy_name(policy)} is none")
    learned.check_kits(rules_of(game), seat % len(game.teams))
    task = replace(task or TrainedOn(game.name), title=game.name, scenarios=(game,))
    write_onnx(path, learned.network, game, {"policy": Path(policy_name(policy)).name, **origin_of(task)})
    return path

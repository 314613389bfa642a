"""`export`: a learned policy, however it is named, as an ONNX file."""

import os
from pathlib import Path
from typing import Any

from fogline.agents.champion import champion_path
from fogline.envs import Scenario, load_scenario, make_policy, policy_name
from fogline.envs.support.errors import InputError, require_extra
from fogline.envs.support.files import user_path


def export(policy: Any, out: str | os.PathLike[str], scenario: str | os.PathLike[str] | Scenario | None = None) -> Path:
    """Write NAME.onnx, its description NAME.onnx.json, and test vectors NAME.vectors.npz. The file is itself a policy.

    The vectors come from `scenario`, which also picks among champions. By default it is one that the policy learnt.
    """
    require_extra("train", "torch")
    require_extra("onnx", "onnx", "onnxscript", "onnxruntime")
    from fogline.agents.neural import NeuralPolicy
    from fogline.agents.onnx.writing import write_onnx

    if (path := user_path(out)).suffix.lower() != ".onnx":
        raise InputError(f"an ONNX file's name must end in .onnx, unlike {out}")
    game = load_scenario("skirmish-v0" if scenario is None else scenario)
    shipped = champion_path(policy, game) if isinstance(policy, str) else None
    if not isinstance(learned := make_policy(shipped or policy), NeuralPolicy):
        raise InputError(f"only a champion, a checkpoint or a run can be exported, and {policy_name(policy)} is none")
    if scenario is None and learned.network.spec.kind != "team":
        game = getattr(learned.network.observation, "scenarios", [game])[0]
    write_onnx(path, learned.network, game, {"policy": Path(policy_name(policy)).name, "scenario": game.name})
    return path

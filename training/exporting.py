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
    """Write NAME.onnx, its description NAME.onnx.json, and test vectors NAME.vectors.npz. The file is itself a policy.

    `scenario` is the one that the file plays by default, and that the vectors come from. It also picks among a
    champion's networks. By default it is the one that `evaluate` would play.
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

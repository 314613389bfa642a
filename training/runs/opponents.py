"""The files that a run's opponents and its teacher are made from, so that it resumes against the same ones.

The run stores a digest of each, and of each policy object. A checkpoint or an exported model is also copied into
its folder.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fogline.envs.policies import make_policy, policy_name
from fogline.envs.policies.names import PolicyName
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import write_atomically
from fogline.training.config import LEAGUE, SELF, TrainConfig
from fogline.training.identity.digests import content_digest, policy_files, with_file
from fogline.training.identity.fingerprint import fingerprint
from fogline.training.runs.folder import OPPONENTS, PolicyFile, Run, stored_files

_COPIED = (".safetensors", ".onnx")  # Loading these runs no code.


def opponent_names(config: TrainConfig, objects: Mapping[str, Any]) -> tuple[str, ...]:
    """The fixed opponents, without the learner's past selves. `objects` are the settings that were given as such."""
    if "opponent" in objects or config.opponent not in (LEAGUE, SELF):
        return (config.opponent,)
    return config.baselines if config.opponent == LEAGUE else ()


def policy_specs(config: TrainConfig, objects: Mapping[str, Any]) -> dict[str, Any]:
    """What each opponent and the teacher is made from, by its name in the settings."""
    specs: dict[str, Any] = {name: name for name in (*opponent_names(config, objects), config.imitate) if name}
    return specs | {getattr(config, setting): policy for setting, policy in objects.items()}


def object_digests(objects: Mapping[str, Any]) -> dict[str, str | None]:
    """Of their state alone, so that a run which stopped at a bug in its opponent resumes once that is mended."""
    return {
        setting: None if isinstance(policy, Run) else fingerprint(make_policy(policy), code=False)
        for setting, policy in objects.items()
    }


def keep_files(folder: Path, specs: Mapping[str, Any]) -> dict[str, PolicyFile]:
    """Copy what can be copied, and describe the files of all the policies that have any."""
    described = {}
    for name, spec in specs.items():
        if digest := content_digest(spec):
            described[name] = PolicyFile(pattern=with_file(spec, PolicyFile.PATH), digest=digest)
            file, *others = policy_files(spec)
            if not others and file.suffix in _COPIED and not _copy_in(folder, digest):
                write_atomically(folder / OPPONENTS / f"{digest}{file.suffix}", file.read_bytes())
    return described


def has_only_moved(run: Run, name: str, spec: Any) -> bool:
    """Whether `spec` is the run's policy `name` at another path."""
    if not (digest := content_digest(spec)):
        return False
    if known := stored_files(run.config).get(name):
        return known == PolicyFile(pattern=with_file(spec, PolicyFile.PATH), digest=digest)
    # Before version 4 a run has no digests, so the user's word counts if nothing is left at the stored path.
    return run.config["version"] < 4 and PolicyName.of(name).is_path and content_digest(name) in (None, digest)


def original_spec(run: Run, name: str, spec: Any, named_again: bool = False) -> Any:
    """What to make the run's policy `name` from: `spec` if its files are unchanged, or else the run's own copy."""
    known = stored_files(run.config).get(name)
    if known is None or (found := content_digest(spec)) == known.digest:
        return spec
    copy = _copy_in(run.path, known.digest)
    if copy and not (named_again and found):
        # The stored pattern only says where the path stands in the name. No code is taken from it.
        prefix = known.pattern.partition(PolicyFile.PATH)[0]
        if isinstance(spec, Run):
            return replace(spec, path=copy)
        if policy_name(spec).startswith(prefix):
            return prefix + os.fspath(copy)
    advice = "leave it out, to meet the run's own copy" if copy else "name the same files, wherever they now are"
    verdict = "is not what" if found else "cannot be found, and is what"
    raise InputError(f"{policy_name(spec)} {verdict} {run.path} was trained against: {advice}")


def _copy_in(folder: Path, digest: str) -> Path | None:
    copies = (folder / OPPONENTS / f"{digest}{suffix}" for suffix in _COPIED)
    return next((copy for copy in copies if content_digest(copy) == digest), None)

"""The files that a run's opponents, allies and teacher are made from, so that it resumes against the same ones.

The run stores a digest of each, and of each policy object. A checkpoint or an exported model is also copied into
its folder.
"""

import os
from collections import ChainMap
from dataclasses import replace
from pathlib import Path
from typing import Any

from fogline.envs.policies import make_policy, policy_name
from fogline.envs.policies.names import PolicyName
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import write_atomically
from fogline.training.identity.digests import content_digest, policy_files, with_file
from fogline.training.identity.fingerprint import fingerprint
from fogline.training.runs.folder import OPPONENTS, PolicyFile, Run, stored_files
from fogline.training.settings.schema import Settings

_COPIED = (".safetensors", ".onnx")  # Loading these runs no code.

Specs = dict[str, dict[str, Any]]  # what each policy is made from, by its setting and its name


def policy_specs(settings: Settings, objects: Specs) -> Specs:
    """For the fixed policies that take part. `objects` are those that were given as such."""
    return {
        setting: {name: objects.get(setting, {}).get(name, name) for name in names}
        for setting, names in settings.policies().items()
    }


def object_digests(objects: Specs) -> dict[str, str | None]:
    """Of their state alone, so that a run which stopped at a bug in its opponent resumes once that is mended."""
    digests = {}
    for setting, specs in objects.items():
        found = [
            None if isinstance(spec, Run) else fingerprint(make_policy(spec), code=False) for spec in specs.values()
        ]
        digests[setting] = fingerprint(found) if found[1:] else found[0]
    return digests


def keep_files(folder: Path, specs: Specs) -> dict[str, PolicyFile]:
    """Copy what can be copied, and describe the files of all the policies that have any."""
    described = {}
    for name, spec in ChainMap(*specs.values()).items():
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
        prefix, _, level = known.pattern.partition(PolicyFile.PATH)
        if isinstance(spec, Run):
            return replace(spec, path=copy)
        if policy_name(spec).startswith(prefix):
            return prefix + os.fspath(copy) + level
    advice = "leave it out, to meet the run's own copy" if copy else "name the same files, wherever they now are"
    verdict = "is not what" if found else "cannot be found, and is what"
    raise InputError(f"{policy_name(spec)} {verdict} {run.path} was trained against: {advice}")


def _copy_in(folder: Path, digest: str) -> Path | None:
    copies = (folder / OPPONENTS / f"{digest}{suffix}" for suffix in _COPIED)
    return next((copy for copy in copies if content_digest(copy) == digest), None)

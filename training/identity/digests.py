"""What identifies a policy or a scenario, wherever its files are and however its name is spelt."""

import hashlib
import os
import pkgutil
from pathlib import Path
from typing import Any

from fogline.agents.checkpoint import POLICY_FILE
from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.policies.names import PolicyName
from fogline.envs.scenario import Scenario
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.files import files_under, user_path
from fogline.training.identity.fingerprint import file_digest, fingerprint


def policy_digest(spec: Any, policy: Policy | None = None) -> str | None:
    """None if it can't be told. `policy` is what `spec` makes, if that is at hand and has not played.

    A versioned bot is its name, and a checkpoint its content. Anything else is its whole state and code.
    """
    if not isinstance(spec, str | os.PathLike):
        return fingerprint(make_policy(spec), files=True)
    name = PolicyName.of(spec)
    own = list(getattr(spec, "code", ()))  # a Run's network and observation
    if not name.is_foglines:
        own.append(make_policy(spec) if policy is None else policy)
        own.append(name.installed.load() if name.installed else pkgutil.resolve_name(str(name.code)))
    if (code := fingerprint(*own, files=True) if own else "") is None:
        return None
    return _digest(with_file(spec, "FILE"), content_digest(spec), code)


def content_digest(spec: Any) -> str | None:
    """Of the files that a policy's name points to. None if it points to none."""
    files = policy_files(spec)
    return _digest(*map(file_digest, files)) if files else None


def policy_files(spec: Any) -> list[Path]:
    """The file in a policy's name; or of a folder, a run's checkpoint, a bot's replays, or else all its files."""
    if not isinstance(spec, str | os.PathLike) or (file := (name := PolicyName.of(spec)).file) is None:
        return []
    if not (path := user_path(file)).is_dir():
        return [path]
    if name.installed and name.is_foglines:
        return files_under(path, "*.fogreplay")
    return [path / POLICY_FILE] if (path / POLICY_FILE).is_file() else files_under(path, "*")


def with_file(spec: str | os.PathLike[str], replacement: str) -> str:
    """A policy's versioned name, with another text in place of the path in it."""
    text = policy_name(spec)
    if not policy_files(spec):
        return text
    before, _, after = text.rpartition(str(PolicyName.of(spec).file))
    return before + replacement + after


def scenario_digest(scenario: Scenario) -> str:
    """Values that have their defaults are left out, so that a new field changes no digest."""
    return hashlib.sha256(scenario.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def mods_digest(*scenarios: Scenario) -> str | None:
    """Of the code and the state of the user's mods, which `scenario_digest` lacks. Empty without any; None if unknown.

    A shipped mod is its versioned name and its settings.
    """
    own = [mod.code for mod in own_mods(*scenarios)]
    return fingerprint(*own, files=True) if own else ""


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()

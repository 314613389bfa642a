"""A run's mods. Its files only name them, with a digest of their code, so that it resumes with the same ones."""

import logging
import platform
from collections.abc import Sequence
from typing import Any

from fogline.envs.scenario import Scenario
from fogline.envs.scenario.schema import own_mods
from fogline.envs.support.errors import InputError
from fogline.training.identity.digests import mods_digest


def refuse_other_mods(folder: object, config: dict[str, Any], scenarios: Sequence[Scenario]) -> None:
    """Unless their code and attributes are those that the run's configuration records."""
    if not (mods := own_mods(*scenarios)):
        return
    if _minor(trained_in := str(config.get("versions", {}).get("python"))) != _minor(platform.python_version()):
        logging.getLogger(__name__).warning(
            "%s began in Python %s, so a change to its mods' code would go unnoticed", folder, trained_in
        )
        return
    if config.get("mods_digest") not in (None, mods_digest(*scenarios)):
        names = " or ".join(dict.fromkeys(repr(mod.name) for mod in mods))
        raise InputError(
            f"{folder} was trained with other code or attributes of the mod {names}: give it as it then was, "
            f"or to carry the policy over, use --init {folder}"
        )


def _minor(version: str) -> str:
    """Digests are of bytecode, which changes with Python's minor version."""
    return version.rpartition(".")[0]

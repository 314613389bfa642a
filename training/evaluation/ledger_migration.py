"""The digests by which tournament folders of format versions 1 and 2 know their scenario and their players."""

import hashlib
import os
from typing import Any

from fogline.envs import Scenario, make_policy
from fogline.envs.policies.names import PolicyName
from fogline.envs.support.files import files_under, user_path
from fogline.training.evaluation.entrant import Entrant

_TEAM = {"name", "size", "rotation", "kits", "shuffle", "spawns"}
_KIT = {"role", "health", "mana", "mana_regen", "potions", "skills"}
_AIMING = {"target", "windup", "cooldown", "cost", "range"}
_EFFECTS = {"damage", "heal", "block", "stun", "slow", "interrupt", "pierce"}
# All the fields that a scenario had.
_FIELDS: dict[str, Any] = dict.fromkeys(
    ("version", "name", "description", "mode", "clock", "respawn", "map", "maps", "vision"), True
) | {
    "teams": {"__all__": _TEAM},
    "kits": {"__all__": _KIT},
    "skills": {"__all__": _AIMING | _EFFECTS},
    "sight": {"radius", "near", "cone", "memory"},
    "noise": {"run", "door", "skill", "work"},
    "combat": {"back_percent", "block_percent", "potion"},
    "zone": {"start", "end", "radius", "damage"},
    "objective": {"radius", "capture", "score", "work", "extract"},
    "rewards": {"outcome", "damage", "kills", "objective", "uncapped"},
    "generator": {"seed", "count", "rooms", "opening", "walls", "cover"},
}


def version_2_rules(scenario: Scenario) -> str | None:
    """None for a scenario that uses a newer field, which no such folder can have played."""
    if scenario.model_dump(include=_FIELDS, exclude_defaults=True) != scenario.model_dump(exclude_defaults=True):
        return None
    return hashlib.sha256(scenario.model_dump_json(include=_FIELDS).encode()).hexdigest()[:12]


def version_2_player(entrant: Entrant) -> str | None:
    """None for an object or a user's code. Those folders missed changes to them, so their pairs are played again."""
    spec = entrant.spec
    if not isinstance(spec, str | os.PathLike) or getattr(spec, "code", None):
        return None
    if not (name := PolicyName.of(spec)).is_foglines:
        return None
    digest = hashlib.sha256(repr((entrant.name, entrant.version)).encode())
    if name.file is not None:
        path = user_path(name.file)
        for file in files_under(path, "*.fogreplay") if path.is_dir() else [path]:
            digest.update(file.read_bytes())
    if not name.installed and (network := getattr(make_policy(spec), "network", None)):
        for tensor in network.state_dict().values():
            digest.update(tensor.double().numpy().tobytes())
    return digest.hexdigest()

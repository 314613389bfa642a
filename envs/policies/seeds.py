"""The seed for a policy that plays games which the same seed picks."""

import hashlib
import os
from typing import Any

from fogline.envs.policies.registry import policy_name, registered


def seed_for(spec: Any, seed: int) -> int:
    """What `make_policy(spec, ...)` may be told of `seed`: 31 bits of its hash, from which no game follows.

    Fogline's own policies and checkpoints get the seed itself. They only mix it into `state.random`, and their
    released results depend on it.
    """
    if _runs_only_fogline(spec):
        return seed
    return int.from_bytes(hashlib.sha256(f"fogline policy seed {seed}".encode()).digest()[:4], "big") >> 1


def _runs_only_fogline(spec: Any) -> bool:
    name = policy_name(spec)
    head = name.partition(":")[0]
    if point := registered(head):
        return point.module.startswith("fogline.")
    return head.startswith("fogline.") or os.path.exists(os.path.expanduser(name))

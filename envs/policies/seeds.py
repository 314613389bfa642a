"""The seed for a policy that plays games which the same seed picks."""

import hashlib
import os
from typing import Any

from fogline.envs.policies.names import PolicyName


def seed_for(spec: Any, seed: int) -> int:
    """What `make_policy(spec, ...)` may be told of `seed`: 31 bits of its hash, from which no game follows.

    Fogline's own policies and checkpoints get the seed itself, as they only mix it into `state.random`.
    """
    if isinstance(spec, str | os.PathLike) and PolicyName.of(spec).is_foglines:
        return seed
    return int.from_bytes(hashlib.sha256(f"fogline policy seed {seed}".encode()).digest()[:4], "big") >> 1

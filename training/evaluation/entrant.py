"""A policy as evaluation meets it: named, new for each seat, and able to travel to a worker."""

import copy
import inspect
import os
import pickle
import pkgutil
from collections.abc import Iterable
from typing import Any

from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.policies.knowers import copy_policy
from fogline.envs.policies.names import PolicyName
from fogline.envs.policies.seeds import seed_for
from fogline.envs.policies.trained_on import trained_on
from fogline.envs.support.errors import InputError, PolicyError, described
from fogline.training.cluster import pickled
from fogline.training.identity.digests import policy_digest, policy_files


class Entrant:
    """`name` is what results call it, and `version` is the policy's own, versioned name.

    An object that is `lent` plays one seat itself, so that its owner finds in it what it kept.
    """

    def __init__(self, spec: Any, seed: int, name: str | None = None, lent: bool = False) -> None:
        self.version = policy_name(spec)
        self.name = self.version if name is None else name
        self.spec = self.version if isinstance(spec, str) else spec  # A worker's newest version may be another.
        self._seed = seed_for(spec, seed)
        self._lent = lent and not isinstance(spec, str)
        self._pickled: bytes | None = None
        self._unused: Policy | None = self._build()  # now, so that a bad policy is refused before any game
        self.trained_on = trained_on(self._unused)

    @classmethod
    def pair(cls, policy: Any, opponent: Any, seed: int) -> tuple["Entrant", "Entrant"]:
        """The two sides of one match, in which each object that is given plays its last seat itself."""
        return cls(policy, seed, lent=True), cls(opponent, seed, lent=opponent is not policy)

    def policy(self, last: bool = False, shared: Iterable[object] = ()) -> Policy:
        """A policy for one seat, which has seen no other. A factory makes it; anything else is copied.

        Args:
            last: no further policy is asked for once this one has played.
            shared: objects that a copy shares with the original.
        """
        policy = self._unused = self._build() if self._unused is None else self._unused
        if last and self._lent:
            self._lent = False
        elif not (inspect.isclass(code := self._code()) or inspect.isroutine(code)):
            try:
                return copy_policy(policy, shared)
            except PolicyError:
                if code is not None or not isinstance(self.spec, str | os.PathLike):  # Names and files load anew.
                    raise
        self._unused = None
        return policy

    def packed(self) -> "Entrant":
        """A copy for a Ray worker, which may not have this machine's files."""
        packed = copy.copy(self)
        packed._unused = None
        if not isinstance(self.spec, str) or policy_files(self.spec):
            packed.spec, packed._pickled = None, pickled(self._build(), f"policy {self.name!r}")
        return packed

    def fingerprint(self) -> str | None:
        """Changes with anything that may change its play, and is None if that can't be told."""
        return policy_digest(self.spec, self._unused)

    def _build(self) -> Policy:
        try:
            return make_policy(self.spec if self._pickled is None else pickle.loads(self._pickled), self._seed)
        except InputError:
            raise
        except Exception as error:
            raise PolicyError(f"policy {self.name!r} cannot be made: {described(error)}") from error

    def _code(self) -> Any:
        """What a module:factory names, or None."""
        code = PolicyName.of(self.spec).code if isinstance(self.spec, str) else None
        return code and pkgutil.resolve_name(code)

"""A policy as evaluation meets it: named, built afresh for each match, fingerprinted, and able to travel."""

import copy
import hashlib
import inspect
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from fogline.envs.errors import InputError, PolicyError, described
from fogline.envs.policies import Policy, make_policy, policy_name


class Player:
    """`name` is what results call it, and `version` is the policy's own, versioned name."""

    def __init__(self, spec: Any, seed: int, name: str | None = None) -> None:
        self.version = policy_name(spec)
        self.name = self.version if name is None else name
        self._spec, self._seed = spec, seed
        self._pickled: bytes | None = None
        self._unused: Policy | None = self._build()  # now, so that a bad policy is refused before any game

    def policy(self) -> Policy:
        """The policy for one match. One given by name or path is new, so that no pair depends on an earlier one."""
        policy, self._unused = self._unused or self._build(), None
        return policy

    def packed(self) -> "Player":
        """A copy for a Ray worker, which may not have this machine's files."""
        from ray import cloudpickle

        packed = copy.copy(self)
        packed._unused = None
        if not isinstance(self._spec, str) or self._file() is not None:
            policy = self._build()
            try:
                packed._spec, packed._pickled = None, cloudpickle.dumps(policy)
            except (TypeError, AttributeError, pickle.PicklingError) as error:
                raise InputError(f"policy {self.name!r} cannot be sent to Ray workers: {error}") from error
        return packed

    def fingerprint(self) -> str:
        """Changes with the name, the files, the torch weights, or the source of a user's module, factory or class."""
        digest = hashlib.sha256(repr((self.name, self.version)).encode())
        policy = self._unused or self._build()
        if (path := self._file()) is not None:
            for file in sorted(path.rglob("*.fogreplay")) if path.is_dir() else [path]:
                digest.update(file.read_bytes())
        for network in _networks(policy):
            for tensor in network.state_dict().values():
                digest.update(tensor.detach().cpu().double().numpy().tobytes())
        for code in (self._factory(), self._spec, type(policy)):
            module = getattr(code, "__module__", None) or ""
            if module.startswith("fogline."):
                continue
            # Not the whole of the main script: it changes whenever an entrant is added.
            sources: list[Any] = [code] if module == "__main__" else [code, sys.modules.get(module)]
            for source in sources:
                with suppress(OSError, TypeError):  # not code, or typed at a prompt
                    digest.update(inspect.getsource(source).encode())
        return digest.hexdigest()

    def _build(self) -> Policy:
        try:
            return make_policy(self._spec if self._pickled is None else pickle.loads(self._pickled), self._seed)
        except InputError:
            raise
        except Exception as error:
            raise PolicyError(f"policy {self.name!r} cannot be made: {described(error)}") from error

    def _file(self) -> Path | None:
        """The file or folder that the policy is, or that follows its colon."""
        if not isinstance(self._spec, str | os.PathLike):
            return None
        text = os.fspath(self._spec)
        argument = text.partition(":")[2]
        paths = map(os.path.expanduser, (text, argument, argument.rpartition("#")[0]))  # as in phantom:REPLAY#player
        return next((Path(path) for path in paths if os.path.exists(path)), None)

    def _factory(self) -> Any:
        module, _, attribute = self.version.partition(":")
        return getattr(sys.modules.get(module), attribute, None)


def _networks(holder: Any, depth: int = 3) -> list[Any]:
    """The torch modules in an object, in its attributes, and in theirs."""
    if (torch := sys.modules.get("torch")) is None or depth == 0 or inspect.ismodule(holder):
        return []
    if isinstance(holder, torch.nn.Module):
        return [holder]
    return [network for value in getattr(holder, "__dict__", {}).values() for network in _networks(value, depth - 1)]

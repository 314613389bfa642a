"""A policy as evaluation meets it: named, new for each seat, fingerprinted, and able to travel."""

import copy
import hashlib
import inspect
import os
import pickle
import sys
import warnings
from array import array
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from fogline.envs.policies import Policy, make_policy, policy_name
from fogline.envs.policies.inputs import Inputs
from fogline.envs.policies.seeds import seed_for
from fogline.envs.support.errors import InputError, PolicyError, described
from fogline.envs.support.files import files_under
from fogline.training.cluster import pickled


class Entrant:
    """`name` is what results call it, and `version` is the policy's own, versioned name.

    An object that is `lent` plays one seat itself, so that its owner finds in it what it kept.
    """

    def __init__(self, spec: Any, seed: int, name: str | None = None, lent: bool = False) -> None:
        self.version = policy_name(spec)
        self.name = self.version if name is None else name
        self._spec = self.version if isinstance(spec, str) else spec  # A worker's newest version may be another.
        self._seed = seed_for(spec, seed)
        self._lent = lent and not isinstance(spec, str)
        self._pickled: bytes | None = None
        self._unused: Policy | None = self._build()  # now, so that a bad policy is refused before any game

    def policy(self, last: bool = False, shared: Iterable[object] = ()) -> Policy:
        """A policy for one seat, which has seen no other. A factory makes it; anything else is copied.

        Args:
            last: no further policy is asked for once this one has played.
            shared: objects that a copy shares with the original.
        """
        policy = self._unused = self._build() if self._unused is None else self._unused
        factory = self._factory() if isinstance(self._spec, str) else None
        if last and self._lent:
            self._lent = False
        elif not (inspect.isclass(factory) or inspect.isroutine(factory)):
            try:
                return copy.deepcopy(policy, {id(each): each for each in shared})
            except Exception as error:
                if factory is not None or not isinstance(self._spec, str | os.PathLike):  # Names and files load anew.
                    warnings.warn(
                        f"policy {self.name!r} cannot be copied ({described(error)}), so one object plays both sides "
                        "and may remember its enemy's secrets; give it as module:factory, or define __deepcopy__",
                        stacklevel=2,
                    )
        self._unused = None
        return policy

    def packed(self) -> "Entrant":
        """A copy for a Ray worker, which may not have this machine's files."""
        packed = copy.copy(self)
        packed._unused = None
        if not isinstance(self._spec, str) or self._file() is not None:
            packed._spec, packed._pickled = None, pickled(self._build(), f"policy {self.name!r}")
        return packed

    def fingerprint(self) -> str:
        """Changes with the name, the files, a model's weights and inputs, or the source of a user's code."""
        digest = hashlib.sha256(repr((self.name, self.version)).encode())
        policy = self._unused or self._build()
        if (path := self._file()) is not None:
            for file in files_under(path, "*.fogreplay") if path.is_dir() else [path]:
                digest.update(file.read_bytes())
        for network in _held(policy, torch.nn.Module) if (torch := sys.modules.get("torch")) else ():
            for tensor in network.state_dict().values():
                digest.update(tensor.detach().cpu().double().numpy().tobytes())
        observations = []
        for inputs in _held(policy, Inputs):  # Plain ones add nothing, so that their stored pairs are still found.
            if inputs.source is not None:
                digest.update(inputs.name.encode())
                observations.append(type(inputs.source))
            digest.update(b"%d frames" % inputs.frames if inputs.frames > 1 else b"")
            if inputs.statistics is not None:
                moments, *limits = inputs.statistics
                digest.update(array("d", [*moments.mean, *moments.var, *limits]))
        # Stored pairs are named after this digest, which has never followed a dotted name.
        for code in (self._factory(dots=0), self._spec, type(policy), *observations):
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
        """The file or folder that the policy is, or that follows a colon."""
        if not isinstance(self._spec, str | os.PathLike):
            return None
        text = os.fspath(self._spec)
        argument = text.partition(":")[2]
        # As in phantom:REPLAY#player, module:factory:FILE, and module:Network:module:Observation:FILE.
        tails = (text.split(":", colons)[-1] for colons in (2, 4) if text.count(":") >= colons)
        paths = map(os.path.expanduser, (text, argument, argument.rpartition("#")[0], *tails))
        return next((Path(path) for path in paths if os.path.exists(path)), None)

    def _factory(self, dots: int = -1) -> Any:
        """What a module:factory names."""
        module, attribute, *_ = f"{self.version}:".split(":")
        return reduce(
            lambda found, part: getattr(found, part, None), attribute.split(".", dots), sys.modules.get(module)
        )


def _held(holder: Any, kind: type, depth: int = 3) -> list[Any]:
    """The objects of that kind in an object, in its attributes, and in theirs."""
    if depth == 0 or inspect.ismodule(holder):
        return []
    if isinstance(holder, kind):
        return [holder]
    return [found for value in getattr(holder, "__dict__", {}).values() for found in _held(value, kind, depth - 1)]

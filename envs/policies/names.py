"""The parts of a text that names a policy, as in "utility:easy", "mine:load:model.zip" or "mine:Net:runs/first"."""

import os
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint

from fogline.envs.policies.registry import WITH_LEVELS, registered, split_level


@dataclass(frozen=True, eq=False)
class PolicyName:
    """An installed policy, a user's `code`, or with neither a checkpoint's path. Reading one imports nothing."""

    installed: EntryPoint | None = None
    code: str | None = None  # module:attribute
    argument: str | None = None  # all that follows, but for the level
    level: str | None = None

    @classmethod
    def of(cls, spec: str | os.PathLike[str]) -> "PolicyName":
        text = str(os.fspath(spec))
        plain, level = split_level(text)
        if level and isinstance(spec, str) and not _exists(text) and (name := cls.of(plain))._has_levels:
            return replace(name, level=level)
        head, colon, rest = text.partition(":")
        if isinstance(spec, str) and (point := registered(head)):
            return cls(installed=point, argument=rest if colon else None)
        attribute, colon, argument = rest.partition(":")
        if not _exists(text) and all(part.isidentifier() for part in f"{head}.{attribute}".split(".")):
            return cls(code=f"{head}:{attribute}", argument=argument if colon else None)
        return cls(argument=text)

    @property
    def inner(self) -> "PolicyName":
        """The argument as a name of its own, as in module:Network:module:Observation:PATH."""
        inner = PolicyName.of(self.argument) if self.code and self.argument else PolicyName()
        return inner if inner.code and inner.argument else PolicyName(argument=self.argument)

    @property
    def modules(self) -> list[str]:
        """Those that making the policy may import."""
        return [code.partition(":")[0] for code in (self.code, self.inner.code) if code]

    @property
    def file(self) -> str | None:
        """The part that is the path of an existing file or folder, as in phantom:FOLDER#player."""
        argument = self.inner.argument or ""
        return next(filter(_exists, (argument, argument.rpartition("#")[0])), None)

    @property
    def _has_levels(self) -> bool:
        """Any other factory gets "easy" as a part of its argument."""
        if self.installed:
            return self.installed.name.startswith(WITH_LEVELS)
        path = os.path.expanduser(self.file or "")
        return bool(path) and (self.is_path or os.path.isdir(path) or path.endswith(".safetensors"))

    @property
    def is_path(self) -> bool:
        return self.installed is None and self.code is None

    @property
    def is_foglines(self) -> bool:
        """Whether the policy runs no code but Fogline's."""
        if self.installed:
            return self.installed.module.startswith("fogline.")
        return self.code is None or self.code.startswith("fogline.")


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))

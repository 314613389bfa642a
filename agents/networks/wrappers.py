"""A module inside `torch.compile` or `nn.DataParallel` is the same network, though its tensors have other names."""

from collections import defaultdict
from collections.abc import Iterable

from torch import nn

_INNER_NAMES = ("_orig_mod", "module")  # under which torch.compile and nn.DataParallel hold the module


def unwrapped(module: nn.Module) -> nn.Module:
    inner = _inner_name(module)
    return module if inner is None else unwrapped(module.get_submodule(inner))


def plain_name(module: nn.Module, name: str) -> str:
    """What the tensor `name` of `module` would be called if nothing were wrapped."""
    first, _, rest = name.partition(".")
    if (child := module._modules.get(first)) is None:
        return name
    return plain_name(child, rest) if first == _inner_name(module) else f"{first}.{plain_name(child, rest)}"


def matched_names(stored: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """For each of the `stored` names, the `wanted` one that differs from it only by wrappers, if there is one."""
    ours = _by_bare_name(wanted)
    matches: dict[str, str] = {}
    for bare, names in _by_bare_name(stored).items():
        if len(names) == len(ours[bare]):
            matches.update(zip(names, ours[bare], strict=True))
    return matches


def _by_bare_name(names: Iterable[str]) -> dict[str, list[str]]:
    """A user's own layer may be called "module" too, so names can share a bare one. The shortest comes first."""
    groups = defaultdict(list)
    for name in sorted(names, key=lambda name: (name.count("."), name)):
        groups[".".join(part for part in name.split(".") if part not in _INNER_NAMES)].append(name)
    return groups


def _inner_name(module: nn.Module) -> str | None:
    if isinstance(module, nn.DataParallel):
        return "module"
    return "_orig_mod" if "_orig_mod" in module._modules else None  # Importing its class would take a second.

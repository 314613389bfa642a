"""The network, observation and reward that a user brings to a run. The run's files hold only their names."""

import pkgutil
import sys
from dataclasses import dataclass
from typing import Any

from fogline.agents.code import code_name, found_beside
from fogline.envs.arena.task import Reward, find_observation
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.rewards import REWARDS
from fogline.envs.support.errors import InputError, described
from fogline.training.config import TrainConfig

SETTINGS = ("network", "observation", "reward")
_BUILT_IN = {**OBSERVATIONS, **REWARDS}


@dataclass(frozen=True)
class OwnCode:
    """None where the run uses what is built in."""

    network: Any = None
    observation: Any = None
    reward: Any = None

    @classmethod
    def given(cls, settings: dict[str, Any]) -> tuple["OwnCode", dict[str, str]]:
        """The code in a user's settings, imported where it is named, and what the run calls it."""
        found, names = {}, {}
        for setting in SETTINGS:
            if (spec := settings.get(setting)) is None:
                continue
            if built_in := [name for name, code in _BUILT_IN.items() if spec is code or type(spec) is code]:
                names[setting] = built_in[0]
            elif isinstance(spec, str) and ":" not in spec:
                names[setting] = spec
            else:
                found[setting] = _imported(setting, spec) if isinstance(spec, str) else spec
                names[setting] = spec if isinstance(spec, str) else code_name(spec)
        if (torch := sys.modules.get("torch")) and isinstance(network := found.get("network"), torch.nn.Module):
            raise InputError(f"network takes the class {type(network).__name__} itself, not an object made from it")
        if "observation" in found:
            find_observation(found["observation"])
        if "reward" in found:
            Reward(found["reward"])
        return cls(**found), names

    @property
    def to_play(self) -> tuple[Any, ...]:
        """What loading the run's policy needs."""
        return tuple(code for code in (self.network, self.observation) if code is not None)

    def completed(self, config: TrainConfig) -> "OwnCode":
        """With what `config` names in the same modules. Anything else that it names is refused, and not imported."""
        found = {setting: getattr(self, setting) for setting in SETTINGS}
        named = {setting: name for setting in SETTINGS if ":" in (name := getattr(config, setting) or "")}
        for setting, name in named.items():
            found[setting] = found_beside(found.values(), name) if found[setting] is None else found[setting]
        if missing := [f"--{setting} {name}" for setting, name in named.items() if found[setting] is None]:
            raise InputError(
                "this run needs its own code, and a file never causes an import. "
                f"If you trust that code, name it: {' '.join(missing)}"
            )
        return OwnCode(**found)


def _imported(setting: str, name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"importing {setting} {name!r} raised {described(error)}") from error

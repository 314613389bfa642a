"""The Task and the TaskClass that BenchMARL asks of an environment."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarl.environments.common import Task, TaskClass
from tensordict import TensorDictBase
from torchrl.data import Composite

from fogline.envs.adapters.protocols import under_protocol
from fogline.training.benchmarl.env import TeamsEnv

_DEFAULTS = {"opponent": "rush-v0", "vision": "private", "reward": "dense", "threads": 1}


class FoglineClass(TaskClass):
    """Its `config` has the `scenario`, the `opponent`, and any options of an Arena."""

    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any) -> Callable[[], Any]:
        return partial(TeamsEnv, worlds=num_envs, seed=seed, device=device, **self.config)

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: Any) -> bool:
        return False

    def max_steps(self, env: Any) -> int:
        return int(env.max_steps)

    def group_map(self, env: Any) -> dict[str, list[str]]:
        return dict(env.group_map)

    def observation_spec(self, env: Any) -> Composite:
        return _only(env, [(group, "observation") for group in env.group_map])

    def action_mask_spec(self, env: Any) -> Composite:
        return _only(env, [(group, "action_mask") for group in env.group_map])

    def state_spec(self, env: Any) -> Composite:
        return _only(env, ["state"])

    def info_spec(self, env: Any) -> Composite:
        return _only(env, [("info", "won")])

    def action_spec(self, env: Any) -> Composite:
        return env.full_action_spec_unbatched

    @staticmethod
    def log_info(batch: TensorDictBase) -> dict[str, float]:
        won = batch["next", "info", "won"][batch["next", "done"]]
        return {"collection/info/win_rate": won.float().mean().item()} if len(won) else {}

    @staticmethod
    def env_name() -> str:
        return "fogline"


class FoglineTask(Task):
    """The built-in scenarios as BenchMARL tasks, as in `FoglineTask.SKIRMISH.get_task()`.

    The members are `DUEL`, `SKIRMISH`, `CONTROL`, `RAID`, `ROYALE`, `BATTLE`, `CTF` and `RECON`, each for the `-v0` of
    that scenario. By default the first team learns against `rush-v0`, under private sight, for the `dense` reward.

    All games run in one batched arena. Each learning team is a group under its own name, with flattened observations
    and action masks. The global `"state"` is there for a critic. It needs the `[benchmarl]` extra.
    """

    DUEL = None
    SKIRMISH = None
    CONTROL = None
    RAID = None
    ROYALE = None
    BATTLE = None
    CTF = None
    RECON = None

    @staticmethod
    def associated_class() -> type[FoglineClass]:
        """The `TaskClass` that `get_task` makes. BenchMARL asks for it."""
        return FoglineClass

    def get_task(self, config: dict[str, Any] | None = None) -> FoglineClass:
        """Make the task to give to a BenchMARL `Experiment`.

        Args:
            config: Changes to the defaults: the `"scenario"`, the `"opponent"`, or any option of an `Arena`. With
                `{"opponent": None}` every team learns, each as a group. With `{"protocol": "script-v1"}` it is exactly
                that protocol's task.

        Returns:
            A BenchMARL `TaskClass`.
        """
        options = dict(config or {})
        scenario = options.pop("scenario", f"{self.name.lower()}-v0")
        if (protocol := options.pop("protocol", None)) is not None:
            scenario, options = under_protocol(protocol, scenario, options)
        return FoglineClass(self.name, {"scenario": scenario, **_DEFAULTS, **options})

    def get_from_yaml(self, path: str | None = None) -> FoglineClass:
        """Make the task from the configuration in the YAML file at `path`, or without one from the defaults."""
        return self.get_task() if path is None else super().get_from_yaml(path)


def _only(env: Any, keys: list[Any]) -> Composite:
    spec = env.full_observation_spec_unbatched.clone()
    for key in [*spec.keys(True, True)]:
        if key not in keys:
            del spec[key]
    for key in [key for key, part in spec.items() if isinstance(part, Composite) and part.is_empty()]:
        del spec[key]
    return spec

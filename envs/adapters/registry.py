"""Register every built-in scenario with Gymnasium and PettingZoo."""

import gymnasium
import pettingzoo

from fogline.envs.scenario.schema import BUILTIN


def register_ids() -> None:
    """Ids like fogline/Duel-v0 in Gymnasium and fogline/duel-v0 in PettingZoo. Scenario-v0 takes `scenario=FILE`."""
    built_in = {path.stem: path.stem for path in sorted(BUILTIN.glob("*-v*.toml"))}
    for name, scenario in (built_in | {"scenario-v0": "duel-v0"}).items():
        if (gymnasium_id := f"fogline/{name.capitalize()}") in gymnasium.registry:
            continue
        gymnasium.register(
            gymnasium_id,
            entry_point="fogline.envs.adapters.single:SingleEnv",
            vector_entry_point="fogline.envs.adapters.vector:BatchedEnv",
            kwargs={"scenario": scenario},
            order_enforce=False,  # it does that itself, with a clearer message
        )
        pettingzoo.register("aec", f"fogline/{name}", "fogline.envs:env", kwargs={"scenario": scenario})
        pettingzoo.register("parallel", f"fogline/{name}", "fogline.envs:parallel_env", kwargs={"scenario": scenario})

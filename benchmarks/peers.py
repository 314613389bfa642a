"""The peers, each at its best, in their own environment.

Usage: peers.py smax MAP [heuristic] | peers.py magent | peers.py ippo CLONE_OF_JAXMARL EPOCHS

Once compiled, it prints "ready" and its batch sizes. Then it answers each batch size on standard input with the
world-steps per second of one run, so that the caller can alternate between it and Fogline.
"""

import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BATCH_SIZES = (4, 16, 64, 256, 1024, 4096, 16384)
SMAX_TICKS = 32
IPPO_WORLDS, IPPO_TICKS, IPPO_UPDATES = 128, 128, 4


def smax(map_name: str, heuristic: bool, worlds: int) -> Callable[[], float]:
    """jit, vmap and scan, with actions and keys drawn beforehand and compiling left out."""
    import jax
    import jaxmarl
    from jaxmarl.environments.smax import map_name_to_scenario

    env = jaxmarl.make("HeuristicEnemySMAX" if heuristic else "SMAX", scenario=map_name_to_scenario(map_name))
    ticks = max(4, min(SMAX_TICKS * 1024 // worlds, 128) * 10 // (env.num_allies + env.num_enemies))
    generator = np.random.default_rng(0)
    actions = {
        a: jax.numpy.asarray(generator.integers(env.action_space(a).n, size=(ticks, worlds))) for a in env.agents
    }
    keys = jax.random.split(jax.random.PRNGKey(0), (ticks + 1, worlds))

    def step(carry: Any, given: Any) -> Any:
        observations, state, rewards, done, _ = jax.vmap(env.step)(given[0], carry[1], given[1])
        # Carried, not stacked: like ours, each step's observations are written once and then replaced.
        return (observations, state), (rewards[env.agents[0]], done["__all__"])

    rollout = jax.jit(lambda carry: jax.lax.scan(step, carry, (keys[1:], actions)))
    carry = jax.jit(jax.vmap(env.reset))(keys[0])
    jax.block_until_ready(rollout(carry))

    def run() -> float:
        began = time.perf_counter()
        jax.block_until_ready(rollout(carry))
        return ticks * worlds / (time.perf_counter() - began)

    return run


def magent(steps: int = 3000) -> Callable[[], float]:
    from magent2.environments import battle_v4

    env = battle_v4.parallel_env(map_size=16)
    drawn = np.random.default_rng(0).integers(21, size=(steps, len(env.possible_agents))).tolist()
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in drawn]

    def run() -> float:
        env.reset(seed=0)
        began = time.perf_counter()
        for joint in actions:
            env.step(joint)
            if not env.agents:
                env.reset()
        return steps / (time.perf_counter() - began)

    return run


def ippo(clone: Path, epochs: int) -> Callable[[], float]:
    """JaxMARL's own script and settings, with its logging off and compiling left out."""
    import jax
    import wandb
    import yaml

    script = runpy.run_path(str(clone / "baselines/IPPO/ippo_rnn_smax.py"))
    config = yaml.safe_load((clone / "baselines/IPPO/config/ippo_rnn_smax.yaml").read_text())
    assert (config["NUM_ENVS"], config["NUM_STEPS"]) == (IPPO_WORLDS, IPPO_TICKS)
    steps = IPPO_WORLDS * IPPO_TICKS * IPPO_UPDATES
    wandb.init(mode="disabled")
    train = jax.jit(script["make_train"](config | {"TOTAL_TIMESTEPS": steps, "UPDATE_EPOCHS": epochs}))
    compiled = train.lower(jax.random.PRNGKey(0)).compile()

    def run() -> float:
        began = time.perf_counter()
        jax.block_until_ready(compiled(jax.random.PRNGKey(0)))
        return steps / (time.perf_counter() - began)

    return run


def main(peer: str, *arguments: str) -> None:
    if peer == "magent":
        runs = {1: magent()}
    elif peer == "ippo":
        runs = {IPPO_WORLDS: ippo(Path(arguments[0]), int(arguments[1]))}
    else:
        map_name = arguments[0]
        sizes = BATCH_SIZES[:4] if "20_units" in map_name else BATCH_SIZES[2:]
        runs = {worlds: smax(map_name, "heuristic" in arguments, worlds) for worlds in sizes}
    print("ready", *runs, flush=True)
    for line in sys.stdin:
        print(runs[int(line)](), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Every adapter behind one small interface, so that a test can stage the same fight through each."""

from dataclasses import dataclass

import gymnasium
import numpy as np
from gymnasium import spaces
from staging import KITS, scenario_on

from fogline import envs, training
from fogline.envs.actions import CAST, DIRECTION_NAMES

ADAPTERS = ("parallel", "aec", "gymnasium", "next_step", "same_step", "sb3")
JAB = CAST  # a brawler's first skill, at its first target


def face_to_face(**settings):
    """Two brawlers on neighbouring cells, who always perceive each other."""
    return scenario_on("#12#", kits={"brawler": KITS["brawler"]}, **settings)


class Parts:
    """An observation with every kind of space."""

    def space(self, rules):
        return spaces.Dict(
            tick=spaces.Discrete(rules.game.clock + 1),
            place=spaces.MultiDiscrete([rules.side] * 2),
            legal=spaces.MultiBinary(43),
            health=spaces.Box(0, 10_000, (), np.float32),
        )

    def __call__(self, state):
        tick, place = np.broadcast_to(state.tick[:, None], state.shape), np.stack([state.me.x, state.me.y], axis=-1)
        return {"tick": tick, "place": place, "legal": state.masks, "health": state.me.health}


class Pictured:
    """A Dict of Boxes: a vector, a table, and an image with its channels first."""

    def space(self, rules):
        image = spaces.Box(0, 255, (2, 3, 4), np.uint8)
        return spaces.Dict(vector=spaces.Box(-8, 8, (176,)), table=spaces.Box(-8, 8, (8, 22)), image=image)

    def __call__(self, state):
        vector = state.observations
        image = (np.abs(vector[..., :24]) * 31).astype(np.uint8).reshape(*state.shape, 2, 3, 4)
        return {"vector": vector, "table": vector.reshape(*state.shape, 8, 22), "image": image}


def first(batch):
    if not isinstance(batch, dict):
        return batch[0]
    return {key: part[0, ...] if key == "health" else first(part) for key, part in batch.items()}  # A Box wants arrays.


@dataclass
class Result:
    """Red's side of one step. `observation` is the final one if the game ended."""

    observation: np.ndarray
    reward: float
    terminated: bool
    truncated: bool
    info: dict


class Rig:
    """Plays red_0 in one world."""

    def __init__(self, adapter, scenario, opponent="idle", **options):
        self.adapter = adapter
        if adapter in ("parallel", "aec"):
            self.env = (envs.env if adapter == "aec" else envs.parallel_env)(scenario, opponent=opponent, **options)
        elif adapter == "gymnasium":
            self.env = gymnasium.make("fogline/Scenario-v0", scenario=scenario, opponent=opponent, **options)
        elif adapter == "sb3":
            self.env = training.sb3_vec_env(scenario, 1, opponent, threads=1, **options)
        else:
            options |= {"scenario": scenario, "opponent": opponent, "autoreset_mode": adapter, "threads": 1}
            self.env = gymnasium.make_vec("fogline/Scenario-v0", **options)

    @property
    def arena(self):
        return self.env.unwrapped.arena

    @property
    def space(self):
        if self.adapter in ("parallel", "aec"):
            return self.env.observation_space("red_0")
        return getattr(self.env, "single_observation_space", self.env.observation_space)

    def reset(self, seed=0):
        if self.adapter == "sb3":
            self.env.seed(seed)
            return self.env.reset()
        return self.env.reset(seed=seed)

    def stage(self, health):
        self.reset()
        with self.arena.edit(restart=True) as world:
            world.units.health[0] = health
            world.units.facing[0] = [DIRECTION_NAMES.index("E"), DIRECTION_NAMES.index("W")]

    def step(self, action):
        if self.adapter == "parallel":
            return Result(*(part["red_0"] for part in self.env.step({"red_0": action})))
        if self.adapter == "aec":
            self.env.step(action)
            return Result(*self.env.last())
        if self.adapter == "gymnasium":
            return Result(*self.env.step(action))
        if self.adapter == "sb3":
            observation, reward, done, info = map(first, self.env.step([action] * self.env.num_envs))
            truncated = info.get("TimeLimit.truncated", False)
            return Result(
                info.get("terminal_observation", observation), reward, done and not truncated, truncated, info
            )
        observations, rewards, terminated, truncated, infos = self.env.step([action])
        observations, infos = infos.get("final_obs", observations), infos.get("final_info", infos)
        info = {key: column[0] for key, column in infos.items() if not key.startswith("_")}
        return Result(first(observations), rewards[0], terminated[0], truncated[0], info)

"""Rewards, from what a team knows. `potentials` is the scenario's own; one of REWARDS can take its place."""

from fogline.envs.rewards.dense import dense

REWARDS = {"dense": dense}

"""The Arena, and the teams and sessions that play in it."""

from fogline.envs.arena.arena import Arena as Arena
from fogline.envs.arena.results import Step as Step
from fogline.envs.arena.state import TeamWorldState as TeamWorldState

"""Phantoms: ghosts that mime a player, and improvise in that player's manner."""

from fogline.baselines.phantom.actions import Action
from fogline.baselines.phantom.factories import make_oracle, make_phantom, phantom_of
from fogline.baselines.phantom.history import Histories, StateHistory
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.policy import Phantom
from fogline.baselines.phantom.recorder import OracleRecorder, recording
from fogline.baselines.phantom.sources import MatchSource, ReplaySource
from fogline.baselines.phantom.state import Location, State
from fogline.baselines.phantom.surroundings import Surroundings, Task

__all__ = [
    "Action",
    "ActionOracle",
    "Histories",
    "Location",
    "MatchSource",
    "OracleRecorder",
    "Phantom",
    "ReplaySource",
    "State",
    "StateHistory",
    "StateMonitor",
    "Surroundings",
    "Task",
    "make_oracle",
    "make_phantom",
    "phantom_of",
    "recording",
]

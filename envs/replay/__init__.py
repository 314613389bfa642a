"""Replays: one game's events, recorded, stored, checked and shown."""

from fogline.envs.replay.recording import Recorder, record
from fogline.envs.replay.replay import Replay

__all__ = ["Recorder", "Replay", "record"]

"""A person at the keyboard, as a policy, and the window in which they play a match."""

from fogline.agents.keyboard.match import play
from fogline.agents.keyboard.player import KeyboardPlayer

__all__ = ["KeyboardPlayer", "play"]

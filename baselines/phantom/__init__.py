"""Phantoms: ghosts that mime a player, and improvise in that player's manner."""

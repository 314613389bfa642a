"""The game, its teams and broker, and the Gymnasium and PettingZoo faces."""

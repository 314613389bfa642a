"""The Arena as PettingZoo and Gymnasium environments."""

"""Playing the training games, and what they leave to learn from."""

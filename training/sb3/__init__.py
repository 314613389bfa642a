"""An arena as a Stable-Baselines3 environment."""

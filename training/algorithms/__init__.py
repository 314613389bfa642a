"""How a network learns: collect a rollout, estimate advantages, update."""

"""The policy and value networks that all units of a team share."""

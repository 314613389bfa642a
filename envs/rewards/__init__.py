"""Rewards, from what a team knows."""

"""Learned policies, and the keyboard player."""

"""The truth, which no policy reads."""

"""A run's settings: their schema, and the presets that give them values. Nothing here needs torch."""

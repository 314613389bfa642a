"""Running mods and the radio. They are NumPy, written once, around either back end's phases."""

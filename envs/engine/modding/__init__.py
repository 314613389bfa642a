"""Runs mods and the radio. They are NumPy, written once, around either back end's phases.

With a mod, a back end stops after the phases, and goes on to judge the games once the mod's changes are checked. A mod
gets copies of only the columns that it reads, so it pays only for those.
"""

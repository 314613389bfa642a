"""Compiled twins of the modules beside this folder, under the same names."""

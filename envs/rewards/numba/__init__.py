"""The compiled twins of the modules one folder up."""

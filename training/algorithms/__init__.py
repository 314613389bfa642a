"""The `Algorithm` base, and the algorithms that ship: a file each, with its settings and its loss."""

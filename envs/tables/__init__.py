"""A scenario compiled to constant, typed arrays."""

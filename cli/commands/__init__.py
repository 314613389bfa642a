"""One module per command, each with a dataclass `Args` and `run(args)`."""

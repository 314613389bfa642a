"""Views of knowledge, for learners. `slots` is always there; one of OBSERVATIONS can take its place in an arena."""

# Relative, because the world step's cache follows absolute imports, and would be renewed with every change to these.
from .builtin import BuiltIn
from .entities import Entities
from .entities_v1 import EntitiesV1
from .grid import Grid

__all__ = ["EntitiesV1"]

OBSERVATIONS: dict[str, type[BuiltIn]] = {"entities": Entities, "entities-v1": EntitiesV1, "grid": Grid}

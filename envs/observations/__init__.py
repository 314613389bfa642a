"""Views of knowledge, for learners. `slots` is always there; one of OBSERVATIONS can take its place in an arena."""

from fogline.envs.observations.builtin import BuiltIn

OBSERVATIONS: dict[str, type[BuiltIn]] = {}

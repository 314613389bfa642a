"""A network of any kind, from its specification."""

from collections.abc import Callable
from typing import Any

from fogline.agents.networks.base import Network, NetworkSpec
from fogline.agents.networks.entity import EntityNetwork
from fogline.agents.networks.own import OwnNetwork
from fogline.agents.networks.plain import PlainNetwork
from fogline.agents.networks.skill import SkillNetwork
from fogline.agents.networks.team import TeamNetwork
from fogline.agents.observation import Observation, SlotsObservation
from fogline.agents.torch_state import torch_defaults


@torch_defaults()
def make_network(spec: NetworkSpec, observation: Observation, factory: Callable[..., Any] | None = None) -> Network:
    """`factory` makes the module of a user's own. A ValueError means that the three do not belong together."""
    slots = isinstance(observation, SlotsObservation)
    if spec.kind == "own" and factory is not None:
        return OwnNetwork(spec, observation, factory)
    if spec.kind == "skill" and observation.book is not None and not spec.blind:
        return SkillNetwork(spec, observation)
    if spec.kind == "team" and observation.name == "entities" and not spec.blind:
        return TeamNetwork(spec, observation)
    if spec.kind == "entity" and type(observation) is SlotsObservation:
        return EntityNetwork(spec, observation)
    if spec.kind == "mlp" and (slots or not spec.blind):
        return PlainNetwork(spec, observation)
    raise ValueError(f"there is no {spec} over the observation {observation.name!r}")

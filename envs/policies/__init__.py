"""The one interface that every player has, and the ways to get a player from a name, a file or a model."""

from fogline.envs.policies.making import handicap as handicap
from fogline.envs.policies.making import make_policy as make_policy
from fogline.envs.policies.protocol import Policy as Policy
from fogline.envs.policies.registry import policy_name as policy_name
from fogline.envs.policies.registry import policy_names as policy_names
from fogline.envs.policies.wrapping import as_policy as as_policy

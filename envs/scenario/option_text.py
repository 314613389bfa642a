"""A vision or a radio as results print it, and as the command line takes it."""

from collections.abc import Mapping
from typing import Any

from fogline.envs.scenario.by_team import Radio


def option_text(value: Any) -> str:
    """Such as "fog", "fog,private" or "red=8,delay=2,blue=off", for a settled value, a pair or a table of them."""
    if isinstance(value, Radio):
        settings = value.model_dump(exclude={"symbols"}, exclude_defaults=True)
        return ",".join([str(value.symbols), *(f"{name}={number}" for name, number in settings.items())])
    if isinstance(value, Mapping):
        return ",".join(f"{team}={option_text(each)}" for team, each in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(option_text, value))
    return value or "off"

"""Reading the header of a checkpoint or an exported model: its observation, and the user's code that it needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fogline.agents.code import network_among, observation_among
from fogline.agents.observation import Observation, OtherObservation, SlotsObservation, WholeSlotsObservation
from fogline.agents.observation_sample import check_observation
from fogline.envs.observations import OBSERVATIONS
from fogline.envs.support.errors import InputError, unknown


class MissingCodeError(InputError):
    """A checkpoint is whole, but needs a user's code that was not given."""


def observation_in(
    header: dict[str, Any], path: object, network: str | None, code: Sequence[Any], any_rows: bool
) -> tuple[Observation, Any]:
    """The observation, and from `code` the class of the user's own `network`, if that names one."""
    factory, source = _own_code(path, network, header.get("observation", SlotsObservation.name), code)
    observation = _observation(header, source, any_rows)
    if header.get("actions") != observation.num_actions:
        raise InputError(f"it has {header.get('actions')} actions, not {observation.num_actions}")
    return observation, factory


def _own_code(path: object, network: str | None, observation: str, code: Sequence[Any]) -> tuple[Any, Any]:
    """The user's network and observation, or None for a built-in one."""
    own = ":" in observation.strip()
    factory = network_among(code) if network else None
    source = observation_among(code, observation) if own else None
    if (network and factory is None) or (own and source is None):
        beside = bool(network) and observation.partition(":")[0] == str(network).partition(":")[0]
        names = [*([network] if network else []), *([observation] if own and not (beside and factory is None) else [])]
        what = " and ".join(["network"] * bool(network) + ["observation"] * own)
        raise MissingCodeError(
            f"{path} was trained with its own {what}, and a file never causes an import. "
            f"If you trust that code, name it: {':'.join(names)}:{path}"
        )
    return factory, source


def _observation(header: dict[str, Any], own: Any, any_rows: bool) -> Observation:
    if (name := header.get("observation", SlotsObservation.name)) == SlotsObservation.name:
        return WholeSlotsObservation.from_header(header)
    if own is None and name not in OBSERVATIONS:
        raise unknown("observation", name, [SlotsObservation.name, *OBSERVATIONS])
    observation = OtherObservation.from_header(header, name if own is None else own, any_rows)
    if own is not None:
        check_observation(own, name, header.get("sample"), observation.scenarios[0])
    return observation


@contextmanager
def blaming(file: object) -> Iterator[None]:
    try:
        yield
    except MissingCodeError:
        raise
    except InputError as error:
        raise InputError(f"the checkpoint {file} does not fit: {error}") from error
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"the checkpoint {file} is damaged: {error}") from error

"""`make_policy`: a Policy from a registered name, a checkpoint's path, or a factory in a user's module."""

import inspect
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fogline.envs.policies.handicaps import LEVELS, Handicapped, Weaknesses
from fogline.envs.policies.names import PolicyName
from fogline.envs.policies.protocol import Policy
from fogline.envs.policies.registry import CHECKPOINT, installed, policy_names, split_level
from fogline.envs.policies.seeds import seed_for
from fogline.envs.policies.wrapping import accepts, as_policy
from fogline.envs.support.errors import InputError, PolicyError, described, unknown, whole_number


def make_policy(spec: Any, seed: int = 0) -> Policy:
    """Make a policy from a name, a file or an object. Wherever Fogline takes a policy, it takes all of these.

    | `spec` | meaning |
    |---|---|
    | `"utility"`, `"utility-v0"` | An installed policy. A name without a version means the newest. |
    | `"runs/mine"`, `"a.safetensors"` | A run folder or a checkpoint. |
    | `"mine.onnx"` | An exported policy, which needs no torch. |
    | `"champion:easy"`, `"runs/mine:medium"` | A weaker level of `champion`, `goap`, `utility` or a run. |
    | `"module:factory"` | What that function or class returns. It gets `seed=` if it takes that. |
    | `"module:factory:ARGUMENT"` | The same, called with all that follows the second colon, as text. |
    | `"module:Network:runs/mine"` | A run with a network or an observation of your own. |
    | any other object | Whatever [`as_policy`][fogline.envs.as_policy] makes of it. |

    A package can install its own policies under the entry-point group `fogline.policies`, with names like `mine-v0`.

    Args:
        spec: One of the above.
        seed: The seed for the policy's random choices. An object that is already made ignores it.

    Returns:
        The policy.
    """
    seed = whole_number("seed", seed, 0)
    if not isinstance(spec, str | os.PathLike):
        return as_policy(spec)
    text, name = str(os.fspath(spec)), PolicyName.of(spec)
    if name.level:
        return Handicapped(make_policy(split_level(text)[0], seed), LEVELS[name.level], seed, name.level)
    arguments = [] if name.argument is None else [name.argument]
    if name.installed:
        return _build(text, name.installed.load(), arguments, seed)
    head, colon, rest = text.partition(":")
    if head.endswith(".py"):
        example = f"{Path(head).stem}:{rest or 'MyBot'}"
        raise InputError(f"name a policy in {head} as module:factory, as in {example}; Python must find that module")
    if text.lower().endswith(".fogreplay") and not colon:
        raise InputError(f"{text} is a replay, not a policy; the ghost of its players is phantom:{text}")
    if name.code:
        try:
            return _imported(text, name, arguments, seed)
        except InputError:
            raise
        except Exception as error:
            raise PolicyError(f"policy {text!r} cannot be made: {described(error)}") from error
    if os.path.exists(path := os.path.expanduser(text)):
        return installed()[CHECKPOINT].load()(Path(path), seed, code=getattr(spec, "code", ()))
    raise InputError(
        f"{unknown('policy', text, policy_names())}, an existing checkpoint or run folder, or module:factory"
    )


def handicap(policy: Any, delay: int = 0, mistakes: float = 0, temperature: float = 1, seed: int = 0) -> Policy:
    """Make any policy weaker, for a curriculum or a gentler opponent.

    Args:
        policy: Anything that [`make_policy`][fogline.envs.make_policy] takes.
        delay: The policy is shown other units, noises, goals, scores and events as they were this many ticks ago, up to
            100. Its own units, the doors, the clock and the radio are current. Its masks allow only what is legal now,
            and a cast goes to the unit that it meant.
        mistakes: The probability that a unit's action is replaced by a random legal one. What the unit says on the
            radio stays.
        temperature: Divides the logits of a policy that has `probabilities`, as runs and champions do. With 0 it plays
            its likeliest action. Any other policy gives only its choice, so a temperature up to 1 changes nothing.
            Above 1, that choice gets a logit of `3 / (temperature - 1)`, and each other legal action 0.
        seed: The seed for the handicap's draws, and for a policy that is given by name.

    Returns:
        The weaker policy. It has `explain` if the original does, and a unit whose action was replaced then has the new
        one under the key `"handicap"`.
    """
    weaknesses, seed = Weaknesses(delay, mistakes, temperature), whole_number("seed", seed, 0)
    return Handicapped(make_policy(policy, seed_for(policy, seed)), weaknesses, seed)


def _imported(text: str, name: PolicyName, arguments: list[str], seed: int) -> Policy:
    found = _found(text, str(name.code))
    if arguments and _belongs_to_a_checkpoint(found):
        code = [found, _found(text, name.inner.code)] if name.inner.code else [found]
        return installed()[CHECKPOINT].load()(Path(str(name.inner.argument)), seed, code=code)
    if isinstance(found, type) or inspect.isroutine(found):
        plays = inspect.isfunction(found) and accepts(found, None, None)  # It may take observations and masks.
        if arguments or not plays or accepts(found, seed=0) or accepts(found):
            return _build(text, found, arguments, seed)
    elif arguments:
        attribute = str(name.code).partition(":")[2]
        raise InputError(f"policy {text!r}: {attribute} is not a function or a class, so it takes no argument")
    return as_policy(found)


def _belongs_to_a_checkpoint(found: Any) -> bool:
    """Whether it is an observation, or makes a network from two spaces."""
    if hasattr(found, "act") or not callable(found):
        return False
    if hasattr(found, "space"):
        return True
    if not accepts(found, None, None):
        return False
    is_factory = accepts(found, None) or accepts(found, None, seed=0)
    return "observation_space" in inspect.signature(found).parameters or (hasattr(found, "forward") and not is_factory)


def _found(text: str, code: str) -> Any:
    try:
        return pkgutil.resolve_name(code)
    except ModuleNotFoundError as error:
        if not f"{code.partition(':')[0]}.".startswith(f"{error.name}."):  # Something that it imports is missing.
            raise
        raise InputError(f"{unknown('policy', text, policy_names())}; and as module:factory: {error}") from error


def _build(text: str, factory: Callable[..., Any], arguments: list[Any], seed: int) -> Policy:
    if accepts(factory, *arguments, seed=seed):
        return as_policy(factory(*arguments, seed=seed))
    if "seed" not in inspect.signature(factory).parameters and accepts(factory, *arguments):
        return as_policy(factory(*arguments))
    if not arguments:
        cause = f"must be callable with no argument, or with seed=; to give it one, write {text}:ARGUMENT"
    elif accepts(factory) or accepts(factory, seed=seed):
        cause = "takes nothing after the colon"
    else:
        cause = "must be callable with the one argument after the colon, and at most seed= besides"
    raise InputError(f"policy {text!r} {cause}")

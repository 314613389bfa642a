"""A network of your own is a torch module whose class you give to `train(network=...)`.

It is made from the observation space and the action space of one unit, and returns logits and values.

```python
class Net(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Linear(observation_space.shape[0], 64), torch.nn.ReLU())
        self.logits, self.value = torch.nn.Linear(64, action_space.n), torch.nn.Linear(64, 1)

    def forward(self, observations):  # (rows, features)
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)[:, 0]  # (rows, action_space.n), (rows,)
```

**Inputs and outputs**

- It reads `slots` unless you give another `observation`, and gets a `Dict` observation as a dict of tensors. Fogline
  masks its logits. A network that doesn't fit is refused before the run starts, with the shapes.
- With `entities-v1` the dict also has `"book"`, of shape (kits, skill slots, fields), with no row per observation. It
  describes the kits of the game at hand, so `book[(allies[..., layout["allies.kit"]] * 1024).long()]` gives the allies'
  skills, also in a run of several scenarios or among kits that the network never met. Don't keep it between calls.
- On a radio, `action_space.n` also counts silence and each symbol, whose logits come last. A built-in observation has
  the messages, and the events of mods.
- For a memory, give the class an attribute such as `memory_size = 64`. Then `forward(observations, memory)` must return
  `(logits, values, memory)`. The memory has the shape (rows, memory_size), and is zeros when a game begins. A
  `forward(x, h=None)` without a `memory_size` is refused, as it would never get `h`.
- It may return one more, last item: a dict of tensors with a row per observation. An algorithm finds them in
  `batch.outputs`.

**Training**

- Several threads call one module at once, so `forward` must not keep anything in attributes.
- Layers that keep state in buffers, such as `BatchNorm` or a running mean, are in training mode during an update, and
  change only then. A checkpoint plays with the state that was saved. Dropout is always off.
- A layer that is frozen when the network is made cannot be trained later. To freeze one for a while, use a callback.

**Saving and loading**

- A file never causes an import, so a run only names your code. To play it, write `module:Network:PATH`, or
  `module:Observation:PATH`, or both in that order, or call `load_run(path, network=Net)`. The refusal prints the words
  to use.
- A checkpoint keeps a summary of what your observation and your network gave for fixed inputs. You may move, rename or
  rewrite that code, but code that gives other values is refused. The network's tensors must keep their names and
  shapes.
- A module inside `torch.compile` or `DataParallel` is saved under its plain names, so it loads into the plain class.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from fogline.agents.networks.base import Network, NetworkSpec, Outputs, Tensors
from fogline.agents.networks.buffers import (
    buffers_kept,
    changes_buffers,
    detach_buffers,
    persistent_buffer_names,
    resize_buffers,
)
from fogline.agents.networks.wrappers import matched_names, plain_name, unwrapped
from fogline.agents.observation import BOOK, Arrays, Observation, blank_rows, shapes_of
from fogline.envs.policies.transforms import parts_of
from fogline.envs.support.errors import InputError, described, whole_number

_TRIAL_ROWS = (5, 1)  # A stray squeeze() shows only with one row.
_NARROWEST_HIDDEN = 8
_TOLERANCE = 1e-3
_HOW_TO_REMEMBER = (
    "for a memory, give the class an attribute such as `memory_size = 64`, and write `forward(observations, memory)` "
    "to return (logits, values, memory)"
)


class OtherNetworkError(InputError):
    """Weights fit the code that was given, but were trained with other code."""


class OwnNetwork(Network):
    """The module maps observations to (logits, values), and may return a dict of further outputs as a last item.

    With a radio, its action space and its logits go on with silence and each symbol.

    One with a `memory_size` also takes a memory, and returns the next one after the values. Its buffers change only
    within `learning()`. Its tensors are saved and loaded under the names that they have without torch's wrappers.
    """

    def __init__(self, spec: NetworkSpec, observation: Observation, factory: Callable[..., Any]) -> None:
        super().__init__(spec, observation)
        try:
            self.module = factory(observation.space, spaces.Discrete(self._num_logits))
        except Exception as error:
            raise InputError(
                f"network {spec.code!r} cannot be made from (observation_space, action_space), where observation "
                f"{observation.name!r} has the shape {shapes_of(observation.space)}: {described(error)}"
            ) from error
        if not isinstance(self.module, nn.Module):
            raise InputError(f"network {spec.code!r} must be a torch.nn.Module, not {type(self.module).__name__}")
        if not any(weight.requires_grad for weight in self.parameters()):
            raise InputError(f"network {spec.code!r} has no parameters to train")
        self.spec = replace(spec, memory=self._memory_size())
        self.register_state_dict_post_hook(_name_plainly)
        for layer in self.modules():
            if isinstance(layer, nn.DataParallel):  # A run picks one device, and its copies play on the CPU.
                layer.cpu().device_ids = []
            if isinstance(layer, nn.RNNBase):  # `learning` puts it in training mode.
                layer.dropout = 0.0
        self.eval()
        trials = [self.tensors(self._fixed_rows(rows)) for rows in _TRIAL_ROWS]
        with torch.no_grad():
            for features in trials:
                with buffers_kept(self.module):
                    self._tick(features, None)
            self._always_writes = changes_buffers(self.module, lambda: self._tick(trials[0], None))

    @property
    def _num_logits(self) -> int:
        return self.observation.num_actions + self.observation.signals.speech_logits

    @property
    def torch_module(self) -> nn.Module:
        return self.module

    def with_module(self, module: nn.Module) -> Network:
        if isinstance(module, Network):
            return module
        if module is self.module:
            return self
        network = copy.copy(self)
        network._modules = {"module": module}
        return network.eval()

    @property
    def keeps_state(self) -> bool:
        return bool(persistent_buffer_names(self.module))

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Dropout stays off, as PPO must see the same policy when it acts and when it learns."""
        self.train()
        for layer in self.module.modules():
            # On a GPU, torch's recurrent layers give gradients only in training mode.
            if not (persistent_buffer_names(layer) or isinstance(layer, nn.RNNBase)):
                layer.training = False
        try:
            yield
        finally:
            self.eval()
            detach_buffers(self.module)

    def check_trainable(self) -> None:
        second = _second_parameter(self.module)
        if second and second.default is None and getattr(unwrapped(self.module), "memory_size", None) is None:
            raise InputError(
                f"network {self.spec.code!r} would never be given its `{second.name}`, as it has no memory_size: "
                f"{_HOW_TO_REMEMBER}. If `{second.name}` is no memory, set `memory_size = 0`"
            )

    def forward(
        self, observations: Tensor | Tensors, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """A policy plays by this, so its buffers are kept even if the trial saw no write to them."""
        with nullcontext() if self.training else buffers_kept(self.module):
            return super().forward(observations, memory)

    def decide(self, features: Tensors, memory: Tensor | None = None, ended: Tensor | None = None) -> Outputs:
        with buffers_kept(self.module) if self._always_writes and not self.training else nullcontext():
            if ended is None or not self.spec.memory:
                outputs = self._tick(features, memory)
            else:
                outputs = self._unrolled(features, memory, ended)
        if self.training:
            detach_buffers(self.module)
        return outputs

    def _unrolled(self, features: Tensors, memory: Tensor | None, ended: Tensor) -> Outputs:
        by_tick, ticks = {key: part.chunk(len(ended)) for key, part in features.items()}, []
        for tick, over in enumerate(ended):
            outputs = self._tick({key: parts[tick] for key, parts in by_tick.items()}, memory)
            assert outputs.memory is not None
            memory = outputs.memory.masked_fill(over[:, None], 0)
            ticks.append(outputs)
        logits, values = torch.cat([each.logits for each in ticks]), torch.cat([each.values for each in ticks])
        if any(each.further.keys() != ticks[0].further.keys() for each in ticks):
            raise InputError(f"network {self.spec.code!r} must name the same further outputs at every tick")
        further = {name: torch.cat([each.further[name] for each in ticks]) for name in ticks[0].further}
        spoken = [each.speech for each in ticks if each.speech is not None]
        return Outputs(logits, values, memory, further, torch.cat(spoken) if spoken else None)

    def _tick(self, features: Tensors, memory: Tensor | None) -> Outputs:
        if self.observation.book is not None:
            features = features | {BOOK: self.book_in(features)}
        given = {key: part.clone() for key, part in features.items()}  # The module may change them in place.
        rows = next(iter(given.values())).shape[0]
        arguments: list[Any] = [given.get(None, given)]
        if self.spec.memory:
            arguments.append(self.blank_memory(rows) if memory is None else memory.clone())
        try:
            returned = self.module(*arguments)
        except Exception as error:
            raise self._misfit(rows, f"raised {described(error)}") from error
        outputs, further = returned, {}
        if isinstance(returned, tuple | list) and returned and isinstance(returned[-1], Mapping):
            outputs, further = returned[:-1], dict(returned[-1])
        if (shapes := _shapes(outputs)) != self._output_shapes(rows):
            one_too_many = not self.spec.memory and isinstance(outputs, tuple | list) and len(outputs) == 3
            advice = f". Further outputs go in a dict; and {_HOW_TO_REMEMBER}" if one_too_many else ""
            raise self._misfit(rows, f"returned {shapes}{advice}")
        for name, output in further.items():
            if not (isinstance(name, str) and isinstance(output, Tensor) and output.shape[:1] == (rows,)):
                raise InputError(
                    f"network {self.spec.code!r} does not fit: each further output must be a tensor with one row per "
                    f"observation, named by a string, but given {rows} rows, its {name!r} is {_shapes(output)}"
                )
        logits, speech = self.observation.signals.split(outputs[0].float())
        return Outputs(logits, outputs[1].float(), outputs[2].float() if self.spec.memory else None, further, speech)

    @torch.no_grad()
    def sample(self) -> list[float] | None:
        """Its logits for a fixed input, which tell it from other code with the same weights. None if they vary."""
        network = copy.deepcopy(self).cpu().eval()
        rows = network.tensors(self._fixed_rows(2))
        with torch.random.fork_rng(devices=[]):
            memory = network(rows)[2] if self.spec.memory else None  # so that what it does with a memory counts
            first, second = (network(rows, memory)[0].flatten() for _ in range(2))
        return first.tolist() if torch.equal(first, second) and first.isfinite().all() else None

    def check_sample(self, stored: list[float] | None) -> None:
        """Refuse unless it gives the logits of the network that its weights were saved from."""
        if stored is None:
            return
        found = self.sample()
        if found is None or not np.allclose(found, stored, rtol=0, atol=_TOLERANCE * max(1, *map(abs, stored))):
            raise OtherNetworkError(
                f"it was trained as the network {self.spec.code}, and with its weights the code given computes other "
                "logits: name one with the same code and arguments"
            )

    def hidden_matrices(self) -> list[Tensor]:
        found = [layer.weight for layer in self.modules() if isinstance(layer, nn.Linear)]
        if self.spec.memory:  # Stored runs without one have their recurrent layers in the optimiser's other group.
            recurrent = (layer for layer in self.modules() if isinstance(layer, nn.RNNBase | nn.RNNCellBase))
            found += [weight for layer in recurrent for weight in layer.parameters() if weight.ndim == 2]
        weights = {id(weight): weight for weight in found if isinstance(weight, nn.Parameter)}.values()
        heads = self._num_logits, self._num_logits + 1
        return [weight for weight in weights if min(weight.shape) >= _NARROWEST_HIDDEN and len(weight) not in heads]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        """Torch calls this before it loads `module`, with a copy of what was stored."""
        stored = {key.removeprefix(prefix): state_dict.pop(key) for key in list(state_dict) if key.startswith(prefix)}
        state_dict.update({prefix + name: tensor for name, tensor in self.make_room_for(stored).items()})
        super()._load_from_state_dict(state_dict, prefix, *others)

    def make_room_for(self, stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Give its buffers the shapes of those `stored`, and return the tensors as its own wrappers name them."""
        ours = {*self.module.state_dict(prefix="module."), *persistent_buffer_names(self)}
        names = matched_names(stored, ours)
        renamed = {names.get(name, name): tensor for name, tensor in stored.items()}
        resize_buffers(self, renamed, self.device)
        return renamed

    def __getstate__(self) -> dict[str, Any]:
        detach_buffers(self.module)  # A callback may have called the module itself.
        return super().__getstate__()

    def _memory_size(self) -> int:
        declared = getattr(unwrapped(self.module), "memory_size", None)
        size = 0 if declared is None else whole_number(f"the memory_size of network {self.spec.code!r}", declared, 0)
        second = _second_parameter(self.module)
        if not size and second and second.default is second.empty:
            raise InputError(
                f"network {self.spec.code!r} needs `{second.name}` in its forward, but has no memory_size: "
                f"{_HOW_TO_REMEMBER}"
            )
        return size

    def _fixed_rows(self, count: int) -> Arrays:
        """Observations that differ from row to row. Checkpoints store logits for them, so they may not change."""
        rows = blank_rows(self.observation.space, count)
        for key, part in parts_of(self.observation.space).items():
            if rows[key].dtype.kind == "f":
                rows[key][:] = np.cos(np.arange(rows[key].size)).reshape(rows[key].shape).clip(part.low, part.high)
        return rows

    def _output_shapes(self, rows: int) -> tuple[tuple[int, ...], ...]:
        shapes = (rows, self._num_logits), (rows,)
        return (*shapes, (rows, self.spec.memory)) if self.spec.memory else shapes

    def _misfit(self, rows: int, problem: str) -> InputError:
        duty = "return (logits, values)"
        if self.spec.memory:
            duty = "take (observations, memory), as it has a memory_size, and return (logits, values, memory)"
        return InputError(
            f"network {self.spec.code!r} does not fit: given observation {self.observation.name!r} of shape "
            f"{shapes_of(self.observation.space, rows)}, it must {duty} of shapes {self._output_shapes(rows)}, "
            f"but it {problem}"
        )


def _name_plainly(network: nn.Module, state_dict: dict[str, Any], prefix: str, _: Any) -> None:
    ours = {key.removeprefix(prefix): state_dict.pop(key) for key in list(state_dict) if key.startswith(prefix)}
    state_dict.update({prefix + plain_name(network, name): tensor for name, tensor in ours.items()})


def _second_parameter(module: nn.Module) -> inspect.Parameter | None:
    """Of its `forward`, if that has a second positional one."""
    with suppress(TypeError, ValueError, IndexError):
        second = list(inspect.signature(unwrapped(module).forward).parameters.values())[1]
        if second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD):
            return second
    return None


def _shapes(outputs: Any) -> Any:
    if isinstance(outputs, tuple | list):
        return tuple(map(_shapes, outputs))
    return tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__

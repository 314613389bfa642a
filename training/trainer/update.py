"""Gradient steps on an algorithm's losses. Nothing here waits for the device, or leaves it.

The threads share each minibatch's forward and backward pass. Between the two, `losses` sees the whole minibatch once.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fogline.agents.networks.base import Network
from fogline.agents.torch_state import denormals_flushed
from fogline.envs.support.errors import InputError
from fogline.training.algorithms.base import Algorithm
from fogline.training.learning.muon import Muon
from fogline.training.learning.threads import ThreadPool
from fogline.training.rollouts.batch import Batch
from fogline.training.trainer.minibatches import Minibatch, Samples

_LOGITS, _VALUES, _OWN_VALUES, _SPEECH = range(4)  # beside the names of the network's further outputs

OutputTensors = dict[int | str, Tensor]
Scalars = dict[str, Tensor]


def update(
    algorithm: Algorithm,
    network: Network,
    optimizer: torch.optim.Optimizer,
    samples: Samples,
    rng: np.random.Generator,
    threads: ThreadPool,
    shards: int,
) -> tuple[Scalars, Scalars]:
    """Learn from the samples. Return the mean of each loss, and of all that the batches logged."""
    settings, losses, logged = algorithm.settings, list[Scalars](), list[Scalars]()
    parameters = _trained(network, optimizer)
    for _ in range(settings.epochs):
        for minibatch in samples.minibatches(network, settings.minibatch, shards, rng):
            gradients, own_losses = _gradients(algorithm, network, parameters, minibatch, threads)
            norm = torch.stack(torch._foreach_norm(gradients)).norm()
            torch._foreach_mul_(gradients, (settings.max_grad_norm / (norm + 1e-6)).clamp(max=1))
            optimizer.zero_grad()  # so that a frozen parameter takes no step
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient
            _step(optimizer, threads)
            losses.append(own_losses)
            logged.append(_detached(minibatch.whole.logged))
    return _means(losses, torch.mean), _means(logged, torch.nanmean)


def _trained(network: Network, optimizer: torch.optim.Optimizer) -> list[Tensor]:
    """The optimiser's parameters, but for those that have been frozen since."""
    parameters = [each for group in optimizer.param_groups for each in group["params"] if each.requires_grad]
    if not set(parameters) >= {each for each in network.parameters() if each.requires_grad}:
        raise InputError("a layer that was made frozen cannot be trained later: freeze it in a callback instead")
    return parameters


def _gradients(
    algorithm: Algorithm, network: Network, parameters: list[Tensor], minibatch: Minibatch, threads: ThreadPool
) -> tuple[list[Tensor], Scalars]:
    """Those of the summed losses; and the losses."""
    outputs = threads.map(partial(_forward, algorithm, network), minibatch.shards)
    # The graph is cut here, so that the threads can each go back through their own part of it.
    cut = [{key: part.detach().requires_grad_(part.requires_grad) for key, part in own.items()} for own in outputs]
    losses = _losses(algorithm, parameters, minibatch, cut)

    gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
    for parts in filter(None, threads.map(partial(_backward, parameters), outputs, cut)):
        torch._foreach_add_(gradients, parts)
    return gradients, losses


def _losses(algorithm: Algorithm, parameters: list[Tensor], minibatch: Minibatch, cut: list[OutputTensors]) -> Scalars:
    """It leaves their gradients on the `cut` outputs, and on any parameter that they use directly."""
    ticks = minibatch.ticks  # The batch keeps `joined`. If that kept the batch too, their tensors would pile up.

    def joined(key: int | str) -> Tensor:
        if ticks == 1:
            return torch.cat([own[key] for own in cut])
        return torch.cat([own[key].unflatten(0, (ticks, -1)) for own in cut], dim=1).flatten(0, 1)

    batch, further = minibatch.whole, [key for key in cut[0] if isinstance(key, str)]
    speech = joined(_SPEECH) if _SPEECH in cut[0] else None
    batch.set_outputs(joined(_LOGITS), joined(_OWN_VALUES), lambda: {name: joined(name) for name in further}, speech)
    batch.values = joined(_VALUES)
    losses = _checked_losses(algorithm, batch)
    for parameter in parameters:
        parameter.grad = None
    torch.stack(list(losses.values())).sum().backward()
    untrained = {key for key, part in cut[0].items() if part.requires_grad and part.grad is None}
    if _SPEECH in untrained and _LOGITS not in untrained:
        raise InputError(
            f"{type(algorithm).__name__}.losses trains what units do, but not what they say on the radio: "
            "add a loss on batch.speech, or train with radio=False"
        )
    return _detached(losses)


def _forward(algorithm: Algorithm, network: Network, shard: Batch) -> OutputTensors:
    outputs = shard.outputs_of(network)
    shard.set_outputs(outputs.logits, outputs.values, lambda: outputs.further, outputs.speech)
    fixed = [(_LOGITS, outputs.logits), (_VALUES, algorithm.values(shard)), (_OWN_VALUES, outputs.values)]
    speech = [] if outputs.speech is None else [(_SPEECH, outputs.speech)]
    return dict([*fixed, *speech, *outputs.further.items()])


def _backward(parameters: list[Tensor], outputs: OutputTensors, cut: OutputTensors) -> tuple[Tensor, ...]:
    used = [(outputs[key], part.grad) for key, part in cut.items() if part.grad is not None]
    if not used:
        return ()
    tensors, gradients = zip(*used, strict=True)
    return torch.autograd.grad(tensors, parameters, gradients, materialize_grads=True)


def _detached(scalars: Scalars) -> Scalars:
    return {name: torch.as_tensor(scalar).detach().float() for name, scalar in scalars.items()}


def _means(records: list[Scalars], mean: Callable[[Tensor], Tensor]) -> Scalars:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: mean(torch.stack([record[name] for record in records if name in record])) for name in names}


def _checked_losses(algorithm: Algorithm, batch: Batch) -> dict[str, Tensor]:
    losses = algorithm.losses(batch)
    start = f"{type(algorithm).__name__}.losses must return a dict of scalar tensors"
    if not isinstance(losses, Mapping):
        raise InputError(f"{start}, not a {type(losses).__name__}")
    for name, loss in losses.items():
        if not isinstance(loss, Tensor) or loss.ndim:
            found = f"has the shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else f"is a {type(loss).__name__}"
            raise InputError(f"{start}, but its {name!r} {found}")
    if not any(loss.requires_grad for loss in losses.values()):
        raise InputError(f"{start}, of which at least one has a gradient")
    if batch.logits.requires_grad and batch.values.requires_grad:  # or else the user has frozen a head
        for name in (name for name, loss in losses.items() if not loss.requires_grad and loss != 0):
            raise InputError(f"{start}, but its {name!r} has no gradient and trains nothing: to log it, use batch.log")
    return dict(losses)


def _step(optimizer: torch.optim.Optimizer, threads: ThreadPool) -> None:
    if isinstance(optimizer, Muon):
        optimizer.step(threads=threads)
        return
    with denormals_flushed():  # A dead ReLU's momentum decays into denormal numbers.
        optimizer.step()

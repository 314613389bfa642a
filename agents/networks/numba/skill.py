"""`SkillNetwork.pooled` and `SkillNetwork.logits` with their gradients, each in one pass that skips absent rows.

A tuple of three has the enemies', the allies' and the places'.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import BLOCK, gated, load, store, total, zeros
from fogline.agents.networks.numba.steering import begin_gradients, begin_logits, pull_gradients, steer
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.skill_features import GATES_AT, KIT_AT, POINTERS, PRESENT_AT, WAY_AT
from fogline.agents.networks.steering import GAITS
from fogline.envs.actions import CAST
from fogline.envs.jit.compiler import at, inline, kernel
from fogline.envs.support.columns import Array

Arrays = tuple[Array, ...]
_ENEMIES, _ALLIES, _PLACES = range(3)
_POOLS = 2 * _PLACES + 1  # Each side has one for its first row, and one for the others.
_PULLS_AT = CAST + 1
_CONTEXT_AT = _PULLS_AT + GAITS * POINTERS.shape[1]


def _tuple(tensors: Sequence[Tensor]) -> Arrays:
    return tuple(arrays(*tensors))


class Pooled(torch.autograd.Function):
    """Absent rows of the embeddings, and of their gradient, are never written or read."""

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, ...]:
        """From the three weights, the two sides' tables of skills, and the three sets of rows."""
        weights, tables, rows = [each.T for each in inputs[:3]], inputs[3:5], inputs[5:]
        width = weights[0].shape[1]
        embeddings = [each.new_empty(*each.shape[:2], width) for each in rows]
        pools = rows[0].new_empty(len(rows[0]), _POOLS * width)
        _pool(_tuple(rows), _tuple(weights), _tuple(tables), _tuple(embeddings), *arrays(pools))
        context.save_for_backward(*rows, *embeddings)
        context.shapes = [each.shape for each in (*weights, *tables)]
        return pools, *embeddings

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        saved, results = context.saved_tensors, [gradients[0].new_zeros(shape) for shape in context.shapes]
        groups = saved[:3], saved[3:], gradients[1:], results[:3], results[3:]
        _pool_gradients(next(arrays(gradients[0])), *map(_tuple, groups))
        return *(each.T for each in results[:3]), *results[3:], None, None, None


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, count: int, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """So many logits, from the six inputs that have a gradient and the seven that `_logits` names after them."""
        logits = inputs[0].new_zeros(len(inputs[0]), count)
        _logits(_tuple(inputs), *arrays(logits))
        context.save_for_backward(*inputs)
        return logits, inputs[0][:, CAST].clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, keys, attraction, *others = inputs = context.saved_tensors
        results = [*map(torch.zeros_like, (outputs, keys, attraction)), *map(torch.empty_like, others[:3])]
        _logit_gradients(_tuple(inputs), _tuple(results), *arrays(*gradients))
        return None, *results, *[None] * (len(inputs) - len(results))


@inline
def _product(values: Array, matrix: Array, block: int) -> Any:
    """A block of `values @ matrix`, in four sums, as each step of one must wait for the last."""
    count, width = matrix.shape
    first = second = third = fourth = zeros()
    for row in range(0, count - 3, 4):
        first += load(matrix, row * width + block) * values[at(row)]
        second += load(matrix, (row + 1) * width + block) * values[at(row + 1)]
        third += load(matrix, (row + 2) * width + block) * values[at(row + 2)]
        fourth += load(matrix, (row + 3) * width + block) * values[at(row + 3)]
    for row in range(count - count % 4, count):
        first += load(matrix, row * width + block) * values[at(row)]
    return (first + second) + (third + fourth)


@inline
def _add(array: Array, start: int, values: Any) -> None:
    store(array, start, load(array, start) + values)


@inline
def _add_outer(values: Array, gradient: Any, matrix_gradient: Array, block: int) -> None:
    """The gradient of `_product`'s matrix."""
    for row in range(len(matrix_gradient)):
        _add(matrix_gradient, row * matrix_gradient.shape[1] + block, gradient * values[row])


@inline
def _pool_of(kind: int, place: int) -> int:
    return 2 * kind + (place > 0 and kind != _PLACES)


@kernel
def _pool(rows: Arrays, weights: Arrays, tables: Arrays, embeddings: Arrays, pools: Array) -> None:
    width = weights[0].shape[1]
    for kind in range(3):
        things, weight, table, embedded = rows[kind], weights[kind], tables[min(kind, _ALLIES)], embeddings[kind]
        for row in range(len(pools)):
            for start in range(_pool_of(kind, 0) * width, (_pool_of(kind, 1) + 1) * width, BLOCK):
                store(pools[row], start, zeros())
            for place in range(things.shape[1]):
                features = things[row, place]
                for block in range(0, width if features[PRESENT_AT] else 0, BLOCK):
                    embedding = _product(features, weight, block)
                    if kind != _PLACES:
                        embedding += _product(features[GATES_AT:], table[at(features[KIT_AT])], block)
                    store(embedded[row, place], block, embedding)
                    _add(pools[row], _pool_of(kind, place) * width + block, gated(embedding, embedding))


@kernel
def _pool_gradients(
    pools_gradient: Array,
    rows: Arrays,
    embeddings: Arrays,
    embeddings_gradients: Arrays,
    weight_gradients: Arrays,
    table_gradients: Arrays,
) -> None:
    width = weight_gradients[0].shape[1]
    for kind in range(3):
        things, embedded, embedded_gradient = rows[kind], embeddings[kind], embeddings_gradients[kind]
        weight_gradient, table_gradient = weight_gradients[kind], table_gradients[min(kind, _ALLIES)]
        for row in range(len(pools_gradient)):
            for place in range(things.shape[1]):
                features = things[row, place]
                for block in range(0, width if features[PRESENT_AT] else 0, BLOCK):
                    gradient = load(pools_gradient[row], _pool_of(kind, place) * width + block)
                    gradient = gated(gradient, load(embedded[row, place], block))
                    gradient += load(embedded_gradient[row, place], block)
                    _add_outer(features, gradient, weight_gradient, block)
                    if kind != _PLACES:
                        _add_outer(features[GATES_AT:], gradient, table_gradient[at(features[KIT_AT])], block)


@inline
def _cast(kind: int, place: int, skill: int, for_allies: Array, slots: int, count: int) -> int:
    """The action that casts a skill on a row, or 0 if there is none among so many."""
    action = CAST + skill * slots + place
    fits = kind == (_ALLIES if for_allies[skill] else _ENEMIES) and place < slots and action < count
    return at(action if fits else 0)


@kernel
def _logits(inputs: Arrays, logits: Array) -> None:
    outputs, keys, attraction, embeddings, rows = inputs[0], inputs[1], inputs[2], inputs[3:6], inputs[6:9]
    own, frames, target_slots, for_allies = inputs[9:]
    width = attraction.shape[1]
    for row in range(len(outputs)):
        out, frame, kit = logits[row], at(frames[row]), at(rows[_ALLIES][row, 0, KIT_AT])
        begin_logits(outputs[row], outputs[row, _PULLS_AT:], frame, own[row], POINTERS, out[:CAST])
        for block in range(0, width, BLOCK):
            context, query = load(outputs[row], _CONTEXT_AT + block), load(outputs[row], _CONTEXT_AT + width + block)
            along_x = along_y = zeros()
            for kind in range(3):
                things, embedded = rows[kind][row], embeddings[kind][row]
                for place in range(len(things)):
                    if not things[place, PRESENT_AT]:
                        continue
                    joint = load(embedded[place], block) + context
                    joint = gated(joint, joint)
                    along_x += joint * things[place, WAY_AT]
                    along_y += joint * things[place, WAY_AT + 1]
                    for skill in range(keys.shape[1] if kind != _PLACES else 0):
                        action = _cast(kind, place, skill, for_allies[kit], target_slots[row], len(out))
                        if action:
                            key = keys[kit, skill]
                            out[action] += total(joint * load(key, block) + query * load(key, width + block))
            for gait in range(GAITS):
                weights = load(attraction[gait], block)
                steer(out, gait, frame, total(along_x * weights), total(along_y * weights))


@kernel
def _logit_gradients(inputs: Arrays, results: Arrays, logits_gradient: Array, values_gradient: Array) -> None:
    outputs, keys, attraction, embeddings, rows = inputs[0], inputs[1], inputs[2], inputs[3:6], inputs[6:9]
    own, frames, target_slots, for_allies = inputs[9:]
    outputs_gradient, keys_gradient, attraction_gradient = results[:3]
    width, embeddings_gradients = attraction.shape[1], results[3:]
    for row in range(len(outputs)):
        given, out = logits_gradient[row], outputs_gradient[row]
        frame, kit = at(frames[row]), at(rows[_ALLIES][row, 0, KIT_AT])
        begin_gradients(given[:CAST], frame, own[row], POINTERS, out, out[_PULLS_AT:])
        out[CAST] = values_gradient[row]
        pulls = pull_gradients(given, 0, frame), pull_gradients(given, 1, frame), pull_gradients(given, 2, frame)
        for block in range(0, width, BLOCK):
            context, query = load(outputs[row], _CONTEXT_AT + block), load(outputs[row], _CONTEXT_AT + width + block)
            along_x = along_y = x_gradient = y_gradient = context_gradient = query_gradient = zeros()
            for gait in range(GAITS):
                weights = load(attraction[gait], block)
                x_gradient, y_gradient = x_gradient + weights * pulls[gait][0], y_gradient + weights * pulls[gait][1]
            for kind in range(3):
                things, embedded = rows[kind][row], embeddings[kind][row]
                for place in range(len(things)):
                    if not things[place, PRESENT_AT]:
                        continue
                    raw = load(embedded[place], block) + context
                    joint, x, y = gated(raw, raw), things[place, WAY_AT], things[place, WAY_AT + 1]
                    along_x, along_y = along_x + joint * x, along_y + joint * y
                    joint_gradient = x_gradient * x + y_gradient * y
                    for skill in range(keys.shape[1] if kind != _PLACES else 0):
                        action = _cast(kind, place, skill, for_allies[kit], target_slots[row], len(given))
                        if action:
                            joint_gradient += load(keys[kit, skill], block) * given[action]
                            query_gradient += load(keys[kit, skill], width + block) * given[action]
                            _add(keys_gradient[kit, skill], block, joint * given[action])
                            _add(keys_gradient[kit, skill], width + block, query * given[action])
                    raw_gradient = gated(joint_gradient, raw)
                    store(embeddings_gradients[kind][row, place], block, raw_gradient)
                    context_gradient += raw_gradient
            store(out, _CONTEXT_AT + block, context_gradient)
            store(out, _CONTEXT_AT + width + block, query_gradient)
            for gait in range(GAITS):
                _add(attraction_gradient[gait], block, along_x * pulls[gait][0] + along_y * pulls[gait][1])

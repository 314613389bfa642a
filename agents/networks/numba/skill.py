"""`SkillNetwork.pooled` and `SkillNetwork.logits` with their gradients, each in one pass that skips absent rows.

A tuple of three has the enemies', the allies' and the places'.
"""

from typing import Any

import torch
from torch import Tensor

from fogline.agents.networks.numba.floats import gated, load, nonzero, store, total, width_as_type, zeros
from fogline.agents.networks.numba.sparse import add_outer, add_product, add_to
from fogline.agents.networks.numba.steering import add_attraction_gradient, write_plain_gradients, write_plain_logits
from fogline.agents.networks.numba.tensors import arrays
from fogline.agents.networks.products import Products
from fogline.agents.networks.skill_features import (
    GATES,
    GATES_AT,
    KIT_AT,
    OWN_WIDTH,
    PLACE_WIDTH,
    POINTERS,
    POOLS,
    PRESENT_AT,
    UNIT_WIDTH,
    WAY_AT,
)
from fogline.agents.networks.steering import GAITS
from fogline.envs.actions import CAST
from fogline.envs.jit.compiler import at, inline, kernel, lowest_bit
from fogline.envs.support.columns import Array
from fogline.envs.support.limits import MAX_SKILLS

Arrays = tuple[Array, ...]
_ENEMIES, _ALLIES, _PLACES = range(3)
_MOST_GATES = GATES * MAX_SKILLS
_PULLS_AT = CAST + 1
_CONTEXT_AT = _PULLS_AT + GAITS * POINTERS.shape[1]


class Pooled(torch.autograd.Function):
    """Absent rows of the embeddings, and of their gradient, are never written or read."""

    @staticmethod
    def forward(context: Any, products: Products, own: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
        """From the three weights (features, width), the two sides' tables of skills, and the three sets of rows.

        It gives the trunk's inputs just as the `products` take them, and the three sets of embeddings.
        """
        width, rows, given = inputs[0].shape[1], len(own), arrays(*inputs)
        embeddings = [own.new_empty(rows, each.shape[1], width) for each in inputs[5:]]
        joined = own.new_empty(products.padded_rows(rows), OWN_WIDTH + POOLS * width, dtype=products.precision)
        _pool(width_as_type(width), given[:3], given[3:5], given[5:], arrays(*embeddings), *arrays(own, joined))
        context.save_for_backward(*inputs, *embeddings)
        return joined, *embeddings

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        saved = context.saved_tensors
        results, width = [each.new_zeros(each.shape) for each in saved[:5]], width_as_type(saved[0].shape[1])
        groups = saved[5:8], saved[8:], gradients[1:], results[:3], results[3:]
        _pool_gradients(width, arrays(gradients[0])[0], *(arrays(*group) for group in groups))
        return None, None, *results, None, None, None


class Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, count: int, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """So many logits, from the six inputs that have a gradient and the seven that `_logits` names after them."""
        logits, values = inputs[0].new_empty(len(inputs[0]), count), inputs[0].new_empty(len(inputs[0]))
        _logits(width_as_type(inputs[2].shape[1]), arrays(*inputs), *arrays(logits, values))
        context.save_for_backward(*inputs)
        return logits, values

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, keys, attraction, *others = inputs = context.saved_tensors
        results = [torch.empty_like(outputs), keys.new_zeros(keys.shape), torch.zeros_like(attraction)]
        results += map(torch.empty_like, others[:3])
        _logit_gradients(width_as_type(attraction.shape[1]), arrays(*inputs), arrays(*results), *arrays(*gradients))
        return None, *results, *[None] * (len(inputs) - len(results))


@inline
def _used(kind: int, features: Array) -> tuple[int, int]:
    """A bit for each feature of a row that is not 0, and one for each such gate."""
    if kind == _PLACES:
        return nonzero(load(features, 0, PLACE_WIDTH)), 0
    last_gates = nonzero(load(features, len(features) - _MOST_GATES, _MOST_GATES))
    return nonzero(load(features, 0, UNIT_WIDTH)), last_gates >> _MOST_GATES - (len(features) - GATES_AT)


@kernel
def _pool(
    width: tuple[int, ...], weights: Arrays, tables: Arrays, sets: Arrays, embeddings: Arrays, own: Array, joined: Array
) -> None:
    zero, size = zeros(width), weights[0].shape[1]
    for row in range(len(own)):
        store(joined[row], 0, load(own[row], 0, OWN_WIDTH))
        for kind in range(3):
            things, first, others = sets[kind][row], zero, zero
            for place in range(len(things)):
                features = things[place]
                if not features[PRESENT_AT]:
                    continue
                used, gates = _used(kind, features)
                embedding = add_product(zero, features, used, weights[kind])
                if kind != _PLACES:
                    embedding += add_product(zero, features[GATES_AT:], gates, tables[kind][at(features[KIT_AT])])
                store(embeddings[kind][row, place], 0, embedding)
                if place == 0 or kind == _PLACES:
                    first += gated(embedding, embedding)
                else:
                    others += gated(embedding, embedding)
            store(joined[row], OWN_WIDTH + 2 * kind * size, first)
            if kind != _PLACES:
                store(joined[row], OWN_WIDTH + (2 * kind + 1) * size, others)
    joined[len(own) :] = 0


@kernel
def _pool_gradients(
    width: tuple[int, ...],
    joined_gradient: Array,
    sets: Arrays,
    embeddings: Arrays,
    embeddings_gradients: Arrays,
    weight_gradients: Arrays,
    table_gradients: Arrays,
) -> None:
    zero, size = zeros(width), weight_gradients[0].shape[1]
    for row in range(len(sets[0])):
        for kind in range(3):
            things = sets[kind][row]
            for place in range(len(things)):
                features = things[place]
                if not features[PRESENT_AT]:
                    continue
                pool, (used, gates) = 2 * kind + (place > 0 and kind != _PLACES), _used(kind, features)
                gradient = load(joined_gradient[row], OWN_WIDTH + pool * size, zero)
                gradient = gated(gradient, load(embeddings[kind][row, place], 0, zero))
                gradient += load(embeddings_gradients[kind][row, place], 0, zero)
                add_outer(gradient, features, used, weight_gradients[kind])
                if kind != _PLACES:
                    add_outer(gradient, features[GATES_AT:], gates, table_gradients[kind][at(features[KIT_AT])])


@inline
def _skills_by_kind(for_allies: Array) -> tuple[int, int, int]:
    """For each kind of row, a bit for each skill that has such targets."""
    bits = 0
    for skill in range(len(for_allies)):
        bits |= (for_allies[skill] > 0) << skill
    return bits ^ (1 << len(for_allies)) - 1, bits, 0


@kernel
def _logits(width: tuple[int, ...], inputs: Arrays, logits: Array, values: Array) -> None:
    outputs, keys, attraction, embeddings, sets = inputs[0], inputs[1], inputs[2], inputs[3:6], inputs[6:9]
    own, frames, target_slots, for_allies = inputs[9:]
    zero, size = zeros(width), attraction.shape[1]
    for row in range(len(outputs)):
        out, kit, slots = logits[row], at(sets[_ALLIES][row, 0, KIT_AT]), target_slots[row]
        context, query = load(outputs[row], _CONTEXT_AT, zero), load(outputs[row], _CONTEXT_AT + size, zero)
        out[CAST:], values[row], skills_by_kind = 0, outputs[row, CAST], _skills_by_kind(for_allies[kit])
        along_x = along_y = zero
        for kind in range(3):
            things = sets[kind][row]
            for place in range(len(things)):
                if not things[place, PRESENT_AT]:
                    continue
                joint = load(embeddings[kind][row, place], 0, zero) + context
                joint = gated(joint, joint)
                along_x, along_y = along_x + joint * things[place, WAY_AT], along_y + joint * things[place, WAY_AT + 1]
                skills = skills_by_kind[kind] * (place < slots)
                while skills:
                    skill, skills = lowest_bit(skills), skills & skills - 1
                    action, key = CAST + skill * slots + place, keys[kit, at(skill)]
                    if action < len(out):
                        out[at(action)] = total(joint * load(key, 0, zero) + query * load(key, size, zero))
        pulls, along = outputs[row, _PULLS_AT:], (along_x, along_y)
        write_plain_logits(outputs[row], pulls, at(frames[row]), own[row], POINTERS, along, attraction, out)


@kernel
def _logit_gradients(
    width: tuple[int, ...], inputs: Arrays, results: Arrays, logits_gradient: Array, values_gradient: Array
) -> None:
    outputs, keys, attraction, embeddings, sets = inputs[0], inputs[1], inputs[2], inputs[3:6], inputs[6:9]
    own, frames, target_slots, for_allies = inputs[9:]
    outputs_gradient, keys_gradient, attraction_gradient = results[:3]
    zero, size, embeddings_gradients = zeros(width), attraction.shape[1], results[3:]
    for row in range(len(outputs)):
        given, out, frame = logits_gradient[row], outputs_gradient[row], at(frames[row])
        kit, slots = at(sets[_ALLIES][row, 0, KIT_AT]), target_slots[row]
        context, query = load(outputs[row], _CONTEXT_AT, zero), load(outputs[row], _CONTEXT_AT + size, zero)
        x_gradient, y_gradient = write_plain_gradients(
            given, frame, own[row], POINTERS, attraction, zero, out, out[_PULLS_AT:]
        )
        out[CAST], skills_by_kind = values_gradient[row], _skills_by_kind(for_allies[kit])
        along_x = along_y = context_gradient = query_gradient = zero
        for kind in range(3):
            things = sets[kind][row]
            for place in range(len(things)):
                if not things[place, PRESENT_AT]:
                    continue
                raw = load(embeddings[kind][row, place], 0, zero) + context
                joint, x, y = gated(raw, raw), things[place, WAY_AT], things[place, WAY_AT + 1]
                along_x, along_y = along_x + joint * x, along_y + joint * y
                joint_gradient = x_gradient * x + y_gradient * y
                skills = skills_by_kind[kind] * (place < slots)
                while skills:
                    skill, skills = lowest_bit(skills), skills & skills - 1
                    action = CAST + skill * slots + place
                    if action < len(given) and given[at(action)]:  # That of an illegal cast is 0.
                        gradient, key = given[at(action)], keys[kit, at(skill)]
                        joint_gradient += load(key, 0, zero) * gradient
                        query_gradient += load(key, size, zero) * gradient
                        add_to(keys_gradient[kit, at(skill)], 0, joint * gradient)
                        add_to(keys_gradient[kit, at(skill)], size, query * gradient)
                raw_gradient = gated(joint_gradient, raw)
                store(embeddings_gradients[kind][row, place], 0, raw_gradient)
                context_gradient += raw_gradient
        store(out, _CONTEXT_AT, context_gradient)
        store(out, _CONTEXT_AT + size, query_gradient)
        add_attraction_gradient(given, frame, (along_x, along_y), attraction_gradient)

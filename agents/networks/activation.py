"""The built-in networks' activation function."""

from torch import Tensor, nn

LEAK = 0.1


def activated(values: Tensor) -> Tensor:
    """A leaky ReLU, in place. With a plain one, most units die in a long run, and learning stalls."""
    return nn.functional.leaky_relu_(values, LEAK)

"""The settings that change over a run. `spent` is the share of the budget that is used."""

from fogline.training.settings.schema import Settings

_LEAST = 0.02  # of the first learning rate
_ANNEALED_BY = 0.8  # of the budget


def learning_rate_at(settings: Settings, spent: float) -> float:
    return settings.learning_rate * max(1 - spent, _LEAST)


def adapted_to_kl(scale: float, kl: float, target: float) -> float:
    """The next factor on the learning rate. It falls while updates move the policy further than `target`."""
    return min(1.0, max(_LEAST, scale * (0.8 if kl > target else 1.1)))


def entropy_at(start: float, floor: float, spent: float) -> float:
    floor = min(floor, start)
    return floor + (start - floor) * max(1 - spent, _LEAST) ** 2


def shaping_at(settings: Settings, spent: float) -> float:
    assert settings.final_shaping is not None
    return annealed(settings.shaping, settings.final_shaping, spent)


def annealed(start: float, final: float, spent: float) -> float:
    """An aid to learning reaches its `final` value early, so that the last part of a run optimises the true reward."""
    return linear(start, final, spent / _ANNEALED_BY)


def linear(start: float, end: float, progress: float) -> float:
    """From `start` at a progress of 0 to `end` at 1 and beyond."""
    return end + (start - end) * max(0.0, 1 - progress)

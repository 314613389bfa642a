"""The settings that change over a run. `spent` is the share of the budget that is used."""

from fogline.training.config import TrainConfig

LAST_RATE = 0.02  # Of the first learning rate.
_IMITATION = 3.0  # At the start, imitation outweighs the policy gradient, whose advantages have unit spread.


def learning_rate_at(config: TrainConfig, spent: float) -> float:
    return config.learning_rate * max(1 - spent, LAST_RATE)


def entropy_at(config: TrainConfig, spent: float) -> float:
    floor = min(config.entropy_floor, config.entropy)
    return floor + (config.entropy - floor) * max(1 - spent, LAST_RATE) ** 2


def shaping_at(config: TrainConfig, spent: float) -> float:
    final = config.shaping if config.final_shaping is None else config.final_shaping
    return final + (config.shaping - final) * (1 - spent)


def epsilon_at(config: TrainConfig, spent: float) -> float:
    return config.final_epsilon + (1 - config.final_epsilon) * max(0, 1 - spent / config.exploration)


def is_warming_up(config: TrainConfig, steps: int) -> bool:
    return config.imitate is not None and steps < config.imitate_steps


def imitation_at(config: TrainConfig, steps: int) -> float:
    fading = _IMITATION * (1 - steps / config.imitate_steps) ** 2 if is_warming_up(config, steps) else 0.0
    return 0.0 if config.imitate is None else config.imitate_floor + fading

"""The infos of the PettingZoo and Gymnasium environments have the same numeric keys at every step.

| key | value |
|---|---|
| `action_mask` | An int8 array with 1 for each legal action. |
| `alive` | Whether the agent's unit is alive. |
| `illegal` | Whether its last action was masked. |
| `winner` | The Team ID of the winner. It is -1 before the end, in a draw and on truncation. |
| `rank` | The team's rank, where 0 is first. It is -1 until the game terminates. |
| `reward_outcome`, `reward_damage`, `reward_kills`, `reward_objective` | The parts of the scenario's team reward. |

The four parts sum to the scenario's reward, and `reward=` does not change them. In PettingZoo, `mask_in_observation`
moves `action_mask` out of the info, as TorchRL requires.

An info holds only what the team knows. Under private sight, rewards and their parts still tell of allies, so use them
for learning and not for acting.
"""

from operator import itemgetter
from typing import Any

import numpy as np

from fogline.envs.adapters.masks import agent_masks
from fogline.envs.arena import Step

REWARD_KEYS = ("reward_outcome", "reward_damage", "reward_kills", "reward_objective")


def session_infos(
    step: Step, sessions: list[tuple[int, int]], world: int = 0, choices: int | None = None
) -> list[dict[str, Any]]:
    """An info for each (unit, team) of one world. Its mask has so many `choices`, or by default its team's."""
    rules = step._batch.rules
    masks: Any = step.masks[world].astype(np.int8)
    if rules.has_radio:
        masks = {
            unit: agent_masks(step, itemgetter((world, unit)), choices or rules.num_choices(team)).astype(np.int8)
            for unit, team in sessions
        }
    alive, illegal, ranks = step.alive[world].tolist(), step.illegal[world].tolist(), step.ranks[world].tolist()
    winner, paid = step.winner.item(world), step.reward_components[world].tolist()
    # Written out, since this is a good part of a step's time.
    return [
        {
            "action_mask": masks[unit],
            "alive": alive[unit],
            "illegal": illegal[unit],
            "winner": winner,
            "rank": ranks[team],
            "reward_outcome": paid[team][0],
            "reward_damage": paid[team][1],
            "reward_kills": paid[team][2],
            "reward_objective": paid[team][3],
        }
        for unit, team in sessions
    ]


def batched_info(step: Step, unit: int, team: int, present: np.ndarray) -> dict[str, Any]:
    """The same for one unit in all worlds, as Gymnasium batches it: `_key` tells in which worlds `key` counts."""
    masks = agent_masks(step, lambda array: array[:, unit], step._batch.rules.num_choices(team))
    columns = {
        "action_mask": masks.astype(np.int8),
        "alive": step.alive[:, unit].copy(),
        "illegal": step.illegal[:, unit].copy(),
        "winner": step.winner.astype(np.int64),
        "rank": step.ranks[:, team].astype(np.int64),
    } | {key: step.reward_components[:, team, part].astype(np.float64) for part, key in enumerate(REWARD_KEYS)}
    return columns | {f"_{key}": present.copy() for key in columns}

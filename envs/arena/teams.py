"""Teams and their Sessions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fogline.envs.arena.state import TeamWorldState
from fogline.envs.knowledge.broker import EventBroker, Subscription
from fogline.envs.knowledge.events import Events
from fogline.envs.observations.observed import Observed


@dataclass(frozen=True)
class Session:
    """The agent that controls one unit of a team. A [`Team`][fogline.envs.Team] lists its own in `sessions`.

    Attributes:
        name: Its name, such as `"red_0"`.
        slot: Its place in the team, from 0.
        unit: Its index on the units axis of the arena's arrays.
        world_state: The team's state, narrowed to this session.
    """

    name: str
    slot: int
    unit: int
    world_state: TeamWorldState = field(repr=False, compare=False)
    _broker: EventBroker = field(repr=False, compare=False)

    @property
    def kit(self) -> list[str]:
        """The name of its kit in each world. Kits are dealt anew for each game."""
        return [self.world_state.rules.kit_names[kit] for kit in self.world_state.me.kit[:, 0]]

    def subscribe(self, callback: Callable[[Events], Any], kinds: Any = None) -> Subscription:
        """Subscribe to the events that this session receives: its own under private sight, and otherwise its team's.

        Args:
            callback: A function that takes an [`Events`][fogline.envs.Events] table, as for
                [`EventBroker.subscribe`][fogline.envs.EventBroker.subscribe].
            kinds: The kinds of event to receive. The default is all.

        Returns:
            The subscription, which can be cancelled.
        """
        return self._broker.subscribe(callback, self.world_state.team, kinds, self.slot)


class Team:
    """One team of an arena, as listed in `arena.teams`: its sessions, and what they know.

    Attributes:
        id (int): Its Team ID.
        name (str): Its name, such as `"red"`.
        units (slice): Its part of the units axis, as in `step.rewards[:, team.units]`.
        sessions (list[Session]): One for each of its units.
        world_state (TeamWorldState): What it knows, in all worlds.
    """

    def __init__(self, knowledge: Observed, broker: EventBroker, id: int) -> None:
        """An arena makes its teams, from its `knowledge`, its `broker` and each Team `id`."""
        self.id = id
        self.name = knowledge.rules.scenario.teams[id].name
        self.units = knowledge.rules.units_of[id]  # its slice of the units axis
        self.world_state = state = TeamWorldState(knowledge, id)
        self.sessions = [
            Session(f"{self.name}_{slot}", slot, int(unit), state.select(sessions=slot), broker)
            for slot, unit in enumerate(state.units)
        ]

    def __repr__(self) -> str:
        return f"<Team {self.id} {self.name!r}: {len(self.sessions)} sessions>"

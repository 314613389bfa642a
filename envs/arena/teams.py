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
    """One character of a team."""

    name: str
    slot: int  # in its team
    unit: int  # in the arena's arrays
    world_state: TeamWorldState = field(repr=False, compare=False)  # the team's, narrowed to this session
    _broker: EventBroker = field(repr=False, compare=False)

    @property
    def kit(self) -> list[str]:
        """The name of its kit in each world, since line-ups are dealt game by game."""
        return [self.world_state.rules.kit_names[kit] for kit in self.world_state.me.kit[:, 0]]

    def subscribe(self, callback: Callable[[Events], Any], kinds: Any = None) -> Subscription:
        """Call `callback(events)` with what this session is told: its own under private sight, and else its team's."""
        return self._broker.subscribe(callback, self.world_state.team, kinds, self.slot)


class Team:
    """A list of Sessions, and the one TeamWorldState that they share."""

    def __init__(self, knowledge: Observed, broker: EventBroker, id: int) -> None:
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

"""The features in which a built-in network hears the radio and the events of mods."""

import torch
from torch import Tensor, nn

from fogline.agents.observation import Observation
from fogline.agents.signals import EVENTS, MESSAGES
from fogline.envs.observations.bulletins import FINE
from fogline.envs.scenario.mods import is_team

_FRAMES = 8
_LEVELS = 4  # A small number is often a name, so each of the first few makes a whole step of difference.


class Listening(nn.Module):
    """It has no weights.

    Of the radio it gives what the unit said, which symbols any ally said, and what each ally said. Of an event it gives
    the observed fields. A network that `turns` its view gets the events' cells in that view. It also gets the turn
    itself, without which no symbol or number could stand for a direction or a place.

    Attributes:
        names: one for each feature, by which weights carry over to a network with other signals.
    """

    event_places: Tensor
    offsets: Tensor
    numbers: Tensor
    _slot_at: int

    def __init__(self, observation: Observation, turns: bool) -> None:
        super().__init__()
        self.signals = signals = observation.signals
        self._slot_at, self._slot_scale = observation.slot_field
        features, symbols = signals.event_features, range(signals.symbols if signals.speakers else 0)
        self.names: list[tuple[object, ...]] = [*features]
        numbers = [at for at, (_, field, part) in enumerate(features) if not part and not is_team(field)]
        self.names += [(*features[at], level) for at in numbers for level in range(_LEVELS)]
        self.names += [(speaker, symbol) for speaker in ("me", "any", *range(signals.speakers)) for symbol in symbols]
        self.names += [(frame,) for frame in range(_FRAMES if turns else 0)]
        offsets = [[at, at + 1] for at, (_, _, part) in enumerate(features) if part == ".dx"]
        self.register_buffer("event_places", torch.from_numpy(signals.event_places), persistent=False)
        self.register_buffer("numbers", torch.tensor(numbers, dtype=torch.long), persistent=False)
        self.register_buffer("offsets", torch.tensor(offsets, dtype=torch.long).view(-1, 2), persistent=False)

    def forward(self, observations: dict[str | None, Tensor], frame: Tensor | None = None) -> Tensor:
        """(rows, features). `frame` (rows,) is each row's turn."""
        signals, count, parts = self.signals, len(self.event_places), []
        if (slots := observations.get(None)) is not None:
            me, end = slots, slots[:, -signals.width :]
            events, messages = end[:, :count], end[:, count:]
        else:
            me, messages = observations["me"], observations.get(MESSAGES)  # type: ignore[assignment]
            events = observations[EVENTS].flatten(1)[:, self.event_places] if count else me[:, :0]
        if count:
            parts.append(events if frame is None or not len(self.offsets) else self._turned(events, frame))
        if len(self.numbers):
            levels = torch.arange(_LEVELS, device=me.device)
            parts.append((events[:, self.numbers, None] * FINE - levels).clamp(0, 1).flatten(1))
        if signals.speakers:
            messages = messages.reshape(me.shape[0], -1, signals.symbols)
            slot = (me[:, self._slot_at, None] / self._slot_scale).round()
            own = messages * (torch.arange(messages.shape[1], device=me.device) == slot)[..., None]
            allies = messages - own
            parts += [own.sum(1), allies.amax(1), allies[:, : signals.speakers].flatten(1)]
        if frame is not None:
            parts.append((torch.arange(_FRAMES, device=me.device) == frame[:, None]).float())
        return torch.cat(parts, dim=1)

    def _turned(self, events: Tensor, frame: Tensor) -> Tensor:
        """A frame's bits say: negate x, negate y, and then swap the two."""
        x_at, y_at, frame = self.offsets[:, 0], self.offsets[:, 1], frame[:, None]
        x, y = events[:, x_at] * (1 - 2 * (frame % 2)), events[:, y_at] * (1 - 2 * (frame // 2 % 2))
        turned = torch.where(frame >= 4, torch.cat([y, x], dim=1), torch.cat([x, y], dim=1))
        return events.scatter(1, torch.cat([x_at, y_at]).expand(events.shape[0], -1), turned)

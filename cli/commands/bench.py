"""`fogline bench`: how fast this machine steps a scenario."""

from dataclasses import dataclass

import tyro

from fogline.cli.options import Kits, Maps, Mods, Radio, Scenario, Vision


@dataclass
class Args:
    """Measure world-steps and agent-steps per second on both back ends.

    The figure includes input checks, events, observations, masks, rewards and restarts. The actions are those of
    rush against itself, recorded beforehand.

    Example: fogline bench control --worlds 1024
    """

    scenario: tyro.conf.Positional[Scenario] = "control"
    worlds: int = 1024
    """Worlds in the batch."""
    ticks: int | None = None
    """Steps in each repeat. By default a few more than the scenario's clock."""
    repeats: int = 3
    """The median of these is shown."""
    backend: str | None = None
    """Only numba, or only numpy."""
    threads: int | None = None
    """Threads of the numba back end. By default all cores."""
    maps: Maps = None
    kits: Kits = None
    vision: Vision = None
    radio: Radio = None
    mods: Mods = ()


def run(args: Args) -> None:
    from fogline.training.speed import measure_backends

    options = {name: getattr(args, name) for name in ("threads", "maps", "kits", "vision", "radio", "mods")}
    speeds = measure_backends(args.scenario, args.backend, args.worlds, args.ticks, args.repeats, **options)
    for arena, speed in speeds:
        print(
            f"{arena.backend}: {speed.median:>11,.0f} world-steps/s ({speed.low:,.0f} to {speed.high:,.0f}), "
            f"{speed.median * arena.num_units:,.0f} agent-steps/s"
        )

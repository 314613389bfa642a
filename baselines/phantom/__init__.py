"""Phantoms: policies that imitate a player, who can be a person, a bot or a learned agent.

A phantom **mimes** its player: it repeats that player's States, each of which is an Action and the place where it was
performed. When it has none left to repeat, it **improvises** from what the player did before. The parts fit together
like this:

1. A source, [`MatchSource`][fogline.baselines.phantom.MatchSource] or
   [`ReplaySource`][fogline.baselines.phantom.ReplaySource], tells what players do in a running match or in replays.
2. A [`StateMonitor`][fogline.baselines.phantom.StateMonitor] turns that into a queue of States for each player, and
   adds them to the players' [`Histories`][fogline.baselines.phantom.Histories].
3. A [`Phantom`][fogline.baselines.phantom.Phantom] mimes from the queue. It improvises from the histories, and from an
   [`ActionOracle`][fogline.baselines.phantom.ActionOracle], which knows sequences of Actions without their places.

[`make_phantom`][fogline.baselines.phantom.make_phantom], [`make_oracle`][fogline.baselines.phantom.make_oracle] and
[`phantom_of`][fogline.baselines.phantom.phantom_of] put them together for you.

## Versions

The bare names `phantom` and `oracle` mean `phantom-v2` and `oracle-v1`. So do `Phantom` and the three functions above.
A versioned name takes the same text after its colon, and stands for these keywords of `Phantom`:

| name | `reactive` | `manner` | `wander` |
|---|---|---|---|
| `phantom-v2` | `True` | `True` | 2 |
| `phantom-v1`, `oracle-v1` | `False` | `True` | 2 |
| `phantom-v0`, `oracle-v0` | `False` | `False` | 0 |

`reactive` and `manner` change nothing for an `oracle`, which has no player and no histories.

## The shipped data

`histories-v0.npz` and `oracle-v0.json`, in `baselines/phantom/data/`, are recordings of `goap-v0` against itself on
each `-v0` scenario's own map. All versions of `phantom` and `oracle` play by them, and they never change.

`python -m fogline.baselines.phantom.rebuild` records such a pair into the folder `--out`, by default `phantom-data`.
`--policy` is whom to record, `--scenarios` is where, `--lives` is how many characters in each scenario, and `--seed`
picks the games. Play the files as `phantom:phantom-data/histories.npz` and `oracle:phantom-data/oracle.json`.
"""

from fogline.baselines.phantom.actions import Action
from fogline.baselines.phantom.factories import make_oracle, make_phantom, phantom_of
from fogline.baselines.phantom.history import Histories, StateHistory
from fogline.baselines.phantom.monitor import StateMonitor
from fogline.baselines.phantom.oracle import ActionOracle
from fogline.baselines.phantom.policy import Phantom
from fogline.baselines.phantom.recorder import OracleRecorder, recording
from fogline.baselines.phantom.sources import MatchSource, ReplaySource
from fogline.baselines.phantom.state import Location, State
from fogline.baselines.phantom.surroundings import Surroundings, Task

__all__ = [
    "Action",
    "ActionOracle",
    "Histories",
    "Location",
    "MatchSource",
    "OracleRecorder",
    "Phantom",
    "ReplaySource",
    "State",
    "StateHistory",
    "StateMonitor",
    "Surroundings",
    "Task",
    "make_oracle",
    "make_phantom",
    "phantom_of",
    "recording",
]

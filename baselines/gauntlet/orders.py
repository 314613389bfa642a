"""What a trick tells its units, for the fighter and the mover to carry out."""

from typing import Any, NamedTuple

from fogline.envs.support.columns import Array

Value = Any  # A number, or an array that broadcasts to (sessions, worlds).


class Orders(NamedTuple):
    goal: Array  # the cell to go to and stand on
    leash: Value = 0  # Leave it for an enemy who is at most this far away.
    spacing: Value = 0  # Unless it attacks, back away from an enemy who is nearer than this.
    fires: Value = True
    sneaks: Value = False
    watches: Value = -1  # The cell to face while there is nothing to see. With -1, turn on the spot.

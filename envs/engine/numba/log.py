"""Writing events.

A function that tells appends rows to `log` from row `n` on, and returns the new length. To spare a branch that the
processor would often guess wrong, a row may be written and then kept or dropped by what is added to `n`.
"""

from fogline.envs.jit.compiler import at, inline, view
from fogline.envs.knowledge import events
from fogline.envs.support.columns import Array, Rows
from fogline.envs.world.records import Sides

Log = Rows[events.EventRow]


@view
def tell(log: Log, n: int, knower: int, kind: int, subject: int) -> Array:
    """Fill in a row's header, and return its payload."""
    row = log[at(n)]
    row.knower, row.kind, row.subject = knower, kind, subject
    return row.payload


@inline
def tell_scores(sides: Rows[Sides], k: int, log: Log, n: int) -> int:
    for side in range(len(sides)):
        tell(log, n + side, k, events.SCORE, side)[0] = sides[side].score
    return n + len(sides)

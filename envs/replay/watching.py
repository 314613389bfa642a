"""What `fogline watch` does: get a replay, by playing or from a file, and save it."""

import os
import zipfile
from collections.abc import Sequence
from typing import Any

from fogline.envs.render.painter import checked_size
from fogline.envs.replay.recording import record
from fogline.envs.replay.replay import Replay, checked_suffix
from fogline.envs.support.errors import InputError
from fogline.envs.support.files import user_path


def watch(
    sources: Sequence[str],
    out: str | os.PathLike[str],
    team: str | None,
    size: int,
    session: int | None = None,
    **game: Any,
) -> Replay:
    """`sources` are policies, or one replay file. `game` holds options of `record`, None where not given."""
    checked_suffix(out)
    checked_size(size)
    options = {name: value for name, value in game.items() if value is not None}
    if not sources:
        raise InputError("name the policies, as in `fogline watch goap utility`, or a replay file")
    if len(sources) == 1 and (sources[0].lower().endswith(".fogreplay") or zipfile.is_zipfile(user_path(sources[0]))):
        mods = options.pop("mods", None)
        if options:
            raise InputError(f"{sources[0]} has been played already, so it takes no {' or '.join(options)}")
        replay = Replay.load(sources[0], mods)
    else:
        # Loading compiled code takes longer than NumPy takes to play one game.
        replay = record(*sources, **{"backend": "numpy", **options})
    replay.save(out, team=team, session=session, size=size)
    return replay

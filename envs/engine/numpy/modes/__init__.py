"""Each mode's rules, in a file of its own. `Elimination` says what a mode must do."""

from fogline.envs.engine.numpy.modes.control import Control
from fogline.envs.engine.numpy.modes.elimination import Elimination
from fogline.envs.engine.numpy.modes.modded import Modded
from fogline.envs.engine.numpy.modes.raid import Raid

MODES = (Elimination(), Control(), Raid(), Modded())  # by `rules.game.mode`

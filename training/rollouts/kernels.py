"""The compiled twins of `sampling` and `tallies`, or where Numba cannot run, those themselves."""

from fogline.envs.arena.checks import numba_compiles

if numba_compiles():
    from fogline.training.rollouts.numba.sampling import sample as sample
    from fogline.training.rollouts.numba.tallies import add_readings as add_readings
else:
    from fogline.training.rollouts.sampling import sample as sample
    from fogline.training.rollouts.tallies import add_readings as add_readings

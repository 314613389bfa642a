"""The compiled twins of `loss` and `tallies`, or where Numba cannot run, those themselves."""

from fogline.envs.arena.checks import numba_compiles

if numba_compiles():
    from fogline.training.algorithms.numba.loss import loss_gradient as loss_gradient
    from fogline.training.algorithms.numba.loss import sample as sample
    from fogline.training.algorithms.numba.tallies import add_readings as add_readings
else:
    from fogline.training.algorithms.loss import loss_gradient as loss_gradient
    from fogline.training.algorithms.loss import sample as sample
    from fogline.training.algorithms.tallies import add_readings as add_readings

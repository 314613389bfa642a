"""The compiled twin of `loss`, or where Numba cannot run, `loss` itself."""

from fogline.envs.arena.checks import numba_compiles

if numba_compiles():
    from fogline.training.algorithms.numba.loss import loss_gradient as loss_gradient
    from fogline.training.algorithms.numba.loss import sample as sample
else:
    from fogline.training.algorithms.loss import loss_gradient as loss_gradient
    from fogline.training.algorithms.loss import sample as sample

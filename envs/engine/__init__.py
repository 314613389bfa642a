"""The tick, on two back ends that agree bit for bit.

`numpy` defines the rules, as named phases over all worlds at once. `numba` is its compiled twin, module for module.
They agree on state, events, observations, masks and rewards because the state is integers, and a float is only ever an
integer times a constant.

Both have the same named columns, laid out differently in memory. For Numba, the fields of a unit lie together. For
NumPy, each column has the worlds adjacent, so that its loops are long. On either back end, compiled bots read records
and NumPy bots read columns: `arena/transposed.py` turns the first into the second.
"""

"""Compiled twins of the modules beside this folder, under the same names.

They work on whole vectors, and skip absent units and features that are 0, where torch would make many passes over
arrays that don't fit in the cache. Each is tested against its definition in torch, which takes its place on a GPU or
without Numba.
"""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "b6b28d6b824fdc1d"
SKILL_DIGEST = "b341ae5cd9ed1909"

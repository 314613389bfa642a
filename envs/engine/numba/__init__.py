"""The compiled twin of `engine/numpy`: the same phases over the same arrays, one world at a time.

Arrays here are one world's records (`units[u].health`).

Compiled code checks no bounds, so `Arena` checks all that comes in. The code gets only array objects that the arena
allocated and never hands out. Users get views, and a copied arena allocates its arrays anew.
"""

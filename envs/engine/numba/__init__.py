"""The compiled twin of `engine/numpy`: the same phases over the same arrays, one world at a time.

Arrays here are one world's records (`units[u].health`). Nothing is bounds-checked: `Arena` checks what comes in.
"""

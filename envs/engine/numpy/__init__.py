"""The definition of the rules, vectorised over worlds.

Arrays here are transposed, worlds last (`health  # (units, worlds)`), so that NumPy's inner loops are long.
"""

"""Whether two things are the same, so that stored results are reused only for what produced them.

A name does not tell: a file is overwritten, a function is edited, and two objects of one class have other settings.
"""

"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the `team` network that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "4247fda142a8a8dc"

"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "babb58743a046540"
SKILL_DIGEST = "77b55c2eae224f48"

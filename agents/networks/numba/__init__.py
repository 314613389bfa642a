"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "9fe1c0b548baa39f"
SKILL_DIGEST = "e9c0940f7e0b513e"

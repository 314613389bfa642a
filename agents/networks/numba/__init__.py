"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "0af2ae3a8d71b0df"
SKILL_DIGEST = "9ee45ed1300b5fae"

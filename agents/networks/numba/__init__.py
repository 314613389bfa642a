"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "b6b28d6b824fdc1d"
SKILL_DIGEST = "b341ae5cd9ed1909"

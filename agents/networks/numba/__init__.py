"""Compiled twins of the modules beside this folder, under the same names."""

# Of the source of the networks that these twins agree with. With any other, they are not used.
TEAM_DIGEST = "1177bcc9cb791a6e"
SKILL_DIGEST = "f398a0564aca4692"

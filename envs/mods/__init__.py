"""The mods that Fogline ships. Each uses only public names, as a user's would."""

"""The replay viewer: one HTML file that needs no network. Users reach it through `Replay.save` and Jupyter."""

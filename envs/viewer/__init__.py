"""The replay viewer: one HTML file that needs no network. Users reach it through `Replay.save` and Jupyter."""

from fogline.envs.viewer.page import page, write_page

__all__ = ["page", "write_page"]

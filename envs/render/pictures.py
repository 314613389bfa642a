"""Writes rendered frames to picture files and GIFs."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fogline.envs.render.style import FOG_OPACITY, PALETTE, TEAM_COLORS
from fogline.envs.support.errors import InputError, unknown
from fogline.envs.support.files import atomic_file

FPS = 8
LAST_FRAME_MS = 2000  # a looping GIF rests on the outcome


def save_picture(path: str | os.PathLike[str], frame: np.ndarray) -> None:
    """Write one picture to a file.

    Args:
        path: The file. Its suffix picks the format, such as `.png`, `.jpg` or `.webp`.
        frame: A uint8 array (height, width, 3), as the mode `"rgb_array"` gives.
    """
    from PIL import Image

    formats = {suffix: name for suffix, name in Image.registered_extensions().items() if name in Image.SAVE}
    suffix = Path(path).suffix.lower()
    if suffix not in formats:
        raise unknown("picture suffix", suffix, [".png", ".jpg", ".webp"])
    with atomic_file(path) as file:
        Image.fromarray(frame).save(file, formats[suffix], optimize=True)


def write_gif(path: str | os.PathLike[str], frames: Iterable[np.ndarray], fps: float = FPS) -> None:
    """Write pictures as a looping GIF, in the renderer's colours. The last one stays for two seconds.

    Args:
        path: The file.
        frames: Uint8 arrays (height, width, 3), such as those of [`Replay.frames`][fogline.envs.Replay.frames].
        fps: The frames per second, above 0 and at most 50. The default is 8.
    """
    from PIL import Image

    if not 0 < fps <= 50:
        raise InputError(f"a GIF's fps must be above 0 and at most 50, not {fps!r}")
    # With one palette for all frames, what stands still keeps its colours, and only the changes are stored.
    palette = Image.new("P", (1, 1))
    palette.putpalette(_gif_colors().tobytes())
    images = [Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    if not images:
        raise InputError("a GIF needs at least one frame")
    durations = [1000 / fps] * (len(images) - 1) + [LAST_FRAME_MS]
    with atomic_file(path) as file:
        images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0, optimize=True)


def _gif_colors() -> np.ndarray:
    """(colours, 3) uint8: every paint, and the blends that translucent shapes and smooth edges make of them."""
    paints = {name: np.array(list(bytes.fromhex(code[1:])), float) for name, code in (PALETTE | TEAM_COLORS).items()}
    floor, ink = paints["floor"], paints["ink"]
    colors = list(paints.values())
    for name in [*TEAM_COLORS, "text", "zone", "hit", "heal", "door", "wall", "harm", "mana", "brush"]:
        colors += [floor + (paints[name] - floor) * share for share in (0.08, 0.15, 0.22, 0.3, 0.42, 0.6, 0.8)]
        colors += [ink + (paints[name] - ink) * share for share in (0.12, 0.25, 0.45, 0.7)]
    for red, blue in itertools.product((0.08, 0.15, 0.22, 0.3), repeat=2):
        tinted = floor + (paints["red"] - floor) * red
        colors.append(tinted + (paints["blue"] - tinted) * blue)
    fogged = floor + (paints["fog"] - floor) * FOG_OPACITY
    colors += [fogged, *(under + (paints["zone"] - under) * 0.24 for under in (floor, fogged, paints["wall"]))]
    return np.round(colors).astype(np.uint8)

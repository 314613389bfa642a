"""Chooses how a scenario's own kits, statuses and tiles are shown."""

import re
from collections import Counter
from collections.abc import Mapping
from string import ascii_uppercase

from fogline.envs.scenario.skills import Kit, Status, Tile


def kit_letters(kits: Mapping[str, Kit]) -> list[str]:
    """A letter for each kit: its role's initial, or else the first of its name that is free, while any are."""
    taken, letters = {kit.role[0].upper() for kit in kits.values() if kit.role} | {"X"}, []  # An x marks the dead.
    spare = [letter for letter in ascii_uppercase if letter not in taken]
    for number, (name, kit) in enumerate(kits.items()):
        free = (letter for letter in (*name.upper(), *spare) if letter in spare and letter not in taken)
        letters.append(kit.role[0].upper() if kit.role else next(free, spare[number % len(spare)]))
        taken.add(letters[-1])
    return letters


def kit_badges(kits: Mapping[str, Kit]) -> list[str]:
    """What each kit with no role has in place of an emblem: the number in its name, or else its letter.

    Where those don't tell it apart, it has its place in the book.
    """
    numbers = [match[0] if (match := re.search("[0-9]{1,3}", name)) else "" for name in kits]
    counts = Counter(numbers)
    badges, used = [], set[str]()
    for place, (kit, number, letter) in enumerate(zip(kits.values(), numbers, kit_letters(kits), strict=True)):
        badge = number if number and counts[number] == 1 else letter
        badges.append("" if kit.role else f"#{place}" if badge in used else badge)
        used.add(badges[-1])
    return badges


def status_icon(status: Status) -> str:
    """The key in `style.ICONS` of its most telling effect."""
    effects = {
        "hidden": status.hidden,
        "harm": status.health < 0,
        "rooted": status.rooted,
        "silenced": status.silenced,
        "heal": status.health > 0,
        "stronger": status.damage_percent > 100,
        "tougher": status.taken_percent < 100,
        "weaker": status.damage_percent < 100 or status.taken_percent > 100,
    }
    return next((icon for icon, applies in effects.items() if applies), "sight")


def tile_icon(tile: Tile, statuses: Mapping[str, Status]) -> str:
    return status_icon(statuses[tile.status]) if tile.status else "heal" if tile.heal else "mana"

"""Reading a TOML file as people save it, and finding the line that a problem is on."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from fogline.envs.scenario.model import fold
from fogline.envs.scenario.problems import Place, Problem, summary
from fogline.envs.support.errors import InputError

_LARGEST = 2**20  # bytes; the largest map takes 4 kB
_KEY = r"""(?:"[^"]*"|'[^']*'|[\w-]+)"""
_DOTTED = rf"{_KEY}(?:\s*\.\s*{_KEY})*"
_HEADER = re.compile(rf"\s*(\[\[?)\s*({_DOTTED})\s*\]\]?\s*(?:#.*)?$")
_ASSIGNMENT = re.compile(rf"\s*({_DOTTED})\s*=\s*(.*)")
_INLINE_TABLE = re.compile(r"(?:^|[\[,])\s*\{")


class TomlFile:
    """A file's `values`, and the way back from a place in them to a line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = _decode(_content(path), path)
        text = re.sub(r"\r+\n|\r", "\n", text).replace("\N{NO-BREAK SPACE}", " ").lstrip("\ufeff").rstrip("\x1a")
        self.lines = text.split("\n")
        try:
            self.values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid TOML: {error}{self._hint(str(error))}") from None

    def blame(self, problems: Iterable[Problem]) -> InputError:
        """The error for `problems`, each with this file's name and its line."""
        known = self._places()
        messages = []
        for problem in problems:
            place = tuple(key if isinstance(key, int) else fold(key) for key in problem.place)
            line = next((known[place[:end]] for end in range(len(place), 0, -1) if place[:end] in known), None)
            messages.append(f"{self.path}{f', line {line}' if line else ''}: {problem}")
        return InputError(summary(messages))

    def _places(self) -> dict[Place, int]:
        """The line of each table, key and map row. tomllib keeps none, but it has shown that the text is valid."""
        places: dict[Place, int] = {}
        repeats: Counter[Place] = Counter()
        table: Place = ()
        key: Place = ()
        quotes, row = "", 0  # what will close the multi-line text that is being read, and its rows so far
        for number, line in enumerate(self.lines, 1):
            if not quotes:
                if header := _HEADER.match(line):
                    key = table = _split(header[2])
                    if header[1] == "[[":
                        repeats[key] += 1
                        key = table = (*key, repeats[key] - 1)
                elif assignment := _ASSIGNMENT.match(line):
                    key, value = table + _split(assignment[1]), assignment[2]
                    if value[:3] in ('"""', "'''"):
                        quotes, row, line = value[:3], 0, value[3:]
                    repeats[key] = len(_INLINE_TABLE.findall(value))
                else:  # The inline tables of a list that runs over several lines.
                    for _ in _INLINE_TABLE.findall(line):
                        places[*key, repeats[key]] = number
                        repeats[key] += 1
                for end in range(1, len(key) + 1):
                    places.setdefault(key[:end], number)
            if quotes:
                if row or line.strip():
                    places[*key, row] = number
                    row += 1
                if quotes in line:
                    quotes = ""
        return places

    def _hint(self, message: str) -> str:
        found = re.search(r"line (\d+)", message)
        line = self.lines[int(found[1]) - 1].strip() if found else ""
        if re.search("[\u2018\u2019\u201c\u201d]", line):
            return f"; use straight quotes in: {line[:80]}"
        if not line.split("=")[0].isascii():
            return f"; a key with accents needs quotes round it in: {line[:80]}"
        if re.match(r"""[^\w\s"'\[-]\s*=""", line):
            return f"; a tile's sign needs quotes round it in: {line[:80]}"
        return f" in: {line[:80]}" if line and line.isprintable() else ""


def _split(dotted: str) -> Place:
    return tuple(fold(key.strip("\"'")) for key in re.findall(_KEY, dotted))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the scenario file {path}: {getattr(error, 'strerror', error)}") from None
    if len(content) > _LARGEST:
        raise InputError(f"{path} is over 1 MB, too large to be a scenario file")
    return content


def _decode(content: bytes, path: Path) -> str:
    from bs4 import UnicodeDammit

    # Tried in order: statistical detectors take some UTF-8 for Windows-1252. Only what is neither gets to Latin-1.
    read = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), "cp1252", "latin-1"])
    text = read.unicode_markup or ""
    if "\0" in text or (text and read.original_encoding == "latin-1"):
        raise InputError(f"{path} is not a text file that can be read: save the scenario as TOML, in UTF-8")
    return text

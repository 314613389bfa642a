"""The oracle's JSON file: read as people write it, written one clean way."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fogline.envs.support.errors import InputError

FORMAT = "fogline-oracle"
VERSION = 1
_SHAPE = '{"run": {"interact": {"sneak": 1}}}'

Triple = tuple[str, str, str]


@dataclass
class OracleFile:
    """What a file holds. `extras` are top-level entries that this version does not know, kept as they are."""

    weights: dict[Triple, float] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)


class _Object(dict[str, Any]):
    """A JSON object that also keeps the entries which a repeated key would hide."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def clean_key(key: object) -> str:
    """An Action's key as it is stored: in lower case, with no spaces around its parts."""
    if not isinstance(key, str) or not key.strip():
        raise InputError(f"an Action's key must be a text such as 'run' or 'cast:smite', not {key!r}")
    return ":".join(part.strip() for part in key.lower().split(":"))


def is_weight(value: object) -> bool:
    """Whether `value` is a finite number of 0 or more."""
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e300


def read(path: Path) -> OracleFile:
    """The file's content, or an InputError that names the faulty place."""
    try:
        return _interpret(json.loads(path.read_bytes(), object_pairs_hook=_Object))
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(f"there is no oracle file at {path}") from None
    except OSError as error:
        raise InputError(f"cannot read the oracle file {path}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        ends_early = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is cut off" if ends_early else f"not valid JSON ({error.msg})"
        raise InputError(f"{path}, line {error.lineno}, column {error.colno}: {cause}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}, byte {error.start}: not an oracle file, which is JSON text in UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply; weights go three Actions deep, as in {_SHAPE}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def render(content: OracleFile) -> str:
    """The file's text, sorted and with a line for each pair of Actions, so that changes to it read well."""
    tree: dict[str, dict[str, dict[str, float]]] = {}
    for (first, second, third), weight in sorted(content.weights.items()):
        tree.setdefault(first, {}).setdefault(second, {})[third] = plain(weight)
    blocks = []
    for first, pairs in tree.items():
        lines = ",\n".join(f"      {json.dumps(second)}: {json.dumps(thirds)}" for second, thirds in pairs.items())
        blocks.append(f"    {json.dumps(first)}: {{\n{lines}\n    }}")
    header = {"format": FORMAT, "version": VERSION, **content.extras}
    head = "".join(f"  {json.dumps(name)}: {json.dumps(value)},\n" for name, value in header.items())
    return "{\n" + head + '  "weights": {\n' + ",\n".join(blocks) + "\n  }\n}\n"


def plain(weight: float) -> float:
    """A whole weight as an int, so that 3.0 is shown and stored as 3."""
    return int(weight) if weight == math.floor(weight) else weight


def _interpret(document: object) -> OracleFile:
    if not isinstance(document, _Object):
        raise InputError(f"expected an object such as {_SHAPE}, not {_show(document)}")
    content = OracleFile()
    wrapped = any(name.strip().lower() == "weights" for name in document)
    for name, value in document.pairs:
        match name.strip().lower():
            case "format":
                if str(value).strip().lower() != FORMAT:
                    raise InputError(f"its format is {_show(value)}, not {_show(FORMAT)}")
            case "version":
                _check_version(value)
            case "weights":
                _collect(value, (), (name,), content.weights)
            case _ if wrapped:
                content.extras[name] = value
            case _:
                _collect(_Object([(name, value)]), (), (), content.weights)
    return content


def _check_version(version: object) -> None:
    try:
        number = float(str(version))
    except ValueError:
        number = math.nan
    if number > VERSION:
        raise InputError(f"it is an oracle of version {version}, and this Fogline reads up to {VERSION}: upgrade it")
    if number != VERSION:
        raise InputError(f"at version: expected {VERSION}, not {_show(version)}")


def _collect(node: Any, keys: tuple[str, ...], place: tuple[str, ...], weights: dict[Triple, float]) -> None:
    """Add the weights under `node`. Keys that repeat, in any letter case, add up."""
    where = " > ".join(place)
    if len(keys) == 3:
        if isinstance(node, dict | list):
            raise InputError(f"at {where}: expected a weight; they go three Actions deep, as in {_SHAPE}")
        if not is_weight(node):
            raise InputError(f"at {where}: a weight must be a number of 0 or more, not {_show(node)}")
        weights[keys] = weights.get(keys, 0) + node
    elif isinstance(node, _Object):
        for name, child in node.pairs:
            if not name.strip():
                raise InputError(f"at {where or 'the top'}: an Action's key is empty")
            _collect(child, (*keys, clean_key(name)), (*place, name), weights)
    else:
        raise InputError(f"at {where}: expected Actions, not {_show(node)}; weights go three deep, as in {_SHAPE}")


def _show(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else text[:37] + "..."

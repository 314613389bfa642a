"""Different things that have one name, told apart by a number."""

from collections import defaultdict
from collections.abc import Iterable


def numbered(names: Iterable[str], identities: Iterable[object]) -> list[str]:
    """The names, of which the second thing's is "NAME #2", and so on. Equal identities mean the same thing."""
    labels, namesakes = [], defaultdict[str, list[object]](list)
    for name, identity in zip(names, identities, strict=True):
        if identity not in namesakes[name]:
            namesakes[name].append(identity)
        number = namesakes[name].index(identity) + 1
        labels.append(f"{name} #{number}" if number > 1 else name)
    return labels

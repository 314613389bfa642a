"""What a shipped policy is called in results and replays."""

from typing import Any


class StockName:
    """As the `name` of a class: a subclass may play otherwise, so it goes by its own name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set_name__(self, owner: type, attribute: str) -> None:
        self._owner = owner

    def __get__(self, policy: Any, kind: type) -> str:
        return self._name if kind is self._owner else kind.__name__

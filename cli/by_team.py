"""`--vision` and `--radio`: one value, a pair, or values by team, read into what `vision=` and `radio=` take."""

from typing import Any

_RADIO_SETTINGS = {"symbols": int, "range": int, "delay": int, "loss": float}


def parse_vision(text: str) -> Any:
    """Read "fog", "fog,private" or "red=private". The scenario checks the names."""
    return _gathered(_split(text))


def parse_radio(text: str) -> Any:
    """Read "8", "off", "symbols=8,delay=2", "on,off" or "red=8,delay=2,blue=off".

    Each of on, off, a number of symbols and TEAM= begins a radio, and a setting belongs to the radio before it.
    """
    radios: list[tuple[str, Any]] = []
    for name, word in _split(text):
        if (setting := name.lower()) not in _RADIO_SETTINGS:
            if name and radios and not radios[0][0]:
                raise ValueError(f"{name!r} is none of a radio's settings: {', '.join(_RADIO_SETTINGS)}")
            radios.append((name, _radio(word)))
            continue
        team, radio = radios.pop() if radios else ("", True)
        settings: Any = {} if radio is True else radio
        if radio is False or setting in settings:
            raise ValueError(f"{name}={word} belongs to no radio: begin another with on or a number of symbols")
        radios.append((team, settings | {setting: _number(setting, word)}))
    return _gathered(radios)


def _split(text: str) -> list[tuple[str, str]]:
    """Each part's name, which may be empty, and its value."""
    parts = (part.rpartition("=") for part in text.split(","))
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _radio(word: str) -> Any:
    if word.isdecimal():
        return {"symbols": int(word)}
    if word.lower() not in ("on", "off"):
        raise ValueError(f"a radio is on, off or a number of symbols, not {word!r}")
    return word.lower() == "on"


def _number(setting: str, word: str) -> Any:
    if setting == "range" and word.lower() == "off":
        return False
    try:
        return _RADIO_SETTINGS[setting](word)
    except ValueError:
        raise ValueError(f"{setting} must be a{'' if setting == 'loss' else ' whole'} number, not {word!r}") from None


def _gathered(values: list[tuple[str, Any]]) -> Any:
    teams = [team for team, _ in values]
    if not any(teams):
        return values[0][1] if len(values) == 1 else tuple(value for _, value in values)
    if not all(teams) or len(set(teams)) < len(teams):
        raise ValueError("name a different team for every value, or none")
    return dict(values)

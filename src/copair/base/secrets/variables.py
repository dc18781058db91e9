"""Finds the keys among environment variables."""

from collections.abc import Mapping

_SHORTEST_API_KEY = 8
_SHORTEST_OTHER_KEY = 16


def keys_in(environment: Mapping[str, str]) -> list[str]:
    """Return the values of the variables that hold a key. A short one may be an ordinary word, so it is left out."""
    return [value for name, value in environment.items() if _holds_key(name, value)]


def _holds_key(name: str, value: str) -> bool:
    if value.startswith("/"):  # the path of a key file
        return False
    if name.endswith("API_KEY"):
        return len(value) >= _SHORTEST_API_KEY
    return name.endswith(("KEY", "TOKEN", "SECRET", "PASSWORD")) and len(value) >= _SHORTEST_OTHER_KEY

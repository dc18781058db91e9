"""A mistake in the settings, in the user's terms and not the library's."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from copair.config.model import AGENTS, EFFORTS, SEVERITIES

_CHOICES = {"fail_on": SEVERITIES, "effort": EFFORTS, **dict.fromkeys(("reviewer", "implementer", "lead"), AGENTS)}
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "str": "a string",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def explained(error: Exception, known: Iterable[str]) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    key = place.removesuffix("`").replace("[...]", ".NAME")
    if unknown := re.fullmatch(r"(?s)Object contains unknown field `(.*)`", problem):
        return _unknown(f"{key}.{unknown[1]}".lstrip("."), known)
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{key}.{missing[1]} is missing."
    if choices := _CHOICES.get(key.rpartition(".")[2]):
        return f"{key} takes one of {', '.join(choices)}."
    wanted = problem.removeprefix("Expected ").partition(", got ")[0]
    return f"{key} takes {re.sub(r'`([a-z]+)[^`]*`', lambda name: _TYPES.get(name[1], name[1]), wanted)}."


def _unknown(key: str, known: Iterable[str]) -> str:
    names = {re.sub(r"^(profiles|lenses)\.[^.]+", r"\1.NAME", name) for name in known}
    names |= {name.partition(".")[0] for name in names}
    # A key that stands above its table's heading is a usual slip.
    likely = sorted(name for name in names if name.endswith(f".{key}")) or get_close_matches(key, sorted(names), 1, 0.8)
    advice = f"Did you mean {likely[0]}?" if likely else "`copair config --defaults` shows every setting."
    return f"there is no setting {key}. {advice}"

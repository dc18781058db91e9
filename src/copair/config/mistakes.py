"""Rewords msgspec's validation errors as mistakes in the user's settings."""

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
_MIN_SIMILARITY = 0.8


def explain(error: Exception, known_keys: Iterable[str]) -> str:
    """Return a sentence that names the wrong setting and says what it takes."""
    problem, _, place = str(error).partition(" - at `$.")
    key = place.removesuffix("`").replace("[...]", ".NAME")
    if unknown := re.fullmatch(r"(?s)Object contains unknown field `(.*)`", problem):
        return _explain_unknown_key(f"{key}.{unknown[1]}".lstrip("."), known_keys)
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return f"{key}.{missing[1]} is missing."
    if choices := _CHOICES.get(key.rpartition(".")[2]):
        return f"{key} takes one of {', '.join(choices)}."
    wanted = problem.removeprefix("Expected ").partition(", got ")[0]
    wanted = re.sub(r"`([a-z]+)[^`]*`", lambda name: _TYPES.get(name[1], name[1]), wanted)
    return f"{key} takes {wanted}."


def _explain_unknown_key(key: str, known_keys: Iterable[str]) -> str:
    names = {re.sub(r"^(profiles|lenses)\.[^.]+", r"\1.NAME", name) for name in known_keys}
    names |= {name.partition(".")[0] for name in names}
    # A common mistake is to write a key above its table's heading.
    likely = sorted(name for name in names if name.endswith(f".{key}"))
    if not likely:
        likely = get_close_matches(key, sorted(names), n=1, cutoff=_MIN_SIMILARITY)
    if likely:
        return f"there is no setting {key}. Did you mean {likely[0]}?"
    return f"there is no setting {key}. `copair config --defaults` shows every setting."

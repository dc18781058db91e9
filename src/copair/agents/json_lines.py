"""Parses one line of what an agent prints or records. Any line may be broken."""

import json
from typing import Any


def json_object(line: bytes) -> dict[str, Any] | None:
    """Return the JSON object on a line, or None if the line holds anything else."""
    try:
        # JavaScript cuts strings in mid-character, and the half that is left could not be stored or printed.
        # Encoding the value again replaces such halves.
        unescaped = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False, allow_nan=False)
        value = json.loads(unescaped.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    return value

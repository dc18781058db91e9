"""One line of what an agent prints or records. Any line may be broken."""

import json
from typing import Any


def json_object(line: bytes) -> dict[str, Any] | None:
    try:
        # JavaScript cuts strings in mid-character, and the half that is left could not be stored or printed.
        mended = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False, allow_nan=False)
        value = json.loads(mended.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None

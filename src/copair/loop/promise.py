"""Whether a reply gives the promise, as against merely mentioning it."""

import re
from unicodedata import normalize

from copair.rules.markdown import ends_in_code


def gives_promise(reply: str, value: str) -> bool:
    """It must stand alone as the final line, and not inside a code block."""
    before, _, last = reply.rstrip().replace("\r\n", "\n").rpartition("\n")
    given = re.fullmatch(r" {0,3}<promise>(.*)</promise>", last)
    return bool(given and _words(given[1]) == _words(value) and not ends_in_code(before))


def _words(text: str) -> list[str]:
    return normalize("NFC", text).split()

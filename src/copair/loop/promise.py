"""Whether a reply gives the promise, as against merely mentioning it."""

import re


def gives_promise(reply: str, value: str) -> bool:
    """It must stand alone as the final line, and not inside a code block."""
    *before, last = reply.rstrip().replace("\r\n", "\n").split("\n")
    given = re.fullmatch(r" {0,3}<promise>(.*)</promise>", last)
    return bool(given and given[1].split() == value.split() and not _ends_inside_a_fence(before))


def _ends_inside_a_fence(lines: list[str]) -> bool:
    opened = ""
    for line in lines:
        if not (fence := re.fullmatch(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)", line)):
            continue
        if not opened:
            opened = fence[1]
        elif fence[1].startswith(opened) and not fence[2].strip():
            opened = ""
    return bool(opened)

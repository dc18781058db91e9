"""Finding a quote in a file, whatever its white space."""

import re
from bisect import bisect_right
from itertools import accumulate


def holds_a_word(quote: str) -> bool:
    return bool(re.search(r"[^\W_]", quote))


def nearest_match(lines: list[str], quote: str, near_line: int) -> tuple[int, int] | None:
    """The first and last line, counted from 1, of the occurrence that is nearest to `near_line`."""
    wanted = _squeezed(quote)
    squeezed = [_squeezed(line) for line in lines]
    text, line_ends = "".join(squeezed), list(accumulate(map(len, squeezed)))
    pivot = line_ends[min(near_line - 2, len(lines) - 1)] if lines and near_line > 1 else 0
    starts = (text.find(wanted, pivot), text.rfind(wanted, 0, pivot + len(wanted) - 1))
    matches = [
        (bisect_right(line_ends, start) + 1, bisect_right(line_ends, start + len(wanted) - 1) + 1)
        for start in starts
        if wanted and start >= 0
    ]
    return min(matches, key=lambda match: abs(match[0] - near_line), default=None)


def _squeezed(text: str) -> str:
    return "".join(text.split())

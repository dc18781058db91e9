"""Writes out a changed file with line numbers for the reviewer."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from copair.git.lines import Edit

CONTEXT_LINES = 8
# A longer line, as in minified code, is folded so that it can be spread over parts.
FOLD_AT = 2000


def numbered_diff(old: list[str], new: list[str], edits: list[Edit]) -> Iterator[str]:
    """Yield the edits with the lines around them.

    A removed line has its number in the old file, and any other its number in the new one.
    """
    if not edits:
        return
    yield from _rows(" ", new, range(max(edits[0].new.start - CONTEXT_LINES, 0), edits[0].new.start))
    for edit, following in zip_longest(edits, edits[1:]):
        yield from _rows("-", old, edit.old)
        yield from _rows("+", new, edit.new)
        unchanged = range(edit.new.stop, following.new.start if following else len(new))
        yield from _rows(" ", new, unchanged[:CONTEXT_LINES])
        if following:
            rest = unchanged[CONTEXT_LINES:]
            if len(rest) > CONTEXT_LINES:
                yield "  ..."
            yield from _rows(" ", new, rest[-CONTEXT_LINES:])


def leaves_gaps(edits: list[Edit], length: int) -> bool:
    """Tell whether the diff of an edited file leaves out any of its `length` lines."""
    if not edits:
        return False
    between = [later.new.start - earlier.new.stop for earlier, later in pairwise(edits)]
    at_the_ends = [edits[0].new.start, length - edits[-1].new.stop]
    return max(at_the_ends) > CONTEXT_LINES or max(between, default=0) > 2 * CONTEXT_LINES


def numbered_file(lines: list[str]) -> Iterator[str]:
    return _rows(" ", lines, range(len(lines)))


def _rows(sign: str, lines: list[str], indices: range) -> Iterator[str]:
    for index in indices:
        line = lines[index]
        for start in range(0, len(line) or 1, FOLD_AT):
            yield f"{sign}{index + 1}| {line[start : start + FOLD_AT]}"

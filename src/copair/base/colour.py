"""Removes the codes with which programs style their output, as some do even into a pipe."""

import re

_CODE = re.compile(
    r"""
    \x1b \[ [0-?]* [ -/]* [@-~]             # a colour, a style, or a move of the cursor
    | \x1b \] [^\x07\x1b\n]* (?:\x07|\x1b\\)  # a link's address, or a window's title
    | \x1b \( B                             # part of what `tput sgr0` prints
    """,
    re.VERBOSE,
)


def without_colour(text: str) -> str:
    """Return text without its terminal codes. Call it before masking, since a code can stand inside a key."""
    return _CODE.sub("", text)

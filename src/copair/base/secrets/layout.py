"""Sees through what is put around source when it is sent: JSON's escapes, colours, and the margins of listings."""

import re

MARGIN = r"(?:[\w./-]{1,120}[:-]\d+[:-]|[-+>]?[ ]{0,8}\d+(?:\||\0*\t|→|:(?!\d))|E(?=[ ])|[-+>](?!--))?"
"""What grep, a numbered listing, pytest or a diff puts before a line."""

_ESCAPES = (("\\n", "\0\n"), ("\\r", "\0\0"), ("\\t", "\0\t"), ('\\"', '\0"'), ("\\\0", "\0\0"), ("\\\0", "\0\0"))
_COLOUR = r"(?:\x1b|\\u001b)\[[0-9;]{0,20}[mK]"


def unescaped(text: str) -> str:
    """Return the text with its escapes undone and its colours removed. Null characters keep every offset the same."""
    if "\x1b" in text or "\\u001b" in text:
        text = re.sub(_COLOUR, lambda colour: "\0" * len(colour[0]), text)
    if "\\" in text:
        for escape, plain in _ESCAPES:
            text = text.replace(escape, plain)
    return text

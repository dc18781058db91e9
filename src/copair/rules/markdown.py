"""The little of Markdown that is read here: headings, and the fenced code in which a `#` begins none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE_OR_HEADING = re.compile(
    r"""(?mx) ^
    (?: [ \t]*+ (?P<bullet> (?:[-*+]|[0-9]{1,9}[.)]) [ \t]++ )? (?P<fence> `{3,}+ (?!.*`) | ~{3,}+ )
      | [ ]{0,3} (?P<marks> \#{1,6} ) [ \t]++ )
    (?P<rest> .* )"""
)


class Heading(NamedTuple):
    start: int
    level: int
    title: str


def headings_in(text: str) -> list[Heading]:
    return [
        Heading(line.start(), len(line["marks"]), line["rest"])
        for line, in_code in _marked_lines(text)
        if line["marks"] and not in_code
    ]


def ends_in_code(text: str) -> bool:
    states = [in_code for _, in_code in _marked_lines(text)]
    return bool(states) and states[-1]


def _marked_lines(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each with whether a code block is open after it. A fence four columns deeper than its block is only code."""
    opened, column = "", 0
    for line in _FENCE_OR_HEADING.finditer(text):
        if fence := line["fence"]:
            indent = len(line[0].partition(fence)[0].expandtabs(4))
            if not opened:
                opened, column = fence, indent if indent > 3 or line["bullet"] else 0
            elif fence.startswith(opened) and indent < column + 4 and not (line["bullet"] or line["rest"].strip()):
                opened = ""
        yield line, bool(opened)

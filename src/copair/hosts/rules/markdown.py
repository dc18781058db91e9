"""Finds headings and unclosed code blocks in Markdown."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE_END = re.compile(r"\r\n?|\n")
_HEADING_LINE = re.compile(r" {0,3}(#{1,6})[ \t]+([^\r\n]*)")
# This line continues an open code block at any depth of a list, and can neither open nor close one.
_PROBE_LINE = " " * 80 + "x"


class Heading(NamedTuple):
    start: int
    level: int
    title: str


def headings_in(text: str) -> list[Heading]:
    """Return the `#` headings that begin a line. One that follows a bullet or a `>` is left out."""
    line_starts = [0, *(end.end() for end in _LINE_END.finditer(text))]
    headings = []
    for token in _parser().parse(text):
        if token.type != "heading_open" or token.map is None:
            continue
        if line := _HEADING_LINE.match(text, line_starts[token.map[0]]):
            headings.append(Heading(line.start(), len(line[1]), line[2]))
    return headings


def ends_in_code(text: str) -> bool:
    """Return whether the text ends inside a fenced code block that is not closed."""
    blocks = [token for token in _parser().parse(f"{text}\n{_PROBE_LINE}") if token.nesting == 0]
    return bool(blocks) and blocks[-1].type == "fence"


@cache
def _parser() -> "MarkdownIt":
    """Build a parser of block structure alone. HTML is plain text to it, so that a tag hides no heading."""
    from markdown_it import MarkdownIt  # the hook imports this module in every round, and seldom parses

    return MarkdownIt("zero").enable(["blockquote", "code", "fence", "heading", "hr", "list"]).disable("inline")

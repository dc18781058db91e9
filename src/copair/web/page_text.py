"""All the text of a page, and not only its main part: a quote may come from a caption or a footer."""

import codecs
import re

from copair.text import decode, is_binary
from copair.web.fetching import Page, Unreachable

# An inline tag may split a word, and these never do.
_BLOCKS = """address article aside blockquote br caption dd details div dl dt figcaption figure footer form
h1 h2 h3 h4 h5 h6
header hr li main nav ol option p pre section summary table td th title tr ul"""


def text_of(page: Page) -> str:
    if page.body.lstrip()[:5] == b"%PDF-":
        return _pdf_text(page.body)
    declared = _declared_text(page)
    if "html" in page.media_type or (not page.media_type and re.match(rb"\s*<", page.body)):
        return _html_text(page.body if declared is None else declared)
    text = decode(page.body) if declared is None else declared
    if is_binary(text):
        raise Unreachable(f"it is {page.media_type or 'binary'}, and not HTML, text or PDF")
    return text


def _declared_text(page: Page) -> str | None:
    """By the charset in the response's header, if there is one that Python knows."""
    try:
        name = codecs.lookup(page.charset or "-").name
        return page.body.decode(
            {"iso8859-1": "cp1252", "ascii": "cp1252"}.get(name, name), errors="replace"
        )  # as browsers do
    except LookupError:
        return None


def _html_text(html: str | bytes) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html, encoding=True)
    tree.strip_tags(["script", "style", "template"])
    for node in tree.css(", ".join(_BLOCKS.split())):
        node.insert_before(" ")
        node.insert_after(" ")
    return tree.root.text(separator="") if tree.root else ""


def _pdf_text(data: bytes) -> str:
    import pypdfium2

    try:
        return "\n".join(page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(data))
    except pypdfium2.PdfiumError as error:
        raise Unreachable(f"its PDF cannot be read: {error}") from error

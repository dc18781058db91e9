"""Extracts all the text of a page, not only its main part, since a quote may come from a caption or a footer."""

import codecs
import re
from contextlib import suppress

from copair.base.text import decode, is_binary
from copair.web.download import Page, PageUnreachable
from copair.web.quotes import SUPERSCRIPT

# An inline tag may split a word, and these never do.
_BLOCKS = """address article aside blockquote br button caption center dd details dialog div dl dt fieldset figcaption
figure footer form h1 h2 h3 h4 h5 h6 header hr label legend li main nav noscript ol option p pre section summary table
td th title tr ul"""
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_DECLARATION = rb"""(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)"""
# The web's names that Python lacks, and the larger encodings that browsers take a name to mean.
_AS_BROWSERS_DO = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso-8859-8-i": "iso8859-8",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "windows-949": "cp949",
    "shift_jis": "cp932",
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "tis-620": "cp874",
}


def text_of(page: Page) -> str:
    if page.body.lstrip()[:5] == b"%PDF-":
        text = _pdf_text(page.body)
    elif "html" in page.media_type or (not page.media_type and re.match(rb"\s*<", page.body)):
        text = _html_text(_decoded(page, _declared_in(page.body)))
    elif is_binary(text := _decoded(page, _declared_in(page.body) if "xml" in page.media_type else None)):
        raise PageUnreachable(f"it is {page.media_type or 'binary'}, and not HTML, text or PDF")
    if not text.strip():
        raise PageUnreachable("it has no text; it may be a scan, or need scripts")
    return text


def _declared_in(markup: bytes) -> str | None:
    found = re.search(_DECLARATION, re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", markup[:100_000]))
    return re.sub(r"(?i)utf-?16.*", "utf-8", found[1].decode()) if found else None  # it was legible as ASCII


def _decoded(page: Page, declared: str | None) -> str:
    marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if page.body.startswith(mark))
    for label in filter(None, (*marked, page.charset, declared)):
        with suppress(LookupError, ValueError):
            label = label.lower().removeprefix("x-")
            name = codecs.lookup(_AS_BROWSERS_DO.get(label, label)).name
            return page.body.decode(_AS_BROWSERS_DO.get(name, name), errors="replace")
    return decode(page.body)


def _html_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style", "template"])
    for node in tree.css(", ".join(_BLOCKS.split())):
        node.insert_before(" ")
        node.insert_after(" ")
    for node in tree.css("sup"):
        node.insert_before(SUPERSCRIPT)
    return tree.root.text(separator="") if tree.root else ""


def _pdf_text(data: bytes) -> str:
    import pypdfium2

    try:
        return "\n".join(page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(data))
    except pypdfium2.PdfiumError as error:
        raise PageUnreachable(f"its PDF cannot be read: {error}") from error

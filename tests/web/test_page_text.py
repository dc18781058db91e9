"""Reading the text of a page in any encoding."""

import pytest

from tests.web.helpers import cite, is_on, pdf_of, verdicts


@pytest.mark.parametrize(
    ("head", "charset", "text", "encoding"),
    [
        ("<meta charset=iso-8859-1>", None, "it\u2019s é", "cp1252"),
        ("", None, "héllo there", "cp1252"),
        ("", "iso-8859-1", "héllo", "utf-8-sig"),
        ("", "gb2312", "喆", "gbk"),
        ("", "x-sjis", "髙", "cp932"),
        ("", "windows-874", "สวัสดี", "cp874"),
        ("", "undefined", "héllo", "utf-8"),
        ('<?xml version="1.0" encoding="koi8-r"?>', None, "Привет", "koi8-r"),
        (f"<!-- <meta charset=big5> {'x' * 2000} --><meta charset=koi8-r>", None, "Привет", "koi8-r"),
    ],
)
def test_an_encoding_is_read_as_a_browser_reads_it(head, charset, text, encoding):
    assert is_on(f"{head}<p>{text}".encode(encoding), text, charset=charset)


def test_text_and_pdf_are_read_in_any_declared_encoding(world, site):
    site.pages = {
        "/meta": ({"Content-Type": "text/html"}, '<meta charset="koi8-r"><p>Привет мир'.encode("koi8-r")),
        "/header": ({"Content-Type": "text/plain; charset=Shift_JIS"}, "これは日本語です".encode("sjis")),
        "/pdf": ({"Content-Type": "application/octet-stream"}, pdf_of("Words in a paper")),
        "/moved": lambda page: page.answer(302, {"Location": "/pdf"}),
    }
    quotes = {"/meta": "Привет", "/header": "日本語", "/pdf": "in a paper", "/moved": "Words"}
    run = cite(world, *((site.url + path, quote) for path, quote in quotes.items()))
    assert (run.code, verdicts(run)) == (0, ["found"] * 4)

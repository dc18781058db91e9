"""Helpers that check citations."""

import json

from copair.web.download import Page
from copair.web.page_text import text_of
from copair.web.quotes import find_quote, plain

PAGE = "It&rsquo;s <b>un</b>able to ef&#xFB01;ciently  serve 15 million&nbsp;users &mdash; a 2.5% gain, they can't say."


def cite(world, *citations, **env):
    rows = [
        {"claim": claim, "url": url, "quote": quote}
        for url, quote, claim in ((*one, "A claim.")[:3] for one in citations)
    ]
    return world.copair("cite", world.write("~/cited.json", json.dumps(rows).encode("utf-8-sig")), "--json", **env)


def verdicts(run):
    return [one["verdict"] for one in run.result["citations"]]


def pdf_of(text):
    stream = f"BT /F 12 Tf 20 20 Td ({text}) Tj ET"
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>"]
    objects += [f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 99]/Contents 4 0 R{font}>>"]
    objects += [f"<</Length {len(stream)}>>stream\n{stream}\nendstream"]
    body = "".join(f"{number} 0 obj{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()


def is_on(body, quote, media_type="text/html", charset=None):
    return find_quote(plain(text_of(Page(body, media_type, charset))), quote) is not None

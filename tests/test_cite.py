"""Fetching a page and finding the quote, against servers of our own."""

import json
import time
import zlib

import pytest

from copair.web.download import Page, address_problem
from copair.web.page_text import text_of
from copair.web.quotes import context_of, plain
from tests.sites import JEV_KEY, new_site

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


def test_typography_does_not_matter_and_words_and_numbers_do(world, site):
    site.pages["/"] = f"<script>secret words</script><p>{PAGE}</p><footer><table><td>1<td>2 in the footer</table>"
    found = [
        "It's unable to efficiently serve",
        "15 million users-a 2.5% gain",
        "unable to … 2.5% gain",
        "2 in the footer",
    ]
    missing = [
        "able to",
        "5 million users",
        "a 25% gain",
        "5% gain",
        "they can",
        "12 in",
        "secret words",
        "gain ... unable",
        "...",
    ]
    run = cite(world, *((f"{site.url}/#{n}", quote) for n, quote in enumerate(found + missing)))
    assert verdicts(run) == ["found"] * len(found) + ["quote_not_found"] * len(missing)
    assert (run.code, site.fetched) == (3, ["/"]) and "no key" in run.result["citations"][0]["reason"]


def is_on(body, quote, media_type="text/html", charset=None):
    return context_of(plain(text_of(Page(body, media_type, charset))), quote) is not None


@pytest.mark.parametrize(
    ("page", "quote"),
    [
        ("an area of 10² m", "an area of 102 m"),
        ("-5 degrees", "5 degrees"),
        ("(&minus;5 degrees)", "5 degrees"),
        ("a .5 gain", "5 gain"),
        ("it has 1&#x202F;500 users", "500 users"),
        ("it has 1&nbsp;000&nbsp;000 users", "it has 1 000"),
        ("1½ cups", "11/2 cups"),
        ("it costs 5k", "it costs 5"),
        ("यह कमी है", "यह कम"),
        ("sizes 1, 5 and 9", "sizes 1,5 and 9"),
        ("up 106 times", "up 10^6 times"),
        ("one " + "x " * 1100 + "two", "one ... two"),
    ],
)
def test_a_number_or_word_that_reads_differently_is_not_found(page, quote):
    assert not is_on(page.encode(), quote)


@pytest.mark.parametrize(
    ("page", "quote"),
    [
        ("the law<sup>[1]</sup><sup>[note 2]</sup> is old.[3] It holds", "the law is old. It holds"),
        ("the law<sup>[1]</sup> is old", "the law[1] is old"),
        ("the law<sup><img src=i></sup> is cafe&shy;&#x301;", "the law is café"),
        ("up 10<sup>6</sup> times, to 5 m<sup>2</sup>", "up 10⁶ times, to 5 m²"),
        ("inter-\nnational and well-\nknown", "international and well-known"),
        ("inter\ufffenational and well\ufffeknown", "international and well-known"),
        ("it has 1&nbsp;500 users", "it has 1 500 users"),
        ("use <code>--force</code> as <a href=/x>shown</a>", "use `--force` as [shown](/x)"),
        ("Œuvre&lrm; of 5&Prime;", '"oeuvre of 5"'),
        ("one two " + "x " * 700 + "two " + "x " * 700 + "three", "one ... two (...) three"),
    ],
)
def test_an_honest_quote_is_found(page, quote):
    assert is_on(page.encode(), quote)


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


def test_text_and_pdf_in_any_declared_encoding(world, site):
    site.pages = {
        "/meta": ({"Content-Type": "text/html"}, '<meta charset="koi8-r"><p>Привет мир'.encode("koi8-r")),
        "/header": ({"Content-Type": "text/plain; charset=Shift_JIS"}, "これは日本語です".encode("sjis")),
        "/pdf": ({"Content-Type": "application/octet-stream"}, pdf_of("Words in a paper")),
        "/moved": lambda page: page.answer(302, {"Location": "/pdf"}),
    }
    quotes = {"/meta": "Привет", "/header": "日本語", "/pdf": "in a paper", "/moved": "Words"}
    run = cite(world, *((site.url + path, quote) for path, quote in quotes.items()))
    assert (run.code, verdicts(run)) == (0, ["found"] * 4)


def test_what_cannot_be_read_within_the_limits_is_unreachable(world, site):
    def endless(page):
        page.answer(200, {})
        for _ in range(200):
            page.wfile.write(b"x ")
            time.sleep(0.1)

    packer = zlib.compressobj(wbits=31)
    bomb = b"".join(packer.compress(bytes(10_000_000)) for _ in range(10)) + packer.flush()
    site.pages = {"/endless": endless, "/bomb": ({"Content-Encoding": "gzip"}, bomb), "/pdf": ({}, b"%PDF-1.4 broken")}
    site.pages["/loop"] = lambda page: page.answer(302, {"Location": "/loop"})
    site.pages["/scan"] = ({}, pdf_of(""))
    links = [*(site.url + path for path in (*site.pages, "/404")), "file:///etc/passwd", "not a link"]
    run = cite(world, *((link, "x") for link in links), COPAIR_WEB_SECONDS="3")
    assert (run.code, set(verdicts(run))) == (5, {"unreachable"})
    assert "3 s" in run.result["citations"][0]["reason"] and "20 MB" in run.result["citations"][1]["reason"]


def test_a_loopback_port_that_is_not_allowed_is_not_fetched_even_by_a_redirect(world, site):
    with new_site() as private:
        private.pages["/"] = "words"
        site.pages["/"] = lambda page: page.answer(302, {"Location": private.url})
        assert verdicts(cite(world, (site.url, "words"), (private.url, "words"))) == ["unreachable"] * 2
        assert not private.fetched


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.0.0.1",
        "169.254.169.254",
        "100.64.0.1",
        "::1",
        "::ffff:127.0.0.1",
        "64:ff9b::7f00:1",
        "2002:7f00:1::",
    ],
)
def test_the_address_rule(address):
    assert address_problem("host", 443, ["93.184.216.34"], []) is None
    assert address_problem("host", 443, ["93.184.216.34", address], ["host:80"])
    assert address_problem("host", 443, [address], [" HOST:443"]) is None


def test_behind_a_proxy(world, site):
    # With this in place nothing is looked up, as on a machine whose proxy alone can resolve names.
    no_names = "import socket\nreal = socket.getaddrinfo\n"
    no_names += "socket.getaddrinfo = lambda host, *a, **k: real(host, *a, **k, flags=socket.AI_NUMERICHOST)"
    behind = {"http_proxy": site.url, "PYTHONPATH": str(world.write("~/site/sitecustomize.py", no_names).parent)}
    site.pages["http://paper.invalid/"] = "words"
    assert (
        "proxy_resolves" in cite(world, ("http://paper.invalid/", "words"), **behind).result["citations"][0]["reason"]
    )
    world.write("~/.config/copair/config.toml", "web.proxy_resolves = true")
    assert verdicts(cite(world, ("http://paper.invalid/", "words"), **behind)) == ["found"]


def test_jev_judges_only_quotes_that_are_there(world, site):
    site.pages["/"] = "Before it. The quote. After it."
    answers = {"0.65": 0.65, "0.5": 0.5, "0.35": 0.35, "impossible": 7}
    site.judge = lambda state, _: (
        {"type": "noul", "noul": answers[state["claim"]]} if state["claim"] in answers else None
    )
    key_file = world.write("~/key", f"{JEV_KEY}\r\n".encode("utf-16"))
    citations = [
        *((site.url, "The quote", claim) for claim in (*answers, "missing")),
        (site.url, "Other words", "0.65"),
    ]
    run = cite(world, *citations, COPAIR_JEV_KEY_FILE=str(key_file), TYPESAFE_API_KEY="the other one")
    assert verdicts(run) == ["supported", "unclear", "not_supported", "found", "found", "quote_not_found"]
    assert {(one["authorization"], one["state"]["context"]) for one in site.asked} == {
        (f"Bearer {JEV_KEY}", site.pages["/"])
    }


def test_a_judge_that_is_down_or_off_changes_only_the_reason(world, site):
    site.pages["/"], site.judge = "words", lambda *_: "down"
    key_file = str(world.write("~/key", JEV_KEY))
    for env, reason in (({}, "bad day"), ({"COPAIR_JEV": "No"}, "switched off")):
        run = cite(world, (site.url, "words"), COPAIR_JEV_KEY_FILE=key_file, **env)
        assert (run.code, verdicts(run)) == (0, ["found"]) and reason in run.result["citations"][0]["reason"]
    assert not any(JEV_KEY.encode() in path.read_bytes() for path in world.home.glob("state/**/*.*") if path.is_file())


def test_one_failure_of_the_judge_does_not_wave_the_rest_through(world, site):
    def judge(state, _):
        if state["claim"] == "odd":
            return {"type": "noul", "noul": "malformed"}
        time.sleep(0.3)
        return {"type": "noul", "noul": 0.1}

    site.pages["/"], site.judge = "words", judge
    run = cite(world, (site.url, "words", "odd"), *[(site.url, "words")] * 16, **site.environment(jev=True))
    assert verdicts(run) == ["found", *["not_supported"] * 16]


def test_a_key_file_that_is_amiss_neither_leaks_nor_ends_the_job(world, site):
    site.pages["/"] = "words"
    for file in (str(world.write("~/key", f"{JEV_KEY}\n# my key\n")), "~no-such-user/key", "/dev/zero"):
        run = cite(world, (site.url, "words"), COPAIR_JEV_KEY_FILE=file)
        assert (run.code, verdicts(run)) == (0, ["found"]) and JEV_KEY not in run.out


@pytest.mark.parametrize(
    "text", ["", "{}", '[{"claim": "c", "url": "u"}]', pytest.param('[{"x":' + "[" * 99_000, id="deep")]
)
def test_a_bad_list_is_refused(world, text):
    assert "JSON array" in world.copair("cite", "-", stdin=text).err

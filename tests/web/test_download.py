"""Which pages are fetched, and within what limits."""

import time
import zlib

import pytest

from copair.web.download import address_problem
from tests.sites import new_site
from tests.web.helpers import cite, pdf_of, verdicts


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
    assert "3 s" in run.result["citations"][0]["reason"]
    assert "20 MB" in run.result["citations"][1]["reason"]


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
def test_an_address_that_is_not_public_is_refused(address):
    assert address_problem("host", 443, ["93.184.216.34"], []) is None
    assert address_problem("host", 443, ["93.184.216.34", address], ["host:80"])
    assert address_problem("host", 443, [address], [" HOST:443"]) is None


def test_addresses_are_checked_behind_a_proxy_too(world, site):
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

"""The manual's links lead somewhere, and the messages that it quotes are in the source."""

import ast
import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.manual.mentions import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    spans = [span for block in tokens_of(page) for span in block.children or ()]
    addresses = [span.attrs.get("href") or span.attrs.get("src") for span in spans]
    return [link for link in map(urlsplit, filter(None, addresses)) if not link.scheme]


def anchors_in(page):
    """Return the anchors that GitHub gives to a page's headings."""
    tokens = tokens_of(page)
    headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    target = page
    if link.path:
        target = page.parent / link.path
    return target.exists() and (not link.fragment or link.fragment in anchors_in(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    assert [link.geturl() for link in links_in(page) if not leads_somewhere(link, page)] == []


def test_the_readme_links_to_each_page():
    linked = {ROOT / link.path for link in links_in(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_each_message_on_the_troubleshooting_page_is_in_the_source():
    trees = [ast.parse(file.read_text(encoding="utf-8")) for file in ROOT.glob("src/copair/**/*.py")]
    strings = "\n".join(str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    page = (ROOT / "docs/troubleshooting.md").read_text(encoding="utf-8")
    quoted = [part.strip() for message in re.findall(r'"([^"]+)"', page) for part in message.split("…")]
    assert quoted
    assert [part for part in quoted if part not in strings] == []

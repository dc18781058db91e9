"""A model's Markdown, as the page gets it."""

import pytest

from copair.dashboard.markdown import Element, parse


def test_lists_and_code_become_elements():
    assert parse("3. Edit `a`\n\n```sh\nmake\n```") == [
        Element("ol", [Element("li", [Element("p", ["Edit ", Element("code", ["a"])])])], start=3),
        Element("pre", ["make\n"]),
    ]


@pytest.mark.parametrize(
    "text",
    ["<img src=x onerror=y>", "[a](javascript:b)", "![a](https://example.invalid)", "[//]: # (hidden)", "__init__.py"],
)
def test_html_links_and_names_stay_text(text):
    (paragraph,) = parse(text)
    assert "".join(paragraph.children) == text

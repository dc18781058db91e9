"""Quotes, against pages that print their words in any typography."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.web.download import Page
from copair.web.page_text import text_of
from copair.web.quotes import SUPERSCRIPT, find_quote, plain
from tests.base.helpers import (
    FEWER_EXAMPLES,
    REPETITIVE_TEXTS,
    SHORT_SCRAPS,
    mutated,
    within_cpu_seconds,
)

TOKENS = ["not", "able", "unable", "office", "café", "it's", "well-known", "5", "15", "2.5", "1,500", "-5", "7%", "(a)"]
TOKENS += ["end.", '"so"', "AT&T", "a<b", "कम", "कमी"]
AS_PRINTED = {"'": "\u2019", "-k": "\u2011k", "ffi": "\ufb03", "é": "e\u0301", '"so"': "“so”", "-5": "\u22125"}


@st.composite
def pages(draw):
    """Return words, and a page that prints them with its own typography, tags and spaces."""
    words, markup = draw(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=8)), ""
    for word in words:
        if draw(st.booleans()):
            for typed, printed in AS_PRINTED.items():
                word = word.replace(typed, printed)
        cut, inside = draw(st.integers(0, len(word))), draw(st.sampled_from(["", "<b></b>", "&shy;", "<!-- x -->"]))
        markup += html.escape(word[:cut]) + inside + html.escape(word[cut:])
        markup += draw(st.sampled_from([" ", "\n\t", "&nbsp;", "<br>", "</p><p>", " <script>able</script>"]))
    return words, plain(text_of(Page(f"<p>{markup}".encode(), "text/html", None)))


@FEWER_EXAMPLES
@given(pages(), st.data())
def test_any_run_of_a_pages_words_is_found(page, data):
    words, text = page
    first, cut, last = sorted(data.draw(st.integers(0, len(words) - 1)) for _ in range(3))
    assert find_quote(text, " ".join(words[first : last + 1]))
    if cut != last:
        assert find_quote(text, " ".join([*words[first : cut + 1], "…", words[last]]))


@given(pages(), st.lists(st.sampled_from(TOKENS), min_size=1, max_size=2))
def test_words_that_the_page_lacks_are_not_found(page, quote):
    words, text = page
    assert (find_quote(text, " ".join(quote)) is not None) == (f" {' '.join(quote)} " in f" {' '.join(words)} ")


@FEWER_EXAMPLES
@given(
    st.text(),
    mutated("It is 10² m… [1] (really).", [*SHORT_SCRAPS, "\\", "^", "<sup>", SUPERSCRIPT, "\u2064", "\ud800"]),
)
def test_a_quote_of_any_shape_is_found_in_itself(noise, quote):
    find_quote(plain(noise), quote)
    assert find_quote(plain(f"( {quote} )".replace(SUPERSCRIPT, "")), quote)


@pytest.mark.parametrize("text", REPETITIVE_TEXTS, ids=lambda text: repr(text[:8]))
def test_finding_a_quote_does_not_take_quadratic_time(text):
    with within_cpu_seconds(2):
        find_quote(plain(f"a.{text}"), "a. b ... 1 1 2")

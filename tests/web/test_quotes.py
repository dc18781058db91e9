"""Looking for a quote in a page."""

import pytest

from copair.web.ellipses import hidden_negation
from copair.web.quotes import find_quote, plain
from tests.web.helpers import PAGE, cite, is_on, verdicts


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
    assert (run.code, site.fetched) == (3, ["/"])
    assert "no key" in run.result["citations"][0]["reason"]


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
        ("it is 234", "it is 2*3*4"),
        ("set maxsizenow", "set max_size_now"),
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
        ("it is <em>very</em> fast", "it is *very* fast"),
        ("it is <i>very, very</i> fast", "it is _very, very_ fast"),
        ("it is <b><i>very</i></b> fast", "it is ***very*** fast"),
        ("it is <b>very <i>very</i> fast</b>.", "it is __very *very* fast__."),
        ("<em>set</em> max_size to a * b", "*set* max_size to a * b"),
        ("<code>__init__</code> is <em>always</em> run", "`__init__` is *always* run"),
        ("set max_size", "set max\\_size"),
        ("Œuvre&lrm; of 5&Prime;", '"oeuvre of 5"'),
        ("one two " + "x " * 700 + "two " + "x " * 700 + "three", "one ... two (...) three"),
    ],
)
def test_an_honest_quote_is_found(page, quote):
    assert is_on(page.encode(), quote)


@pytest.mark.parametrize(
    ("page", "quote", "skipped", "negation"),
    [
        ("The drug is not safe.", "The drug is ... safe", ["not"], "not"),
        ("The drug isn\u2019t very safe.", "The drug [...] safe", ["isn't very"], "isn't"),
        ("Look. It is false that it is safe.", "… it is safe", ["It is false that"], "false"),
        ("It works, but never here. Yes.", "It works ...", [", but never here"], "never"),
        ("It is safe for nobody.", "It is safe […].", ["for nobody."], "nobody"),
        ("It is safe for nobody. Yes.", "It is safe . . . .", ["for nobody"], "nobody"),
        ("No U.S. Lab (Li et al. 20) says it is safe.", "... it is safe", ["No U.S. Lab (Li et al. 20) says"], "No"),
        ("It is non-toxic.", "It is ... toxic", ["non-"], "non-"),
        ("Es ist nicht sicher.", "Es ist ... sicher", ["nicht"], "nicht"),
        ("It is not only fast but safe.", "It is ... safe", ["not only fast but"], None),
        ("It is, in a note, safe.", "It is ... safe", [", in a note,"], None),
        ("It is not at all safe. It is quite safe.", "It is ... safe", ["quite"], None),
        ("No. It is safe. Not so.", "... It is safe ...", [], None),
    ],
)
def test_what_an_ellipsis_skips(page, quote, skipped, negation):
    found = find_quote(plain(page), quote)
    assert found.skipped == skipped
    assert hidden_negation(found.skipped) == negation


def test_a_citation_that_hides_a_negation_fails_and_the_report_shows_what_is_skipped(world, site):
    site.pages["/"] = "<p>The drug is not safe. It costs, at most, a dollar."
    run = cite(world, (site.url, "The drug is ... safe"), (site.url, "It costs ... a dollar"))
    assert verdicts(run) == ["quote_not_found", "found"]
    assert run.code == 3
    assert 'skips ", at most,"' in world.copair("jobs", "show", COLUMNS="300").out

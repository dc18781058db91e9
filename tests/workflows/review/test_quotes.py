"""A quote matches whole tokens, whatever the white space between them."""

import pytest

from copair.workflows.review.quotes import nearest_match

LINES = [
    "def average(values):",
    "",
    "    total = sum(values)",
    "    return total / len(values)",
    "# 請求書を表示します",
]


@pytest.mark.parametrize(
    ("quote", "span"),
    [
        ("def", (1, 1)),
        ("(values):", (1, 1)),
        ("total=sum( values )", (3, 3)),
        ("sum(values)\nreturn total", (3, 4)),
        ("):\ntotal", (1, 3)),
        pytest.param("を表示", (5, 5), id="in a script without spaces"),
    ],
)
def test_whole_tokens_are_found(quote, span):
    assert nearest_match(LINES, quote, near_line=1) == span


@pytest.mark.parametrize("near_line", [1, 5])
@pytest.mark.parametrize("quote", ["e", "aver", "erage(values)", "len(value", "returntotal", "to tal", " "])
def test_part_of_a_token_is_not_found(quote, near_line):
    assert nearest_match(LINES, quote, near_line) is None


@pytest.mark.parametrize(("near_line", "line"), [(1, 1), (2, 1), (3, 1), (4, 5), (5, 5), (99, 5)])
def test_the_nearest_whole_match_is_taken(near_line, line):
    lines = ["retry", "", "retry_later", "", "retry"]
    first, last = nearest_match(lines, "retry", near_line)
    assert abs(first - near_line) == abs(line - near_line)
    assert last == first

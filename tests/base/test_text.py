import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.base.text import count, decode, duration, listed, one_line, split_lines


@pytest.mark.slow
@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_utf_8_is_never_mistaken_for_something_else(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(("text", "lines"), [("", []), ("\n", [""]), ("a\r\nb", ["a", "b"]), ("a\fb\n", ["a\fb"])])
def test_lines_are_split_as_git_counts_them(text, lines):
    assert split_lines(text) == lines


@pytest.mark.parametrize(("width", "line"), [(None, "one two"), (7, "one two"), (6, "one t…")])
def test_a_line_is_cut_only_if_it_is_too_wide(width, line):
    assert one_line(" one\n two ", width) == line


@pytest.mark.parametrize(("number", "words"), [(0, "0 files"), (1, "1 file"), (1200, "1,200 files")])
def test_a_noun_agrees_with_its_number(number, words):
    assert count(number, "file") == words


@pytest.mark.parametrize(("most", "words"), [(3, "a, b, c"), (2, "a, b and 1 more")])
def test_a_long_list_says_how_many_are_not_shown(most, words):
    assert listed(["a", "b", "c"], most) == words


@pytest.mark.parametrize(("seconds", "words"), [(59, "59 s"), (59.6, "1 min 0 s"), (3720, "1 h 2 min")])
def test_a_duration_has_at_most_two_units(seconds, words):
    assert duration(seconds) == words

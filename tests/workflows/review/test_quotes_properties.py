from hypothesis import given
from hypothesis import strategies as st

from copair.workflows.review.quotes import nearest_match
from tests.base.helpers import LINES


@given(LINES, st.text("ab ", min_size=1, max_size=4).filter(str.strip), st.integers(1, 50))
def test_the_nearest_match_is_the_nearest_of_all(lines, quote, near):
    letters = [(letter, number) for number, line in enumerate(lines, 1) for letter in "".join(line.split())]
    text, wanted = "".join(letter for letter, _ in letters), "".join(quote.split())
    spans = [(letters[i][1], letters[i + len(wanted) - 1][1]) for i in range(len(text)) if text.startswith(wanted, i)]
    found = nearest_match(lines, quote, near)
    if spans:
        assert found in spans
        assert abs(found[0] - near) == min(abs(first - near) for first, _ in spans)
    else:
        assert found is None

from hypothesis import given
from hypothesis import strategies as st

from copair.workflows.review.quotes import nearest_match
from tests.base.helpers import LINES


@given(LINES, st.text("ab ", min_size=1, max_size=4).filter(str.strip), st.integers(1, 50))
def test_the_nearest_match_is_the_nearest_of_all(lines, quote, near):
    numbers = [number for number, line in enumerate(lines, 1) for _ in line.split()]
    words, wanted = " ".join(lines).split(), quote.split()
    starts = [i for i in range(len(words)) if words[i : i + len(wanted)] == wanted]
    spans = [(numbers[i], numbers[i + len(wanted) - 1]) for i in starts]
    found = nearest_match(lines, quote, near)
    if spans:
        assert found in spans
        assert abs(found[0] - near) == min(abs(first - near) for first, _ in spans)
    else:
        assert found is None

import tempfile
from pathlib import Path

import pytest
from hypothesis import given

from copair.git.lines import LineDiffer
from copair.workflows.review.change.listing import numbered_diff
from tests.base.helpers import LINES


@pytest.mark.slow
@given(LINES, LINES)
def test_a_listing_numbers_its_lines_correctly_and_misses_no_edit(old, new):
    with tempfile.TemporaryDirectory() as folder:
        differ = LineDiffer(Path(folder))
        differ.add(0, old, new)
        rows = [row.partition("| ") for row in numbered_diff(old, new, differ.edits().get(0, [])) if row != "  ..."]
    for head, _, text in rows:
        side = old if head.startswith("-") else new
        assert side[int(head[1:]) - 1] == text
    heads = [head for head, _, _ in rows]
    kept_of_old = [line for number, line in enumerate(old, 1) if f"-{number}" not in heads]
    assert kept_of_old == [line for number, line in enumerate(new, 1) if f"+{number}" not in heads]
    assert len(heads) == len(set(heads))

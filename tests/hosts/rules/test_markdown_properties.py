from hypothesis import given
from hypothesis import strategies as st

from copair.hosts.rules.markdown import headings_in
from tests.base.helpers import documents


@given(documents(), st.sampled_from(["\n", "\r\n"]))
def test_every_heading_outside_code_is_found_at_its_offset(document, line_end):
    lines, heading_lines, _ = document
    text = line_end.join(lines)
    assert [text.count("\n", 0, heading.start) for heading in headings_in(text)] == heading_lines

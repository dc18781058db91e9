from hypothesis import given
from hypothesis import strategies as st

from copair.git.frozen import inert_name, real_name

PATHS = st.lists(st.sampled_from([".claude", ".claude.inert", "AGENTS.md", "a", "a.inert"]), min_size=1).map("/".join)


@given(PATHS)
def test_an_inert_name_leads_back_to_the_real_one(path):
    assert real_name(inert_name(path)) == path


@given(PATHS)
def test_an_inert_name_has_no_part_that_an_agent_would_load(path):
    assert {".claude", "AGENTS.md"}.isdisjoint(inert_name(path).split("/"))

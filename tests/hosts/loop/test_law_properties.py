"""Laws as people type, save and damage them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.base.errors import Refused
from copair.hosts.loop import law as laws
from copair.hosts.loop.loops import LoopRecord
from copair.hosts.loop.rounds import MAX_PROMPT_BYTES, gives_promise, law_prompt
from tests.base.helpers import mutated

WORD = st.sampled_from(["DONE", "all:", "é", "50%", "a#b", "it's", "日本"])
WORDS = st.lists(WORD, min_size=1, max_size=4).map(" ".join)


@pytest.fixture(scope="module")
def read_law(tmp_path_factory):
    path = tmp_path_factory.mktemp("laws") / "work-loop.local.md"

    def read(data):
        path.write_bytes(data)
        return laws.read(path)

    return read


@st.composite
def typed_laws(draw):
    """Return a law typed and saved in any of the possible ways, and what it means."""

    def any_of(*choices):
        return draw(st.sampled_from(choices))

    promise, cap = draw(WORDS), draw(st.integers(0, laws.MAX_ITERATIONS))
    areas = draw(st.lists(st.sampled_from(["back", "ai", "é-1", "data lake"]), min_size=1, max_size=3))
    items = [any_of("{}", '"{}"', "'{}'").format(area) for area in areas]
    listing = any_of(", ".join(items), f"[{', '.join(items)}]", "".join(f"\n  - {item}" for item in items))
    entries = [
        "completion_promise: " + any_of("{}", '"{}"', "“{}”", ">\n  {}", "\n  {}", "{} # why").format(promise),
        any_of("max_iterations: {}", "max_iterations:{}", 'Max_Iterations : "{}"').format(cap),
        f"areas: {listing}",
        any_of("", "# note", "active: true", "other:\n  key: 1", "notes: |\n  areas: no\n  - x"),
    ]
    body = any_of("Work.", "# Law\n\n---\n\nareas: no\n\n---\nDéjà.")
    text = "\n".join([any_of("---", "\n--- "), *draw(st.permutations(entries)), "---", body])
    data = text.replace("\n", any_of("\n", "\r\n", "\r")).encode(any_of("utf-8", "utf-8-sig", "utf-16"))
    return data, (promise, cap, areas, body)


@given(typed_laws())
def test_a_law_means_the_same_however_it_is_typed(read_law, typed):
    data, meaning = typed
    found = read_law(data)
    assert (found.promise, found.max_iterations, found.areas, found.text) == meaning


@given(mutated("---\ncompletion_promise: ALL DONE\nmax_iterations: 5\nareas: [a, b]\n---\nTHE LAW\n"))
def test_a_damaged_law_is_refused_in_brief_or_gives_a_prompt_that_no_host_cuts(read_law, text):
    try:
        found = read_law(text.encode())
        prompt = law_prompt(LoopRecord("work", found.path, "owner", 0), found, "")
    except Refused as refusal:
        assert len(refusal.message) < 600
    else:
        assert found.text in re.sub(r"\r\n?", "\n", text)
        assert "".join(text.split()).endswith("".join(found.text.split()))
        assert len(prompt.encode()) <= MAX_PROMPT_BYTES
        assert f"<promise>{found.promise or 'DONE'}</promise>" in prompt
        assert gives_promise(f"Done.\n<promise>{found.promise or 'DONE'}</promise>", found.promise or "DONE")

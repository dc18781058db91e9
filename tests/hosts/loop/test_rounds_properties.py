import pytest
from hypothesis import given
from hypothesis import strategies as st

from copair.hosts.loop.rounds import gives_promise
from tests.base.helpers import REPETITIVE_TEXTS, documents, within_cpu_seconds

PROMISE = "<promise>DONE: all green</promise>"


@given(documents(), st.sampled_from(["", "   ", "    ", "> ", "So: ", "`"]))
def test_a_promise_counts_only_as_a_paragraph_of_its_own(document, before):
    lines, _, is_in_code = document
    reply = "\n".join([*lines, "", f"{before}{PROMISE}"])
    assert gives_promise(reply, "DONE: all green") == (not is_in_code and before in ("", "   "))
    assert not gives_promise(f"{reply}\nBut not yet.", "DONE: all green")
    assert not gives_promise(reply, "DONE")


@pytest.mark.slow
@pytest.mark.parametrize("text", REPETITIVE_TEXTS, ids=lambda text: repr(text[:8]))
def test_looking_for_a_promise_does_not_take_quadratic_time(text):
    with within_cpu_seconds(2):
        gives_promise(f"{text}\n{PROMISE}", "DONE: all green")

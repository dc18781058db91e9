import pytest

from copair.web.github.pull_request import MAX_BODY_CHARACTERS
from copair.workflows.review.pull_request import markers
from copair.workflows.review.pull_request.markers import Marker
from copair.workflows.review.quotes import nearest_match
from tests.workflows.review.helpers import stored_finding


def marker_of(finding):
    return Marker("finding", "a" * 40, [markers.identity(finding)])


def test_a_marker_gives_back_any_text_but_no_script():
    marker = marker_of(stored_finding(title="--> <!-- @é", repro="exploit"))
    assert str(marker).count("-->") == 1
    assert markers.read(f"{marker}\r\n\r\nText") == marker
    assert marker.findings[0].repro is None


@pytest.mark.parametrize("body", [None, "<!-- copair:1 e30= -->", "<!-- copair:1 a -->", "<!-- copair:1 //// -->"])
def test_a_damaged_marker_is_none(body):
    assert markers.read(body) is None


def test_a_quoted_marker_does_not_count():
    assert markers.read(f"> {marker_of(stored_finding())}") is None


def test_the_largest_marker_leaves_room_for_its_comment():
    text = "\x01" * 100_000
    marker = marker_of(stored_finding(title=text, file=text, quote=text, scenario=text))
    assert len(str(marker)) < MAX_BODY_CHARACTERS - 20_000


def test_a_long_quote_is_still_found_and_matched():
    finding = stored_finding(quote="total = subtotal\n" * 500)
    identity = markers.identity(finding)
    assert nearest_match(finding.quote.splitlines(), identity.quote, 1)
    assert markers.pair_up([finding], [identity]) == {0: 0}


def test_two_like_findings_do_not_share_a_comment():
    known, other = stored_finding(), stored_finding(title="Division by zero again")
    assert markers.pair_up([other, known], [markers.identity(known)]) == {1: 0}

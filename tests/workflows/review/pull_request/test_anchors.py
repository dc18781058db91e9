import pytest

from copair.web.github.model import Anchor, File
from copair.workflows.review.pull_request.anchors import anchor_for
from tests.workflows.review.helpers import stored_finding

FILES = [
    File("app.py", "old.py", "@@ -1,3 +1,4 @@\n+@@ -50 +50 @@\n@@ -20 +21,3 @@\n@@ -40,2 +42,0 @@"),
    File("big.py"),
]


@pytest.mark.parametrize(
    ("changes", "anchor"),
    [
        ({}, Anchor("app.py", "RIGHT", 3)),
        ({"line_end": 22}, Anchor("app.py", "RIGHT", 4, "RIGHT", 3)),
        ({"line_start": 10, "line_end": 21}, Anchor("app.py", "RIGHT", 21)),
        ({"file": "old.py", "side": "old", "line_start": 20, "line_end": 25}, Anchor("app.py", "LEFT", 20)),
        ({"line_start": 5, "line_end": 20}, None),
        ({"line_start": 42, "line_end": 50}, None),
        ({"file": "big.py"}, None),
        ({"status": "unverified"}, None),
    ],
)
def test_an_anchor_lies_in_one_hunk(changes, anchor):
    assert anchor_for(stored_finding(**changes), FILES) == anchor

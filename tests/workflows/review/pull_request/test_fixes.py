import pytest
from msgspec.structs import replace

from copair.base.project import repository_at
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.web.github.model import Comment
from copair.workflows.review.evidence import Evidence, Touched
from copair.workflows.review.model import Coverage
from copair.workflows.review.pull_request.fixes import fixed_among
from copair.workflows.review.pull_request.history import Posted
from copair.workflows.review.pull_request.markers import Marker
from tests.workflows.review.helpers import stored_finding
from tests.workflows.review.pull_request.helpers import RESULT
from tests.world import AFTER, BEFORE

POSTED = Posted(stored_finding(), Marker("finding", "first"), Comment(1, "C_1", "", None))


@pytest.fixture
def is_fixed(empty_world):
    def check(files, head="second", **changes):
        commit = empty_world.commit(files)
        touched = {name: Touched(None, None, empty_world.git("hash-object", name), [], []) for name in files}
        store = Store.create(repository_at(empty_world.repo), empty_world.root / "store")
        evidence = Evidence(commit, commit, touched, withheld=[], whole_files=False)
        return bool(fixed_among([POSTED], replace(RESULT, **changes), head=head, store=store, evidence=evidence))

    return check


@pytest.mark.parametrize(
    ("files", "changes", "expected"),
    [
        ({"app.py": BEFORE}, {}, True),
        ({"app.py": AFTER}, {"fixed": [stored_finding()]}, True),
        ({"app.py": AFTER}, {}, False),
        ({"renamed.py": AFTER}, {}, False),
        ({"app.py": BEFORE}, {"head": "first"}, False),
        ({"app.py": BEFORE}, {"coverage": Coverage([], [Skipped("other.py", "failed", by_rule=False)])}, False),
        ({"app.py": BEFORE}, {"coverage": Coverage([], [Skipped("app.py", "excluded")])}, False),
    ],
)
def test_a_finding_is_fixed_only_on_evidence(is_fixed, files, changes, expected):
    assert is_fixed(files, **changes) == expected

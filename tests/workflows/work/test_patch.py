"""A run's patch can be had, whatever has become of its branch."""

import pytest

from copair.jobs import worker
from copair.workflows.work.workflow import WORK
from tests.workflows.work.helpers import PRUNE, Run, sh, waiting_run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "change",
    ["git branch -qD night", "git branch -f night main", "git branch -qD night; git commit -q --amend -m Other"],
)
def test_the_patch_outlasts_its_commits_and_every_replay(repo, change):
    run = waiting_run()
    before = run.patch
    sh(f"{change}; {PRUNE}")
    for replay in (run.approve, run.resume, lambda: worker.cancel(run.folder, WORK)):
        replay()
        assert run.patch == before


def test_a_run_that_is_cancelled_before_any_report_has_a_patch(repo):
    run = Run()
    run.integrate("a")
    worker.cancel(run.folder, WORK)
    sh(f"git branch -qD night; {PRUNE}")
    assert "+++ b/a.txt" in run.patch

"""Which tasks' work a branch has, after the user has changed it."""

import pytest

from copair.workflows.work import board_sync, history
from tests.workflows.work.helpers import PRUNE, Run, sh

REVERT = "git revert --no-edit HEAD"
REBASE = "git switch -q main; git commit -q --allow-empty -m Later; git rebase -q main night"


def present(run):
    return "".join(task.id for task in history.tasks_in(run.store, "night", run.tasks))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param("true", "AB", id="untouched"),
        pytest.param(REVERT, "A", id="reverted"),
        pytest.param(f"{REVERT}~", "B", id="an earlier one reverted"),
        pytest.param(f"{REVERT}; {REVERT}; echo x >> b.txt; git commit -qam Edit", "AB", id="revert reverted"),
        pytest.param(f"{REVERT}; echo x > b.txt; git add .; git commit -qm Other", "A", id="reverted and replaced"),
        pytest.param("git rm -q b.txt; git commit -qm No", "A", id="undone by hand"),
        pytest.param("git reset -q --hard HEAD~", "A", id="reset"),
        pytest.param(f"git reset -q --hard HEAD~; {PRUNE}", "A", id="reset and pruned"),
        pytest.param("git rebase -q --onto main HEAD~", "B", id="dropped"),
        pytest.param(f"{REBASE}; {PRUNE}", "AB", id="rebased and pruned"),
        pytest.param(f"{REBASE}; {REVERT}", "A", id="rebased and reverted"),
        pytest.param("echo x > b.txt; git commit -qa --amend --no-edit", "AB", id="amended"),
        pytest.param("git commit -q --amend -m Reworded", "AB", id="reworded"),
        pytest.param("git rm -q a.txt; git commit -q --amend --no-edit", "B", id="amended to undo another"),
        pytest.param(f"git rm -q b.txt; git commit -q --amend --no-edit --allow-empty; {PRUNE}", "A", id="emptied"),
        pytest.param("git reset -q --soft main; git commit -qm Both", "AB", id="squashed"),
        pytest.param("git mv b.txt c.txt; git commit -qm Move", "AB", id="a file moved"),
    ],
)
def test_work_counts_unless_it_was_dropped_or_undone(repo, change, expected):
    run = Run()
    run.integrate("a")
    run.integrate("b")
    sh(f"git switch -q night; {change}")
    assert present(run) == expected


def test_work_that_a_later_task_undid_still_counts(repo):
    run = Run()
    run.integrate("a")
    run.integrate("b", "rm a.txt")
    sh("git switch -q night; git commit -q --allow-empty -m Mine")
    assert present(run) == "AB"


def test_sync_leaves_a_reverted_task_open(repo):
    run = Run()
    run.integrate("a")
    run.integrate("b")
    sh(f"git switch -q night; {REVERT}; git switch -q main; git merge -q --squash night; git commit -q --no-edit")
    with run.board() as board:
        board_sync.sync(board, run.store)
    assert run.statuses == {"A": "done", "B": "integrated"}

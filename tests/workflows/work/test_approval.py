"""Approval applies what is on the run's branch now, and nothing that the user has removed."""

import re
from unittest.mock import Mock

import pytest

from copair.base.errors import Failure
from copair.jobs import worker_process
from copair.workflows.work import approval, branch
from copair.workspace import apply
from tests.workflows.work.helpers import PRUNE, Run, sh, waiting_run

pytestmark = pytest.mark.slow
REVERT = "git switch -q night; git revert --no-edit HEAD; git switch -q main"


def die_in(monkeypatch, module, name, action):
    with monkeypatch.context() as patch:
        patch.setattr(module, name, Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            action()


def follow_advice(run):
    sh(re.search(r"Run `(git .*?)`", run.gate.question)[1])


@pytest.mark.parametrize("change", [REVERT, f"git branch -f night night~; {PRUNE}"], ids=["revert", "reset"])
def test_removed_work_is_reported_and_then_neither_applied_nor_closed(repo, change):
    run = waiting_run()
    sh(change)
    run.approve()
    assert not (repo / "a.txt").exists()
    assert run.result.removed == ["B"]
    assert "b.txt" not in run.patch
    run.approve()
    assert sh("git ls-files").split() == ["a.txt", "app.txt", "mine.txt"]
    assert run.statuses == {"A": "done", "B": "backlog"}


def test_a_commit_that_the_user_added_is_applied_only_if_the_checks_pass(repo):
    run = waiting_run(check="! grep -s bad extra.txt")
    sh("git switch -q night; echo bad > extra.txt; git add .; git commit -qm Extra; git switch -q main")
    run.approve()
    run.approve()
    assert "failed" in run.gate.question
    sh("git switch -q night; echo good > extra.txt; git commit -qam Fix; git switch -q main")
    run.approve()
    run.approve()
    assert (repo / "extra.txt").read_text() == "good\n"


def test_a_deleted_branch_is_not_applied(repo):
    run = waiting_run()
    sh("git branch -qD night")
    run.approve()
    assert "night has been deleted" in run.gate.question
    assert not (repo / "a.txt").exists()


def test_a_branch_that_was_merged_and_deleted_closes_the_tasks_that_stayed(repo):
    run = waiting_run()
    sh("git merge -q night; git branch -qd night; git revert --no-edit HEAD")
    run.approve()
    assert run.statuses == {"A": "done", "B": "backlog"}


def test_a_renamed_branch_is_refused_with_the_command_that_helps(repo):
    run = waiting_run()
    sh("git branch -m night team/day")
    run.approve()
    follow_advice(run)
    run.approve()
    assert run.result.closed == ["A", "B"]


def test_the_users_own_branch_is_followed_through_renames(repo):
    run = waiting_run()
    sh("git branch -m main master; git branch -m master trunk; git switch -qc elsewhere")
    run.approve()
    assert "began on trunk" in run.gate.question
    sh("git switch -q trunk")
    run.approve()
    assert sh("git rev-parse trunk") == sh("git rev-parse night")


def test_a_rename_is_followed_after_the_reflog_has_expired(repo):
    run = waiting_run()
    sh(f"git branch -m main trunk; {PRUNE}")
    run.approve()
    assert run.result.applied


@pytest.mark.parametrize(
    "change", ["git reset -q --hard HEAD~", "git mv mine.txt other.txt; git commit -q --amend -m Other"]
)
def test_a_commit_that_the_user_took_off_their_own_branch_does_not_come_back(repo, change):
    run = waiting_run(check="true")
    sh(change)
    run.approve()
    assert "would bring it back" in run.gate.question
    follow_advice(run)
    sh(f"git switch -q main; {PRUNE}")
    run.approve()
    run.approve()
    assert run.result.closed == ["A", "B"]
    assert not (repo / "mine.txt").exists()


def test_a_run_that_built_nothing_applies_nothing(repo):
    run = Run()
    run.work()
    sh("git reset -q --hard HEAD~")
    run.approve()
    assert run.folder.stored().state == "done"
    assert not (repo / "mine.txt").exists()


def test_a_resumed_approval_notices_that_the_branch_has_changed(repo, monkeypatch):
    run = waiting_run()
    die_in(monkeypatch, approval, "fast_forward", run.approve)
    sh(REVERT)
    run.resume()
    assert not (repo / "b.txt").exists()


def test_an_update_of_the_checkout_that_has_begun_is_finished(repo, monkeypatch):
    run = waiting_run()
    die_in(monkeypatch, apply.repository, "move_head", run.approve)
    sh("git branch -qD night")
    run.resume()
    assert run.result.applied
    assert sh("git status --porcelain") == ""


def test_a_replay_reports_the_tasks_that_were_closed_before_it(repo, monkeypatch):
    run = waiting_run()
    die_in(monkeypatch, worker_process, "_finish", run.approve)
    run.resume()
    assert run.result.closed == ["A", "B"]


def test_a_build_does_not_make_a_deleted_branch_again(repo):
    sh("git branch night")
    run = Run()
    target = run.request.target
    commit = branch.make_commit(run.store, run.store.tree_of("main"), [target.first_tip], "Task\n")
    sh("git branch -qD night")
    with pytest.raises(Failure, match="deleted"):
        branch.advance(run.store, target, target.first_tip, commit)

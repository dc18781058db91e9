"""Which commits a review covers, and when it may start."""

import pytest

from copair.hosts.guard import sessions
from copair.hosts.guard.commits import install, queue, span
from copair.hosts.guard.commits.reviews import BranchReview
from tests.hosts.guard.commits.helpers import commit

REMOTE = "git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main"
TOPIC = f"git checkout -qb topic; {commit('old')}"
A, B = commit("a"), commit("b")
SIDE = f"git checkout -qb side; {A}; {B}; git checkout -q main"
CONFLICT = "echo OTHER > b.py; git add b.py; git commit -qm Other"


def reviewed_files(repo, unsettled=None):
    (batch,) = queue.batches(repo.project)
    store = sessions.store_of(repo.project)
    tip = span.tip_of(store, batch)
    change = span.scope_of(store, batch, base=span.base_of(store, batch, tip, unsettled), tip=tip)
    assert change.branch == batch.newest.branch
    return "".join(entry.path.removesuffix(".py") + " " for entry in change.entries).strip()


@pytest.mark.parametrize(
    ("before", "commits", "files"),
    [
        (TOPIC, f"{A}; echo DIRTY > app.py", "a old"),
        (TOPIC, f"{A}; git checkout -q main", "a old"),
        (TOPIC, f"{A}; git checkout -q main; git merge -q topic; git branch -qd topic", "a"),
        (f"{TOPIC}; git checkout -q main; {B}; git checkout -q topic", "git rebase -q main", "old"),
        (commit("old"), f"{A}; {B}", "a b"),
        (commit("old"), f"{A}; git commit -q --amend -m Again", "a"),
        (f"{REMOTE}; {commit('old')}", A, "a old"),
        (REMOTE, f"{A}; git push -q", "a"),
        (f"git branch master; {commit('old')}", A, "a"),
        ("git checkout -q --detach", f"{A}; {B}", "a b"),
        ("git update-ref -d HEAD", f"{A}; {B}", "a app b"),
        (SIDE, "git format-patch --stdout ..side | git am -q", "a b"),
    ],
)
def test_the_branch_is_reviewed_and_no_queued_commit_is_left_out(repo, before, commits, files):
    repo.sh(before)
    install.install(repo.project)
    repo.sh(commits)
    assert reviewed_files(repo) == files


@pytest.mark.parametrize("before", ["true", REMOTE])
def test_on_the_default_branch_commits_are_reviewed_until_they_pass(repo, before):
    repo.sh(f"{before}; {A}; git push -q 2>/dev/null || true")
    base, last = repo.sh("git rev-parse HEAD^ HEAD").split()
    install.install(repo.project)
    repo.sh(B)
    assert reviewed_files(repo) == "b"
    assert reviewed_files(repo, BranchReview("main", commit=last, base=base)) == "a b"


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("git rebase main side", "rebase"),
        ("git rebase --apply main side", "rebase"),
        ("git cherry-pick ..side", "cherry-pick"),
        ("git format-patch --stdout ..side | git am -3", "am"),
    ],
)
def test_a_sequence_is_one_batch_that_waits_for_its_end(repo, start, command):
    repo.sh(f"{SIDE}; {CONFLICT}")
    install.install(repo.project)
    repo.sh(f"! {start}")
    assert queue.batches(repo.project)[0].is_mid_sequence(repo.project)
    repo.sh(f"echo BOTH > b.py; git add b.py; git {command} --continue")
    assert not queue.batches(repo.project)[0].is_mid_sequence(repo.project)
    assert reviewed_files(repo) == "a b"

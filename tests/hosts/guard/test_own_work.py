"""What the guard shows its reviewer after git has moved HEAD.

The team has added TEAM lines on origin. EARLIER lines were there before the session, which writes the OWN ones.
"""

import re

import pytest

from tests.git.helpers import Repository, code_of
from tests.hosts.guard.helpers import start, stop

LINES = "".join(f"line {number}\n" for number in range(30))


def edit(line, text, file="app.py"):
    return f"sed '{line}s/.*/{text}/' {file} > ../edited; cat ../edited > {file}"


def commit(line, text):
    return f"{edit(line, text)}; git commit -qam {text}"


OWN, OWN_COMMIT, EARLIER_COMMIT = edit(10, "OWN"), commit(10, "OWN"), commit(20, "EARLIER")
MERGE, REBASE = "git pull -q --no-rebase", "git pull -q --rebase"
CLASH = f"echo EARLIER > earlier.py; git add .; {commit(1, 'EARLIER')}"
RESOLVE = f"git checkout -q origin/main app.py; {edit(1, 'OWN')}; git add app.py"
LATER = "export GIT_COMMITTER_DATE='@4000000000 +0000'"
SUBAGENT = f"{MERGE}; git worktree add -q ../sub; (cd ../sub; {LATER}; {OWN_COMMIT})"
SUBMODULE = "git submodule add -q ../team lib; git commit -qm Lib"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path, monkeypatch)
    repo.commit({"app.py": LINES, "other.py": LINES})
    repo.sh(
        "git clone -q . ../team; git remote add origin ../team; cd ../team; echo TEAM > team.py; git add .;"
        f"{edit(30, 'TEAM_END')}; {commit(1, 'TEAM')}; cd ../project; git fetch -q; git branch -qu origin/main"
    )
    return repo


def marks(repo):
    """Return the marked lines that a stop shows as added or removed."""
    request = stop(repo).request
    if not request:
        return []
    return sorted(map("".join, re.findall(r"(?m)^([-+]) *\d+\| (OWN\w*|TEAM\w*|EARLIER)$", code_of(request))))


SESSIONS = {
    "pull": ("true", f"{MERGE}; {OWN}"),
    "commit": ("true", OWN_COMMIT),
    "pull and commit": ("true", f"{MERGE}; {OWN_COMMIT}"),
    "commit and merge": (EARLIER_COMMIT, f"{OWN_COMMIT}; {MERGE}"),
    "commit and rebase": (EARLIER_COMMIT, f"{OWN_COMMIT}; {REBASE}"),
    "rebase by patches": (EARLIER_COMMIT, f"{OWN_COMMIT}; git rebase -q --apply origin/main"),
    "autostash": (edit(20, "EARLIER"), f"{OWN}; {REBASE} --autostash"),
    "checkout": ("true", f"git checkout -qb topic origin/main; {OWN}"),
    "leave and come back": ("true", f"git checkout -qb topic; {OWN_COMMIT}; git checkout -q main; git merge -q topic"),
    "leave a branch": ("true", f"git checkout -qb topic; {OWN_COMMIT}; git checkout -q main; {MERGE}"),
    "squashed pull request": (
        "true",
        f"git checkout -qb topic; {OWN_COMMIT}; (cd ../team; {OWN}; git commit -qam Squashed);"
        f"git checkout -q main; git branch -qD topic; {MERGE}",
    ),
    "backup branch": ("true", f"{commit(10, 'OWN_DRAFT')}; git branch backup; {OWN}; git commit -qa --amend -m Final"),
    "a subagent's worktree": (
        "true",
        f"{MERGE}; git worktree add -q ../sub; (cd ../sub; {LATER}; {OWN_COMMIT});"
        "git merge -q sub; git worktree remove ../sub; git branch -qd sub",
    ),
    "a subagent's work, pushed": ("true", f"{SUBAGENT}; git merge -q sub; git push -q origin main:new; git fetch -q"),
    "a subagent's branch, pushed": ("true", f"{SUBAGENT}; git push -q origin sub; git merge -q sub"),
    "a subagent's commit, picked": (
        "true",
        f"{SUBAGENT}; git cherry-pick sub; git worktree remove ../sub; git branch -qD sub",
    ),
    "a branch that was pushed and deleted": (
        "true",
        f"git checkout -qb topic; {OWN_COMMIT}; git push -q origin topic; git checkout -q main; git branch -qD topic",
    ),
    "a new commit of the team's, picked": (
        "true",
        f"(cd ../team; {LATER}; {commit(20, 'TEAM_NEW')}); git fetch -q; git cherry-pick origin/main; {OWN}",
    ),
    "a new commit of the team's, pushed on": (
        "true",
        f"(cd ../team; {LATER}; {commit(20, 'TEAM_NEW')}); {MERGE}; {OWN_COMMIT}; git push -q origin main:new",
    ),
    "back by plumbing": ("true", f"{MERGE}; {OWN_COMMIT}; git update-ref HEAD HEAD~"),
    "hard reset": (EARLIER_COMMIT, f"git reset -q --hard origin/main; {OWN}"),
    "soft reset": (EARLIER_COMMIT, f"{OWN_COMMIT}; git reset -q --soft HEAD~2; git commit -qm Squashed"),
    "amend": (EARLIER_COMMIT, f"{OWN}; git commit -qa --amend -m Amended"),
    "cherry-pick": (EARLIER_COMMIT, f"{OWN_COMMIT}; git cherry-pick origin/main"),
    "edit in a merge commit": (EARLIER_COMMIT, f"{MERGE} --no-commit; {OWN_COMMIT}"),
    "unfinished merge": (EARLIER_COMMIT, f"{MERGE} --no-commit; {OWN}"),
    "pushed and pulled back": (
        "true",
        f"{OWN_COMMIT}; git -C ../team pull -q --no-rebase ../project main; {MERGE}",
    ),
    "plumbing": ("true", f"{OWN}; git add .; git update-ref HEAD $(git commit-tree -p @ -m x $(git write-tree))"),
    "message like a pull's": ("true", f"{OWN}; git commit -qam 'pull: Fast-forward'"),
}


@pytest.mark.parametrize(("before", "session"), SESSIONS.values(), ids=SESSIONS)
def test_only_what_the_session_wrote_is_reviewed_and_only_once(repo, before, session):
    repo.sh(before)
    start(repo)
    repo.sh(session)
    assert marks(repo) == ["+OWN"]
    assert stop(repo).request is None


@pytest.mark.parametrize("command", [MERGE, REBASE, "git checkout -q origin/main", "git reset -q --hard origin/main"])
def test_a_session_that_only_moved_head_needs_no_review(repo, command):
    repo.sh(EARLIER_COMMIT)
    start(repo)
    repo.sh(command)
    assert stop(repo).request is None


@pytest.mark.parametrize(
    "session",
    [
        f"! {MERGE}; {RESOLVE}",
        f"! {MERGE}; {RESOLVE}; git commit -q --no-edit",
        f"! {REBASE}; {RESOLVE}",
        f"! {REBASE}; {RESOLVE}; git rebase --continue",
    ],
)
def test_a_conflicts_resolution_is_reviewed(repo, session):
    repo.sh(CLASH)
    start(repo)
    repo.sh(session)
    assert marks(repo) == ["+OWN", "-TEAM"]


@pytest.mark.parametrize(("side", "dropped"), [("ours", "-TEAM"), ("theirs", "-EARLIER")])
def test_a_resolution_that_takes_one_side_is_reviewed(repo, side, dropped):
    repo.sh(CLASH)
    start(repo)
    repo.sh(f"! {MERGE}; git checkout -q --{side} app.py; git commit -qa --no-edit")
    assert dropped in marks(repo)


def test_passed_work_is_not_reviewed_again_after_a_rebase(repo):
    start(repo)
    repo.sh(OWN_COMMIT)
    stop(repo)
    repo.sh(f"{REBASE}; {edit(15, 'OWN_LATER')}")
    assert marks(repo) == ["+OWN_LATER"]


def test_without_a_reflog_everything_is_reviewed(repo):
    repo.sh("git config core.logAllRefUpdates false; rm -r .git/logs")
    start(repo)
    repo.sh(OWN_COMMIT)
    assert marks(repo) == ["+OWN"]


def test_commits_in_a_worktree_that_the_session_moved_to_are_reviewed(repo):
    start(repo)
    repo.sh(f"git worktree add -q side origin/main; cd side; {OWN_COMMIT}")
    repo.root /= "side"
    assert marks(repo) == ["+OWN"]


def test_a_new_worktree_needs_no_review(repo):
    start(repo)
    repo.sh("git worktree add -q .claude/worktrees/side")
    assert stop(repo).request is None


def test_a_submodule_counts_only_once_the_session_edits_it(repo):
    repo.sh(f"{SUBMODULE}; echo EARLIER > lib/earlier.py")
    start(repo)
    assert stop(repo).request is None
    repo.write("lib/app.py", "OWN\n")
    assert stop(repo).request


def test_a_submodule_that_a_checkout_left_behind_needs_no_review(repo):
    repo.sh(f"{SUBMODULE}; git branch old; git -C lib checkout -q HEAD~; git commit -qam Bump")
    start(repo)
    repo.sh("git checkout -q old")
    assert stop(repo).request is None


def test_an_edit_under_a_mark_is_named_once(repo):
    repo.sh("git update-index --skip-worktree app.py")
    start(repo)
    repo.sh(OWN)
    assert "app.py (marked skip-worktree)" in stop(repo).notice
    assert stop(repo).notice is None


def test_a_stop_in_the_middle_of_a_rebase_says_so(repo):
    repo.sh(CLASH)
    start(repo)
    repo.sh(f"! {REBASE}; {RESOLVE}")
    assert "middle of `git rebase`" in stop(repo).notice


@pytest.mark.parametrize("source", ["origin", "../team"])
def test_what_the_team_commits_during_the_session_is_not_reviewed(repo, source):
    start(repo)
    repo.sh(f"(cd ../team; {LATER}; {commit(25, 'TEAM_LATER')}); {OWN_COMMIT}; {MERGE} {source} main")
    assert marks(repo) == ["+OWN"]


def test_in_a_linked_worktree_a_subagents_commits_are_reviewed_and_the_main_checkouts_are_not(repo):
    repo.sh("git worktree add -q side")
    repo.root /= "side"
    start(repo)
    repo.sh(f"{LATER}; (cd ..; {commit(20, 'TEAM_MAIN')}); git merge -q main")
    repo.sh(f"{LATER}; git worktree add -q ../../sub; (cd ../../sub; {OWN_COMMIT}); git merge -q sub")
    assert marks(repo) == ["+OWN"]

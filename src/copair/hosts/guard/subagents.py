"""Finds the commits that a session's subagents made. Each has a worktree of its own, whose log is deleted with it.

A commit counts if it was made on this machine during the session: it is new, and it did not arrive by a fetch.
"""

from copair.git import reflog
from copair.git.reflog import Move
from copair.git.store import Store

_PUSH = "update by push"


def with_their_commits(store: Store, moves: list[Move], tips: list[str], started: int) -> list[Move]:
    """Return the session's `moves`, and one for each commit that leads to `tips` and was made in another worktree."""
    pulled = [move.new for move in moves if move.is_checkout and move.message.startswith("pull")]
    pushed = _pushed(store, started)
    made = _parents_of(store, tips, without=["--remotes", "FETCH_HEAD", *pulled], after=started)
    if pushed:
        in_history = _parents_of(store, tips, without=[], after=started)
        made = {commit: parent for commit, parent in in_history.items() if commit in made or commit in pushed}

    known = [*moves]
    if store.project.git_dir != store.project.common_dir:  # the main checkout is not a subagent's
        known += reflog.read(store.project.common_dir)
    logged = {move.new for move in known if not move.is_checkout}
    elsewhere = [Move(parent, commit, started, "commit") for commit, parent in made.items() if commit not in logged]
    return [*_with_local_picks(store, moves, pushed, started), *elsewhere]


def _pushed(store: Store, started: int) -> set[str]:
    """Return the new commits that first reached a remote by a push from here."""
    log = reflog.of_remotes(store.project.common_dir)
    commits: set[str] = set()
    for push in log:
        if push.message == _PUSH and push.time >= started:
            fetched = {move.new for move in log if move.message != _PUSH and started <= move.time <= push.time}
            commits.update(_parents_of(store, [push.new], without=sorted(fetched), after=started))
    return commits


def _with_local_picks(store: Store, moves: list[Move], pushed: set[str], started: int) -> list[Move]:
    """Turn each cherry-pick of a commit that was written during the session, and not fetched, into a commit."""
    picks = [move.new for move in moves if move.message.startswith("cherry-pick:")]
    if not picks:
        return moves
    on_remotes = _authorship_of(store, f"--max-age={started}", "--remotes", "FETCH_HEAD")
    fetched = {authorship for commit, authorship in on_remotes.items() if commit not in (*pushed, *picks)}
    local = {
        commit
        for commit, authorship in _authorship_of(store, "--no-walk", *picks).items()
        if int(authorship.partition(" ")[0]) >= started and authorship not in fetched
    }
    return [move._replace(message="commit") if move.new in local and not move.is_checkout else move for move in moves]


def _parents_of(store: Store, tips: list[str], *, without: list[str], after: int) -> dict[str, str | None]:
    """Return the first parent of each commit that leads to `tips` and is younger than `after`, oldest first."""
    options = ["--reverse", "--parents", "--ignore-missing", f"--max-age={after + 1}"]
    rows = map(str.split, store.line("rev-list", *options, *tips, "--not", *without, "--").splitlines())
    return {commit: next(iter(parents), None) for commit, *parents in rows}


def _authorship_of(store: Store, *revisions: str) -> dict[str, str]:
    """Return each commit's author time, author and subject, which a cherry-pick keeps."""
    output = store.line(
        "rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %at %ae %s", *revisions, "--"
    )
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in output.split("\n") if line}

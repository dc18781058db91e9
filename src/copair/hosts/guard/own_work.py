"""Separates what a session wrote from what a pull, merge, rebase, reset or checkout brought."""

import time
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from copair.base.process.command import CommandFailed
from copair.base.text import storable
from copair.git import reflog, revisions
from copair.git.reflog import Move
from copair.git.snapshot import Skipped
from copair.git.store import Store, split_paths
from copair.git.update import merge, without_changes_to
from copair.hosts.guard import subagents
from copair.hosts.guard.history import History

_PICKED_COMMIT = {"rebase": "REBASE_HEAD", "cherry-pick": "CHERRY_PICK_HEAD"}


class Position(Struct, frozen=True):
    """Where a session stands in the history of its checkout."""

    started: int
    first_move: str | None
    """The last move of HEAD before the session's start."""
    passed_move: str | None
    """The last move of HEAD before the session's start or its last pass."""
    head: str | None
    """The commit at that time."""
    reviewed: list[str] = []
    """Other commits whose whole history has passed, or was there at the start."""


class OwnWork(NamedTuple):
    """Two trees that differ by the session's work, and where the session stands once that has passed."""

    base: str
    tree: str
    position: Position
    left_out: tuple[Skipped, ...] = ()


def position_now(store: Store) -> Position:
    last = _last_id(reflog.read(store.project.git_dir))
    return Position(int(time.time()), first_move=last, passed_move=last, head=revisions.head(store))


def position_at(store: Store, started: int) -> Position:
    """Return where a checkout stood at an earlier time or, if it is younger, when it was created."""
    moves = reflog.read(store.project.git_dir)
    earlier = [move for move in moves if move.time < started] or moves[:1]
    if not earlier:
        return position_now(store)
    return Position(started, first_move=earlier[-1].id, passed_move=earlier[-1].id, head=earlier[-1].new)


def since(store: Store, position: Position | None, *, passed: str, tree: str) -> OwnWork:
    """Return the session's share of the change from `passed` to `tree`. Where git cannot tell, that is all of it."""
    if position:
        with suppress(CommandFailed):  # such as for a commit that `git gc` has deleted
            return _separate(store, position, passed=passed, tree=tree)
    return OwnWork(passed, tree, position_now(store))


def _separate(store: Store, position: Position, *, passed: str, tree: str) -> OwnWork:
    log = reflog.read(store.project.git_dir)
    recent = _after(log, position.passed_move, position.started)
    if not recent and not revisions.operation_in_progress(store):
        return OwnWork(passed, tree, position)
    head = revisions.head(store)
    if not log or log[-1].new != head:  # git has not logged every move
        return OwnWork(passed, tree, position_now(store))

    moves = _after(log, position.first_move, position.started)
    reviewed = list(dict.fromkeys(filter(None, [*position.reviewed, position.head])))
    merging, picking = _unfinished(store)
    tips = [log[-1].new, *merging, *picking]
    history = History(store, subagents.with_their_commits(store, moves, tips, position.started), tips, reviewed)
    brought = history.without_own_work(head)
    for commit in merging:
        brought = history.merged(brought, log[-1].new, commit)
    for commit in picking:
        brought = history.picked(brought, commit)
    base = history.combine(store.tree_of(position.head), local=passed, incoming=brought)
    if any(move.may_keep_files for move in recent):
        base = _nearest(store, tree, base, others=[passed, brought], except_for=history.conflicts)
    # To take the incoming side whole is a resolution too.
    if history.conflicts and (taken_whole := history.conflicts.difference(_changed_lines(store, base, tree))):
        base = without_changes_to(store, passed, base, sorted(taken_whole))
    work = OwnWork(base, tree, replace(position, passed_move=log[-1].id, head=head, reviewed=reviewed))
    return _with_work_left_behind(history, work, recent, current=[log[-1].new, *merging])


def _with_work_left_behind(history: History, work: OwnWork, moves: list[Move], current: list[str]) -> OwnWork:
    """Add what the session committed before it switched to another branch."""
    store = history.store
    switches = [move for move in moves if move.message.startswith("checkout:")]
    left = {commit for move in switches for commit in history.nearest_own(move.old)}
    if not left:
        return work
    base, tree, reviewed, left_out = work.base, work.tree, list(work.position.reviewed), []
    on_branches = store.line("rev-list", "--branches", "--remotes", "--not", *current, "--").split()
    for commit in store.line("merge-base", "--independent", *sorted(left)).split():
        if not any(revisions.contains(store, tip, commit) for tip in current):
            base = history.take_out(commit, base)  # it may have come back as a squashed pull request
        if commit in on_branches:
            tree, conflicts = merge(store, history.without_own_work(commit), tree, store.tree_of(commit))
            reason = f"its version in commit {commit[:12]} conflicts with this checkout"
            left_out += [Skipped(storable(path), reason) for path in conflicts]
            if not conflicts:
                reviewed.append(commit)
    return OwnWork(base, tree, replace(work.position, reviewed=reviewed), tuple(left_out))


def _last_id(moves: list[Move]) -> str | None:
    if not moves:
        return None
    return moves[-1].id


def _after(log: list[Move], move_id: str | None, started: int) -> list[Move]:
    """Return the moves after one of them or, if git has expired that one, those since the session's start."""
    ids = [move.id for move in log]
    if move_id in ids:
        return log[ids.index(move_id) + 1 :]
    return [move for move in log if move_id is None or move.time >= started]


def _unfinished(store: Store) -> tuple[list[str], list[str]]:
    """Return the commits that an unfinished command is merging, and those that it is picking."""

    def named_in(name: str | None) -> list[str]:
        git_dir = store.project.git_dir
        if not (git_dir and name and (git_dir / name).is_file()):
            return []
        return (git_dir / name).read_text().split()

    if merging := named_in("MERGE_HEAD"):
        return merging, []
    return [], named_in(_PICKED_COMMIT.get(revisions.operation_in_progress(store) or ""))


def _nearest(store: Store, tree: str, base: str, *, others: list[str], except_for: set[str]) -> str:
    """Return `base` with each file taken from whichever of it and the `others` is nearest to `tree`.

    Git does not log whether a reset touched the files. None of these trees holds unreviewed work, so any is safe.
    """
    for other in others:
        distances = _changed_lines(store, other, tree)
        lines = _changed_lines(store, base, tree)
        if nearer := [path for path in lines.keys() - except_for if distances.get(path, 0) < lines[path]]:
            base = without_changes_to(store, other, base, nearer)
    return base


def _changed_lines(store: Store, base: str, tree: str) -> dict[str, int]:
    """Return a size above zero for the change to each file that differs between two trees."""
    sizes = {}
    for row in split_paths(store.git("diff-tree", "-r", "-z", "--numstat", "--no-renames", base, tree)):
        *counts, path = row.split("\t", 2)
        sizes[path] = 1 + sum(int(lines) for lines in counts if lines.isdigit())
    return sizes

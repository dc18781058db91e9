"""What the guard remembers of each session, and the snapshots that it compares."""

import shutil
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from copair.base import records
from copair.base.homes import private_folder
from copair.base.project import Project
from copair.git import checkouts, nested, revisions, snapshot
from copair.git.change import changed_files
from copair.git.store import Store
from copair.hosts.guard import fingerprints, own_work
from copair.hosts.guard.own_work import Position
from copair.workflows.review.findings import Finding

# Stands for every session that began before the guard was turned on.
EARLIER_SESSIONS = ""


class GuardedSession(Struct, frozen=True):
    passed: str
    """The tree at the session's start, or at its last pass."""
    seen: str | None = None
    """The last tree that is not to be reviewed again."""
    timeouts: int = 0
    """How many reviews in a row took too long."""
    blocks: int = 0
    """How many stops in a row were blocked."""
    plan_seen: str | None = None
    """The digest of the last plan that is not to be reviewed again."""
    plan_blocks: int = 0
    last_notice: str = field(default="", name="last")
    position: Position | None = None
    left_out: dict[str, str] = {}
    """The fingerprint of each path that `passed` left out."""
    seen_left_out: dict[str, str] = {}
    """The same for `seen`."""
    open_findings: list[Finding] = []
    """The findings since the last pass whose scripts the next review runs again."""
    format: int = 1


def begin(project: Project, session_id: str) -> None:
    """Measure a session's changes from the files as they are now."""
    store, files = store_of(project), take_snapshot(project)
    left_out = fingerprints.of_left_out(store, files)
    save(project, session_id, GuardedSession(files.tree, position=own_work.position_now(store), left_out=left_out))


def load(project: Project, session_id: str) -> GuardedSession | None:
    return records.read_optional(_file(project, session_id), GuardedSession)


def load_or_default(project: Project, session_id: str) -> GuardedSession:
    """Return a session. One whose start was missed is measured from when the guard was turned on, else from HEAD.

    One that has moved into this worktree is measured from the commit that was here at its start.
    """
    session = _load_or_earlier(project, session_id)
    if session:
        return session
    store = store_of(project)
    position = own_work.position_now(store)
    elsewhere = _load_or_earlier(replace(project, root=project.main_root), session_id)
    if elsewhere and elsewhere.position:
        position = own_work.position_at(store, elsewhere.position.started)
    return GuardedSession(passed=store.tree_of(position.head), position=position)


def _load_or_earlier(project: Project, session_id: str) -> GuardedSession | None:
    return load(project, session_id) or load(project, EARLIER_SESSIONS)


def save(project: Project, session_id: str, session: GuardedSession) -> None:
    private_folder(folder(project))
    records.write(_file(project, session_id), session)


def forget_all(project: Project) -> None:
    shutil.rmtree(folder(project), ignore_errors=True)


def latest_notice(project: Project) -> str | None:
    """Return what the guard last told the user, in any session."""
    files = sorted(folder(project).glob("[!.]*.json"), key=lambda file: file.stat().st_mtime, reverse=True)
    for file in files:
        notice = records.read(file, GuardedSession).last_notice
        if notice:
            return notice
    return None


def store_of(project: Project) -> Store:
    return Store.create(project, folder(project) / "git")


def take_snapshot(project: Project) -> snapshot.Snapshot:
    store = store_of(project)
    files = snapshot.of_files(store)
    # A checkout or a pull leaves submodules at their old commits, and their files are no work of the session's.
    submodules = [skipped.file for skipped in files.left_out if skipped.reason == "submodule"]
    unedited = [path for path in submodules if not checkouts.status_of(store, path).uncommitted]
    files = nested.with_working_files(store, files, is_wanted=lambda path: path not in unedited)
    keep_objects(store, files.tree)
    return files


def keep_objects(store: Store, tree: str) -> None:
    """Copy what `tree` adds to HEAD into `store`, so that it outlasts a `git gc` and any store it borrows from."""
    changed_files(store, revisions.head(store) or store.empty_tree, tree)


def folder(project: Project) -> Path:
    return project.state / "guard"


def _file(project: Project, session_id: str) -> Path:
    return folder(project) / f"{records.digest([project.first_root, session_id])[:24]}.json"

"""Whether the guard is on, and what it remembers of each session."""

import shutil
from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import SHARED_FOLDER, Project, private_folder, shared_folder
from copair.git import revisions, snapshot
from copair.git.change import changed_files
from copair.git.store import Store

# What a session that began before the guard was on is measured from.
EARLIER_SESSIONS = ""


class Switch(Struct, frozen=True):
    plans: bool
    format: int = 1


class Watch(Struct, frozen=True):
    passed: str
    """The tree at the session's start, or at its last pass."""
    seen: str | None = None
    """The last tree that is not to be reviewed again."""
    timeouts: int = 0
    blocks: int = 0
    plan_seen: str | None = None
    plan_blocks: int = 0
    last: str = ""
    format: int = 1


def current(project: Project) -> Switch | None:
    return next(filter(None, (records.read_optional(file, Switch) for file in _switch_files(project))), None)


def turn_on(project: Project, plans: bool) -> None:
    if not project.git_dir:
        raise Refused(f"{project.root} is not in a git repository, so what a session changes could not be told.")
    if not current(project):
        turn_off(project)  # what was watched before the switch was last removed is stale
        remember(project, EARLIER_SESSIONS, Watch(take_snapshot(project).tree))
    shared_folder(project.main_root)
    for file in _switch_files(project):
        file.parent.mkdir(exist_ok=True)
        records.write(file, Switch(plans))


def turn_off(project: Project) -> None:
    for file in _switch_files(project):
        file.unlink(missing_ok=True)
    shutil.rmtree(_folder(project), ignore_errors=True)


def store_of(project: Project) -> Store:
    return Store.create(project, _folder(project) / "git")


def take_snapshot(project: Project) -> snapshot.Snapshot:
    store = store_of(project)
    taken = snapshot.of_files(store)
    changed_files(store, revisions.head(store) or store.empty_tree, taken.tree)  # so that it outlasts a `git gc`
    return taken


def recall(project: Project, session: str) -> Watch | None:
    return records.read_optional(_file(project, session), Watch)


def remember(project: Project, session: str, watch: Watch) -> None:
    private_folder(_folder(project))
    records.write(_file(project, session), watch)


def latest_outcome(project: Project) -> str:
    files = sorted(_folder(project).glob("[!.]*.json"), key=lambda file: file.stat().st_mtime, reverse=True)
    return next((last for file in files if (last := records.read(file, Watch).last)), "")


def _switch_files(project: Project) -> list[Path]:
    """Where an idle hook can look cheaply. The copy in git's folder outlasts `git clean`."""
    copies = [project.common_dir / "copair/guard.json"] if project.common_dir else []
    return [project.main_root / SHARED_FOLDER / "guard.json", *copies]


def _folder(project: Project) -> Path:
    return project.state / "guard"


def _file(project: Project, session: str) -> Path:
    return _folder(project) / f"{records.digest([project.root, session])[:24]}.json"

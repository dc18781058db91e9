"""A job's own copy of the project. It is no worktree of git's, since that would write to the user's repository."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from copair.config.model import Checks
from copair.git.store import Store, join_paths, split_paths
from copair.git.update import update_files
from copair.jobs.job import Job
from copair.process.command import run
from copair.project import Project, git_environment, private_folder
from copair.secrets import is_secret_file
from copair.workspace import unlisted
from copair.workspace.checks import CheckResult, run_checks
from copair.workspace.desk import Desk


def worktree_store(job: Job, project: Project) -> Store:
    """It reads the worktree with the user's repository and an index of its own, never with the .git inside it."""
    elsewhere = msgspec.structs.replace(project, root=job.folder.worktrees / project.root.name)
    return Store(elsewhere, job.folder.store, own_index=job.folder.store / "worktree-index", agent_wrote_here=True)


def create(store: Store, tree: str) -> None:
    """Lay `tree` out without its secret files, which later snapshots take to be unchanged."""
    shutil.rmtree(store.root, ignore_errors=True)
    private_folder(store.root)
    restore_index(store, tree)
    paths = split_paths(store.git("ls-files", "-z"))
    store.git("checkout-index", "-u", "-z", "--stdin", stdin=join_paths(p for p in paths if not is_secret_file(p)))
    _give_history(store.root)


def reset(desk: Desk, tree: str) -> None:
    if (current := desk.snapshot().tree) != tree:
        update_files(desk.store, current, tree)
        restore_index(desk.store, tree)


def moment(desk: Desk, step: str) -> int:
    """When this step was first reached, by the clock of the file system."""
    return desk.job.step(step, int, lambda record: record.stat().st_ctime_ns)


@contextmanager
def writing(desk: Desk, step: str, base: str) -> Iterator[list[str]]:
    """Around a writer's turns. What it wrote that no snapshot would hold is then moved out, and the list names that.

    So the tree that is checked is all there is.
    """
    began = moment(desk, f"{step}/began")
    moved: list[str] = []
    with desk.writing(base):
        yield moved
    moved += desk.job.step(
        f"{step}/set-aside", list[str], lambda _: unlisted.set_aside(desk, began, desk.job.folder.set_aside)
    )


def check_tree(desk: Desk, checks: Checks, step: str, tree: str, then_back_to: str | None = None) -> list[CheckResult]:
    """Run the checks on exactly `tree`, and undo whatever they change in it."""
    if not checks.commands:
        return []

    def run_all(_: Path) -> list[CheckResult]:
        reset(desk, tree)
        began = moment(desk, f"{step}/began")
        results = run_checks(desk, checks, step, tree)
        if checks.carry:  # a test may have copied a carried value to where the writer could read it
            unlisted.set_aside(desk, began, None)
        reset(desk, then_back_to or tree)
        return results

    return desk.job.step(step, list[CheckResult], run_all, [checks.commands, tree])


def restore_index(store: Store, tree: str) -> None:
    assert store.own_index
    store.own_index.with_name(store.own_index.name + ".lock").unlink(missing_ok=True)  # left by a killed run
    store.git("read-tree", tree)
    secret = [path for path in split_paths(store.git("ls-files", "-z")) if is_secret_file(path)]
    store.git("update-index", "--skip-worktree", "-z", "--stdin", stdin=join_paths(secret))


def _give_history(folder: Path) -> None:
    """One commit, so that `git diff` works for the writer and for the project's tools, and shows no secret."""
    environment = git_environment() | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=copair", "-c", "user.email=copair@example.invalid", "-c", "gc.auto=0"]
    for arguments in (
        ["init", "--quiet", "--template=", "--initial-branch=copair"],
        ["-c", "core.looseCompression=1", "add", "--all", "--force"],
        ["commit", "--quiet", "--allow-empty", "--message=The project before this job"],
    ):
        run([*git, *arguments], cwd=folder, env=environment)

"""A job's patch outlasts the history and the folders that it came from."""

import shutil

from copair.base import records
from copair.base.project import find_project
from copair.git.change import patch
from copair.git.store import Store
from copair.jobs.folder import WorkSoFar
from tests.workspace.helpers import cancel, put


def patch_of(writer, checkout):
    folder = writer.job.folder
    work = records.read(folder.work_file, WorkSoFar)
    return patch(Store(find_project(checkout), folder.store), work.base, work.tree).decode()


def rewrite_history(repository):
    repository.commit({"app.py": "amended\n", "docs/guide.md": "Amended.\n"}, "--amend")
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("gc", "-q", "--prune=now")


def test_the_patch_outlasts_an_amend_and_the_workspace(repository):
    writer = repository.start_job()
    put(writer.workspace.root, {"app.py": "GOOD\n"})
    writer.snapshot()
    rewrite_history(repository)
    shutil.rmtree(writer.workspace.root)
    cancel(writer)
    assert "-x = 1\n+GOOD" in patch_of(writer, repository.root)


def test_an_edit_at_the_gate_is_in_the_patch_after_an_amend_and_a_cancel(repository):
    writer = repository.start_job()
    rewrite_history(repository)
    put(writer.workspace.root, {"docs/new.md": "MINE\n"})
    cancel(writer)
    assert "+MINE" in patch_of(writer, repository.root)


def test_an_edit_at_the_gate_is_in_the_patch_after_the_users_worktree_is_removed(repository):
    main, side = repository.root, repository.root.with_name("side")
    repository.git("worktree", "add", "-qb", "side", side)
    repository.root = side
    writer = repository.start_job()
    repository.git("worktree", "remove", side, cwd=main)
    put(writer.workspace.root, {"app.py": "MINE\n"})
    cancel(writer)
    assert "+MINE" in patch_of(writer, main)

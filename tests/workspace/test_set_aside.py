"""What the user leaves in a workspace is kept and named before the workspace goes back to the pool."""

import shutil

import pytest

from copair.git import snapshot
from copair.workspace import set_aside
from copair.workspace.cancelled import names_set_aside
from tests.workspace.helpers import cancel, put


@pytest.fixture
def writer(repository):
    writer = repository.start_job()
    yield writer
    writer.workspaces.__exit__()


def test_every_kind_of_file_that_no_snapshot_holds_is_kept_on_cancel(writer, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_UNTRACKED_BYTES", 100)
    files = {
        ".env": "A=1\n",
        "build/notes.txt": "mine\n",
        "huge.csv": "1,2\n" * 100,
        "node_modules/dep/index.js": "patched\n",
        "run.log": "mine\n",
        "web/lib/helper.js": "mine\n",
    }
    put(writer.workspace.root, {**files, "__pycache__/app.pyc": "cache"})
    cancel(writer)
    folder = writer.job.folder
    assert {name: (folder.set_aside / name).read_text() for name in files} == files
    assert names_set_aside(folder) == [".env", "build/", "huge.csv", "node_modules/", "run.log", "web/lib/"]


def test_a_copy_keeps_its_mode_and_a_link_stays_one(writer):
    root, kept = writer.workspace.root, writer.job.folder.set_aside
    put(root, {"lib/private": "mine\n"})
    (root / "lib/private").chmod(0o600)
    (root / "lib/link").symlink_to("private")
    cancel(writer)
    assert (kept / "lib/private").stat().st_mode & 0o777 == 0o600
    assert (kept / "lib/link").is_symlink()


def test_commits_in_the_workspace_and_in_a_new_repository_are_kept(repository, writer):
    root, kept = writer.workspace.root, writer.job.folder.set_aside
    repository.git("switch", "-qc", "idea", cwd=root)
    repository.git("commit", "-qm", "An idea", "--allow-empty", cwd=root)
    put(root, {"tool/main.c": "int x;\n"})
    for command in ("init -q", "add .", "commit -qm Nested"):
        repository.git(*command.split(), cwd=root / "tool")
    cancel(writer)
    assert names_set_aside(writer.job.folder) == [".git", "tool/"]
    repository.git("fetch", kept / ".git", "idea")
    assert repository.git("log", "-1", "--format=%s", "FETCH_HEAD") == "An idea"
    assert repository.git("show", "HEAD:main.c", cwd=kept / "tool") == "int x;"


def test_an_untouched_workspace_leaves_nothing(writer):
    cancel(writer)
    assert not writer.job.folder.set_aside.exists()


def test_the_writers_build_output_is_dropped_and_the_users_outlasts_later_turns(writer):
    put(writer.workspace.root, {"writer.log": "output\n"})
    assert writer.set_aside_leftovers("turn-1", after_turn=True) == []
    put(writer.workspace.root, {"user.log": "mine\n"})
    assert writer.set_aside_leftovers("gate") == ["user.log"]
    assert writer.set_aside_leftovers("turn-2", after_turn=True) == ["user.log"]


def test_an_install_at_the_gate_is_not_kept(writer, monkeypatch):
    monkeypatch.setattr(set_aside, "MAX_EDITS_BY_HAND", 1)
    put(writer.workspace.root, {"node_modules/a/index.js": "", "node_modules/b/index.js": ""})
    assert writer.set_aside_leftovers("gate") == []


def test_an_edit_made_while_the_approval_was_applied_is_kept(writer):
    approved = writer.snapshot()
    put(writer.workspace.root, {"app.py": "late\n"})
    assert writer.set_aside_leftovers("end", applied=approved) == ["app.py"]
    assert (writer.job.folder.set_aside / "app.py").read_text() == "late\n"


def test_an_edit_made_while_the_job_ran_is_kept_when_an_earlier_round_is_put_back(writer):
    earlier = writer.snapshot()
    put(writer.workspace.root, {"app.py": "mine\n"})
    writer.reset(earlier)
    assert writer.unlisted([]) == ["app.py"]
    assert (writer.job.folder.set_aside / "app.py").read_text() == "mine\n"


def test_a_later_copy_neither_replaces_an_earlier_one_nor_goes_through_its_link(writer, tmp_path):
    root, kept = writer.workspace.root, writer.job.folder.set_aside
    put(root, {"lib/notes": "first\n"})
    (root / "lib/data").symlink_to(tmp_path)
    writer.set_aside_leftovers("gate-1")
    (root / "lib/data").unlink()
    put(root, {"lib/notes": "the second\n", "lib/data/file": "mine\n"})
    writer.set_aside_leftovers("gate-2")
    assert {path.read_text() for path in kept.glob("lib/notes*")} == {"first\n", "the second\n"}
    assert not (tmp_path / "file").exists()


def test_without_a_repository_every_edit_is_kept(repository, writer):
    put(writer.workspace.root, {"app.py": "mine\n"})
    shutil.rmtree(repository.root)
    cancel(writer)
    assert (writer.job.folder.set_aside / "app.py").read_text() == "mine\n"

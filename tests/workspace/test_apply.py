"""What keeps an approved change out of the checkout, tested in process on a real repository."""

import subprocess
from types import SimpleNamespace

import pytest

from copair.base import records
from copair.base.project import find_project
from copair.git import snapshot
from copair.git.store import Store
from copair.jobs.folder import JobFolder, Limits, Record
from copair.jobs.job import Job
from copair.workspace import apply
from copair.workspace.apply import Candidate, apply_change, checkout_state
from copair.workspace.checks import CheckResult
from tests.platforms import not_as_root

pytestmark = pytest.mark.slow


class Approval:
    """A checkout, and a candidate that adds new.txt to it."""

    def __init__(self, folder):
        self.root = folder / "checkout"
        self.root.mkdir()
        self.git("init", "-q", "-b", "main")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")
        project = find_project(self.root)
        job_folder = JobFolder.create(project)
        record = Record(job_folder.id, "ask", "", root=str(self.root), created=0, limits=Limits())
        records.write(job_folder.record_file, record)
        store = Store.create(project, job_folder.store)
        self.start = checkout_state(store)
        self.new_file = self.root / "new.txt"
        self.new_file.write_text("new\n")
        self.tree = snapshot.of_files(store).tree
        self.new_file.unlink()
        self.workspaces = SimpleNamespace(job=Job(job_folder, project), store=store, project=project)

    def git(self, *args):
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *args], cwd=self.root, check=True)

    def apply(self, checks=()):
        return apply_change(self.workspaces, "apply", self.start, Candidate(self.tree, list(checks)))


@pytest.fixture
def approval(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "COPAIR_STATE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    return Approval(tmp_path)


def test_a_change_is_applied_to_an_untouched_checkout(approval):
    assert approval.apply().succeeded
    assert approval.new_file.read_text() == "new\n"


def test_nothing_is_applied_on_another_branch(approval):
    approval.git("switch", "-qc", "other")
    assert not approval.apply().succeeded
    assert not approval.new_file.exists()


def test_a_change_is_applied_on_its_branch_under_a_new_name(approval):
    approval.git("branch", "-m", "trunk")
    assert approval.apply().succeeded


def test_nothing_is_applied_while_git_holds_its_index_lock(approval):
    (approval.root / ".git/index.lock").touch()
    assert not approval.apply().succeeded
    assert not approval.new_file.exists()


@pytest.mark.parametrize("was_approved_as_failing", [False, True])
def test_a_check_that_fails_on_the_merge_blocks_unless_it_was_approved_so(
    approval, monkeypatch, was_approved_as_failing
):
    failing = CheckResult("make test", passed=False, exit_code=1, seconds=0, output="", log=approval.root / "log")
    monkeypatch.setattr(apply, "check_tree", lambda *_, **__: [failing])
    (approval.root / "mine.txt").write_text("mine\n")
    result = approval.apply(checks=[failing] if was_approved_as_failing else [])
    assert result.succeeded == was_approved_as_failing
    assert approval.new_file.exists() == was_approved_as_failing


def test_nothing_is_applied_if_the_checkout_changes_while_the_merge_is_checked(approval, monkeypatch):
    def edit_meanwhile(*_, **__):
        (approval.root / "mine.txt").write_text("unchecked\n")
        return []

    monkeypatch.setattr(apply, "check_tree", edit_meanwhile)
    (approval.root / "mine.txt").write_text("mine\n")
    assert not approval.apply().succeeded
    assert not approval.new_file.exists()


@not_as_root
def test_a_read_only_folder_is_named_before_anything_is_applied(approval):
    approval.root.chmod(0o555)
    result = approval.apply()
    approval.root.chmod(0o755)
    assert "./, where you have no permission to write" in result.problem
    assert not approval.new_file.exists()

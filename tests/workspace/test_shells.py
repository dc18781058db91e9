"""What the policy of each kind of sandboxed shell lets a command reach."""

import subprocess
from contextlib import ExitStack

import pytest

from copair.base.project import find_project
from copair.config.model import ExtraPermissions
from copair.sandbox.policy import access_to
from copair.workspace import pruning, shells
from copair.workspace.workspace import WorkspaceContext


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A checkout, which lies in the folder `shared` beside a public file and a secret one."""
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "COPAIR_STATE_DIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    subprocess.run(["git", "init", "-q", tmp_path / "shared/checkout"], check=True)
    (tmp_path / "frozen").mkdir()
    for name in ("notes.md", ".env", "checkout/app.py"):
        (tmp_path / "shared" / name).write_text("x\n")
    project = find_project(tmp_path / "shared/checkout")
    project.cache.mkdir(parents=True, exist_ok=True)
    return project


def shell_in_checkout(project, tmp_path, resources):
    context = WorkspaceContext(
        project=project,
        store_folder=tmp_path / "store",
        head=(None, None),
        permissions=ExtraPermissions(add_dirs=[str(tmp_path / "shared")]),
        max_bytes=0,
        job_id="job",
    )
    return shells.in_checkout(
        context,
        sandboxed=True,
        secrets=[],
        on_tick=lambda: None,
        dependencies=[],
        read_only=[],
        hidden=[],
        resources=resources,
    )


@pytest.mark.parametrize(
    ("path", "access"),
    [
        ("frozen", "read"),
        ("shared/notes.md", "read"),
        ("shared/.env", "none"),
        ("shared/checkout/app.py", "none"),
        ("HOME", "none"),
    ],
)
def test_a_reader_sees_an_added_folder_but_no_secret_or_checkout_in_it(project, tmp_path, path, access):
    permissions = ExtraPermissions(add_dirs=[str(tmp_path / "shared")])
    with ExitStack() as resources:
        shell = shells.for_reader(
            project, tmp_path / "frozen", dependencies=[], permissions=permissions, resources=resources
        )
        assert access_to(tmp_path / path, shell.policy.rules()) == access


@pytest.mark.parametrize(
    ("path", "access"),
    [
        ("shared/checkout/app.py", "write"),
        ("shared/checkout/.git/config", "read"),
        ("shared/notes.md", "read"),
        ("shared/.env", "none"),
        ("HOME", "none"),
    ],
)
def test_a_writer_in_the_checkout_can_write_only_there(project, tmp_path, path, access):
    with ExitStack() as resources:
        shell = shell_in_checkout(project, tmp_path, resources)
        assert access_to(tmp_path / path, shell.policy.rules()) == access


def test_the_scratch_folder_of_a_killed_writer_is_pruned(project, tmp_path):
    never_closed = ExitStack()
    shell = shell_in_checkout(project, tmp_path, never_closed)
    pruning.remove_idle(project)
    assert shell.policy.temporary.exists()
    for lock in shell.locks:  # as the death of its worker would
        lock.close()
    pruning.remove_idle(project)
    assert not shell.policy.temporary.exists()

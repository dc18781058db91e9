"""Folders that are read-only or unreadable, wherever they lie, and those that are another user's."""

import os
from pathlib import Path

import pytest

from copair.base import folders
from copair.base.project import find_project
from copair.git import snapshot
from copair.testing import Call, Say, Shell
from copair.workspace import pruning
from copair.workspace.toolchains.model import ProjectFolder
from copair.workspace.toolchains.table import TOOLCHAINS
from tests.night import add_tasks, night, run_work, states
from tests.pair import GUARDED, approve, build, pair, work, write
from tests.platforms import not_as_root
from tests.workspace.helpers import cancel, put
from tests.world import AFTER, finding, review

pytestmark = not_as_root

MODES = {"closed": 0o000, "listable": 0o444, "enterable": 0o111, "readonly": 0o555}
UNREADABLE = ["closed", "listable", "enterable"]
HOME_FOLDERS = [".cargo", ".rustup", "go", ".m2", ".gradle", ".cache/uv", ".cache/pypoetry", ".cache/go-build"]
HOME_FOLDERS += [".config/uv", ".config/git", ".local/lib", ".local/share", ".npm", ".docker"]


def lock(parent, prefix=""):
    """Make a folder of each mode, with a file and another folder in it."""
    for name, mode in MODES.items():
        put(parent / f"{prefix}{name}", {"a.txt": "a\n", "deep/b.txt": "b\n"})
        (parent / f"{prefix}{name}").chmod(mode)


def locking(*parents):
    """Return a shell command that does as `lock` does in each folder."""
    commands = []
    for parent in parents:
        for name, mode in MODES.items():
            commands.append(f"mkdir -p {parent}/{name}/deep; echo a > {parent}/{name}/a.txt")
            commands.append(f"chmod {mode:o} {parent}/{name}")
    return "; ".join(commands)


LITTER = locking("junk", '"$HOME"', '"$TMPDIR"')


@pytest.fixture
def locked(world):
    """A checkout with ignored and untracked folders of each mode, in a home whose caches are another user's."""
    world.write(".gitignore", "ignored-*\njunk/\n.venv/\nnode_modules/\nbuild/\n")
    for name in ("pyproject.toml", "poetry.lock", "go.mod", "build.gradle", "tests/test_app.py"):
        world.write(name, "")
    world.git("add", "--all", "--", ".", ":!app.py")
    world.git("commit", "-qm", "Add manifests")
    lock(world.repo, "ignored-")
    lock(world.repo)
    for name in (".venv", "node_modules", "build", *(f"~/{name}" for name in HOME_FOLDERS)):
        world.write(f"{name}/file", "").parent.chmod(0)
    world.env["PATH"] += f":{world.home}/.cargo/bin"
    yield world
    folders.unlock(world.root)


@pytest.fixture
def repository(repository):
    yield repository
    folders.unlock(repository.root.parent)


def test_a_review_names_what_it_could_not_read_and_still_proves_a_finding(locked):
    script = f"{LITTER}; python3 -c 'from app import average; average([])'"
    locked.script(Shell(locking('"$HOME"', '"$TMPDIR"')), review(finding(repro=script)))
    run = locked.review("--by", "codex")
    skipped = {one["file"].partition("/")[0] for one in run.result["coverage"]["skipped"]}
    assert skipped == set(UNREADABLE)
    assert run.result["findings"][0]["proof"]["outcome"] == "regression"
    assert locked.jobs("prune", "--all").json == {"pruned": [run.job]}
    assert not [path for path in locked.pool.glob("*/*") if path.is_dir()]


def test_a_cache_folder_that_cannot_be_made_stops_nothing(world):
    world.path("~/.cache").mkdir(mode=0o555)
    world.script(Shell("cat app.py"), Call("Read", {"file_path": "app.py"}), Say("Done."))
    world.ask("Why?", "--agent", "claude", "--no-run")
    by_command, by_tool = world.requests[-1].tool_results
    assert "total = sum(values)" in by_command
    assert "total = sum(values)" in by_tool


def test_the_guard_names_a_new_unreadable_folder_and_doctor_runs_the_checks(locked):
    assert locked.copair("guard", "on").code == 0
    assert locked.hook("SessionStart", source="startup") == {}
    locked.write("app.py", GUARDED)
    locked.write("pgdata/base", "").parent.chmod(0)
    assert "pgdata" in locked.hook()["systemMessage"]
    doctor = locked.copair("doctor", "--checks", "--check", LITTER)
    assert doctor.code == 0, doctor.out + doctor.err


def test_a_build_lands_what_its_writer_left_in_locked_folders(locked):
    locked.script(pair([work(f"{write({'app.py': GUARDED})}; {LITTER}; {locking('new')}; chmod 555 .")]))
    run = build(locked, "--scope", "new/", "--check", f"test ! -e junk && {LITTER}; {locking('made')}; chmod 0 tests .")
    assert run.result["outcome"] == "converged"
    assert run.result["unlisted"] == ["junk/"]
    assert "cannot be read: .venv, build, closed" in " ".join(run.result["notices"])
    assert approve(locked, run.job, "--no-commit").code == 0
    assert sorted(os.listdir(locked.path("new"))) == sorted(MODES)  # noqa: PTH208
    assert locked.jobs("prune", "--all").json == {"pruned": [run.job]}


def test_a_run_is_built_and_committed_among_locked_folders(locked):
    locked.git("checkout", "app.py")
    add_tasks(locked, "a")
    locked.script(night())
    run = run_work(locked, "--check", LITTER)
    assert states(run) == {"A": "integrated"}
    assert approve(locked, run.job).code == 0
    assert locked.git("log", "-1", "--format=%s") == "Task a"


def test_a_writer_in_the_checkout_neither_opens_a_closed_folder_nor_locks_a_protected_name_in(locked):
    locked.write("keys/.env", "TOKEN=CANARY-1234567\n").parent.chmod(0)
    protected_names = "mkdir -p .claude/hooks; touch .mcp.json .claude/hooks/x; chmod 555 .claude/hooks .claude ."
    locked.script(Shell(f"chmod 700 keys; cat keys/.env; echo >> app.py; {protected_names}"), Say("Done."))
    run = locked.ask("Do it.", "--write", "--agent", "codex")
    assert run.result["changed"] == ["app.py"]
    assert locked.path("app.py").read_text() == f"{AFTER}\n"
    assert "CANARY" not in locked.sent
    assert not locked.path(".mcp.json").exists()
    assert not locked.path(".claude").exists()


@pytest.mark.parametrize("name", UNREADABLE)
def test_tracked_files_that_cannot_be_read_are_named_and_not_taken_for_deleted(repository, name):
    tree = repository.git("rev-parse", "HEAD^{tree}")
    (repository.root / "docs").chmod(MODES[name])
    found = snapshot.of_files(repository.store())
    assert found.tree == tree
    assert {(one.file.partition("/")[0], one.by_rule) for one in found.left_out} == {("docs", False)}


def test_cancelling_keeps_what_a_writer_left_in_locked_folders(repository):
    writer = repository.start_job()
    lock(writer.workspace.root / "lib")
    cancel(writer)
    kept = writer.job.folder.set_aside / "lib"
    assert {path.parent.name for path in kept.glob("*/a.txt")} == set(MODES)


@pytest.mark.parametrize("toolchain", [name for name, row in TOOLCHAINS.items() if row.test_command])
def test_detection_gives_the_same_command_beside_locked_folders(repository, toolchain):
    texts = {"package.json": '{"scripts": {"test": "t"}}', "Makefile": "test:", "CMakeLists.txt": "enable_testing()"}
    folder = ProjectFolder({*texts, "tests", "pytest.ini"}, lambda name: texts.get(name, ""), repository.root)
    before = TOOLCHAINS[toolchain].test_command(folder)
    lock(repository.root)
    for name in (".venv", "tests"):
        (repository.root / name).mkdir(mode=0)
    assert TOOLCHAINS[toolchain].test_command(folder) == before


@pytest.fixture
def leave_pgdata(monkeypatch):
    """A function that makes a folder like a container's: it is closed, and its mode cannot be changed."""
    real_chmod = os.chmod

    def chmod(path, mode, **options):
        if Path(path).name == "pgdata":
            raise PermissionError(path)
        real_chmod(path, mode, **options)

    def leave(parent):
        put(parent / "pgdata", {"base": "x"})
        real_chmod(parent / "pgdata", 0)
        monkeypatch.setattr(os, "chmod", chmod)

    yield leave
    monkeypatch.setattr(os, "chmod", real_chmod)


def test_another_users_folder_is_gone_from_the_next_workspace_and_named_for_deletion(repository, leave_pgdata):
    writer = repository.start_job()
    tree, workspaces = writer.snapshot(), writer.workspaces
    with workspaces.clean(tree, lambda: None) as workspace:
        leave_pgdata(workspace.root)
    with workspaces.clean(tree, lambda: None) as workspace:
        assert {path.name for path in workspace.root.iterdir()} == {".git", ".gitignore", "app.py", "docs"}
    assert "sudo rm -r" in workspaces.state.notices[0]

    leave_pgdata(writer.workspace.root)
    assert writer.snapshot() == tree
    assert "pgdata is no part of the change" in workspaces.state.notices[1]
    cancel(writer)
    remains = pruning.remove_idle(find_project(repository.root))
    assert [path.name for folder in remains for path in folder.glob("files*/*/*")] == ["pgdata", "pgdata"]
    assert pruning.remove_idle(find_project(repository.root)) == remains

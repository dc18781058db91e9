"""Makes a commit through the user's own hooks, but beside their repository, so that a refused one leaves no trace."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from copair.process.command import run
from copair.project import APPROVED_VARIABLE, Project, git_environment
from copair.workspace.checks import run_command
from copair.workspace.desk import Desk
from copair.workspace.repository import user_git

# What belongs to the user's repository alone. Without its remotes, no hook can push.
_NOT_COPIED = (
    "core.worktree",
    "core.bare",
    "core.repositoryformatversion",
    "core.sparse",
    "core.fsmonitor",
    "core.splitindex",
)
_SECTIONS_NOT_COPIED = ("extensions.", "include", "remote.", "branch.", "index.")


class Made(Struct, frozen=True):
    commit: str | None = None
    problem: str | None = None


def make_commit(
    desk: Desk, record: Path, parent: str | None, branch: str | None, tree: str, message: str, seconds: float
) -> Made:
    """The worktree must hold `tree`. The commit's objects end up in the job's store."""
    git_dir = record / "repository"
    environment = git_environment() | {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(desk.folder)}
    _imitate_repository(desk, git_dir, parent, branch, environment)
    (record / "message").write_text(message, encoding="utf-8")
    variables = [f"{name}={environment[name]}" for name in ("GIT_DIR", "GIT_WORK_TREE")]
    variables.append(f"{APPROVED_VARIABLE}={desk.job.id}")
    command = shlex.join(
        ["env", *variables, "git", "commit", "--quiet", "--cleanup=whitespace", f"--file={record / 'message'}"]
    )
    with _borrowing_dependencies(desk):
        result = run_command(desk, command, record, seconds, sandboxed=False)
    if not result.passed:
        return Made(problem=f"git, or one of your hooks, refused the commit:\n{result.output}\n")
    commit, committed_tree = run(["git", "rev-parse", "HEAD", "HEAD^{tree}"], env=environment).decode().split()
    if committed_tree != tree or desk.snapshot().tree != tree:
        return Made(problem="One of your git hooks rewrote files, and that version was never reviewed.")
    content = run(["git", "cat-file", "commit", commit], env=environment)
    return Made(desk.store.line("hash-object", "-t", "commit", "-w", "--stdin", stdin=content))


@contextmanager
def _borrowing_dependencies(desk: Desk) -> Iterator[None]:
    """A hook runs tools from node_modules or .venv, which a worktree without a setup command lacks."""
    root = desk.project.root
    folders = [path.parent if (path.parent / "pyvenv.cfg").exists() else path for path in map(Path, desk.dependencies)]
    links = {desk.folder / folder.relative_to(root): folder for folder in folders if folder.is_relative_to(root)}
    made = [
        link
        for link, folder in links.items()
        if link.parent.is_dir() and (not link.exists() or link.resolve() == folder)
    ]
    try:
        for link in made:
            link.unlink(missing_ok=True)  # from a run that was killed
            link.symlink_to(links[link])
            desk.store.also_ignored.add(str(link.relative_to(desk.folder)))
        yield
    finally:
        for link in made:
            link.unlink(missing_ok=True)


def _imitate_repository(
    desk: Desk, git_dir: Path, parent: str | None, branch: str | None, environment: dict[str, str]
) -> None:
    project, store = desk.project, desk.store
    assert project.common_dir and store.own_index
    shutil.rmtree(git_dir, ignore_errors=True)
    object_format = store.line("rev-parse", "--show-object-format")
    run(["git", "init", "--quiet", "--template=", f"--object-format={object_format}"], env=environment)
    (git_dir / "objects/info/alternates").write_bytes(bytes(store.folder / "objects") + b"\n")
    shutil.copy2(store.own_index, git_dir / "index")
    for name in ("shallow", "info/exclude", "info/attributes"):
        if (project.common_dir / name).exists():
            (git_dir / name).parent.mkdir(exist_ok=True)
            shutil.copy(project.common_dir / name, git_dir / name)
    with (git_dir / "config").open("a", encoding="utf-8", errors="surrogateescape") as config:
        config.writelines(_config_line(key, value) for key, value in _settings(project))
    if branch:  # a hook may forbid commits to certain branches
        run(["git", "symbolic-ref", "HEAD", f"refs/heads/{branch}"], env=environment)
    if parent:
        run(
            ["git", "update-ref", *([] if branch else ["--no-deref"]), "HEAD", parent], cwd=desk.folder, env=environment
        )


def _settings(project: Project) -> list[tuple[str, str]]:
    """As they resolve in the user's repository, where an includeIf may choose who they are."""
    entries = [
        entry.partition("\n") for entry in os.fsdecode(user_git(project, "config", "--list", "-z")).split("\0")[:-1]
    ]
    kept = [
        (key, value if has_value else "true")
        for key, has_value, value in entries
        if not key.startswith((*_NOT_COPIED, *_SECTIONS_NOT_COPIED))
    ]
    hooks = os.fsdecode(user_git(project, "rev-parse", "--path-format=absolute", "--git-path", "hooks")).rstrip("\n")
    return [*kept, ("core.hooksPath", hooks), ("gc.auto", "0"), ("maintenance.auto", "false")]


def _config_line(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    quoted_value, quoted_subsection = (json.dumps(text, ensure_ascii=False) for text in (value, subsection))
    return f"[{section}{' ' + quoted_subsection if subsection else ''}]\n{name} = {quoted_value}\n"

"""The user's command that installs a worktree's dependencies. It has the network and no sandbox."""

import posixpath
from fnmatch import fnmatch
from pathlib import Path

from copair.config.model import Checks
from copair.errors import Failure
from copair.git.change import changed_files
from copair.git.store import Store
from copair.text import one_line, storable
from copair.workspace import unlisted, worktree
from copair.workspace.checks import run_command
from copair.workspace.desk import Desk

SETUP_FOR_LOCK_FILE = {
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
    "Pipfile.lock": "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "Cargo.lock": "cargo fetch --locked",
    "go.sum": "go mod download",
    "Gemfile.lock": "bundle install",
    "composer.lock": "composer install",
}
MANIFESTS = (
    *SETUP_FOR_LOCK_FILE,
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "package.json", "Cargo.toml"),
    *("go.mod", "Gemfile", "composer.json", "pom.xml", "build.gradle*", "*.csproj", "mix.exs", "Package.swift"),
)


def suggestion(store: Store, tree: str) -> list[str]:
    """A notice for a project that has a lock file and no setup command."""
    names = store.line("ls-tree", "--name-only", tree).splitlines()
    lock_file = next((name for name in SETUP_FOR_LOCK_FILE if name in names), None)
    if not lock_file:
        return []
    command = SETUP_FOR_LOCK_FILE[lock_file]
    return [f'The worktree has no dependencies installed. Going by {lock_file}, try --setup "{command}".']


def changed_manifests(paths: list[str]) -> list[str]:
    return [path for path in paths if any(fnmatch(posixpath.basename(path), name) for name in MANIFESTS)]


def prepare_worktree(desk: Desk, checks: Checks, tree: str) -> None:
    desk.job.once("worktree", lambda: worktree.create(desk.store, tree))
    if checks.setup:
        run_setup(desk, checks, "setup", tree)


def run_setup(desk: Desk, checks: Checks, step: str, tree: str) -> None:
    """Afterwards the worktree holds `tree` again. What the command added stays, and is no part of any snapshot."""

    def run(record: Path) -> list[str]:
        desk.job.report(step, f"running {one_line(checks.setup)}", milestone=True)
        result = run_command(desk, checks.setup, record, checks.timeout_seconds, sandboxed=False)
        if not result.passed:
            advice = f"All of it is in {result.log}. `copair jobs resume {desk.job.id}` tries again."
            raise Failure("command", f"The setup command `{result.command}` failed:\n{result.output}\n{advice}")
        entries = changed_files(desk.store, tree, desk.snapshot().tree, renames=False)
        added = [storable(entry.path) for entry in entries if not entry.old]
        desk.store.also_ignored.update(added)
        worktree.restore_index(desk.store, tree)
        worktree.reset(desk, tree)
        unlisted.keep_originals(desk)
        return added

    desk.store.also_ignored.update(desk.job.step(step, list[str], run, [checks.setup, tree]))

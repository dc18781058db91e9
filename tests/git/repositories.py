"""Real repositories for tests that run in this process, with a home and an environment of their own."""

import os
import subprocess

from copair.base.project import repository_at
from copair.git.store import Store


def isolate(monkeypatch, folder):
    """Give this process a new home below `folder`, and no variable of git's or copair's."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "COPAIR_")):
            monkeypatch.delenv(name)
    write(folder, {"home/.gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n"})
    monkeypatch.setenv("HOME", str(folder / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main", "--template=")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")
    return git(folder, "rev-parse", "HEAD^{tree}")


def job_store(folder, job="1", also_borrows=None):
    project = repository_at(folder)
    return Store.create(project, project.state / "jobs" / job / "git", also_borrows)

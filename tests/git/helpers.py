"""Real repositories for tests that run copair's code in process."""

import os
import subprocess

from copair.base.project import repository_at
from copair.config.model import ExtraPermissions
from copair.git.store import Store
from copair.workflows.review.change import scope
from copair.workflows.review.change.scope import Selection
from copair.workflows.review.prepare import Options, prepare

_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[core]
editor = true
[maintenance]
auto = false
"""


class Repository:
    """A folder `project` in a scratch home, which is also the current folder."""

    def __init__(self, home, monkeypatch):
        self.home = home.resolve()
        self.root = self.home / "project"
        self.root.mkdir()
        (self.home / ".gitconfig").write_text(_CONFIG)
        for name in list(os.environ):
            if name.startswith(("GIT_", "XDG_", "COPAIR_", "VIRTUAL_ENV")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.chdir(self.root)
        self.sh("git init -q")

    def sh(self, script):
        done = subprocess.run(["sh", "-ec", script], cwd=self.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        for name, content in files.items():
            self.write(name, content)
        self.sh("git add -A; git commit -qm Start")

    @property
    def project(self):
        return repository_at(self.root)

    def store(self):
        return Store.create(self.project, self.home / "store")

    def review(self, *paths, **selection):
        """Return the request that `copair review` would prepare."""
        store = self.store()
        return request_for(store, scope.resolve(store, Selection(paths=paths, **selection)))


def request_for(store, change):
    return prepare(store, change, Options(), lambda _: ExtraPermissions())


def code_of(request):
    return "\n".join(assignment.code for assignment in request.assignments)


def reasons(request):
    return {skipped.file: skipped.reason for skipped in request.coverage.skipped}

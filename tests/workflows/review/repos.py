"""Real repositories, and the review of their changes as far as it goes without a model."""

import os
import subprocess
import tempfile
from pathlib import Path

import msgspec

from copair.base.project import repository_at
from copair.config.model import ExtraPermissions
from copair.git.frozen import frozen_checkout
from copair.git.store import Store
from copair.workflows.review.change.scope import Selection, resolve
from copair.workflows.review.evidence import verify
from copair.workflows.review.findings import Claim
from copair.workflows.review.prepare import Options, prepare
from tests.world import finding

SETTINGS = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always", "init.defaultBranch=main"]


class Repo:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, files):
        root.mkdir(parents=True)
        repo = cls(root)
        repo.git("init", "-q")
        repo.commit(files)
        return repo

    def git(self, *args):
        options = [word for setting in SETTINGS for word in ("-c", setting)]
        env = {name: os.environ[name] for name in ("PATH", "HOME")}
        done = subprocess.run(["git", *options, *args], cwd=self.root, env=env, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")

    def add_submodule(self, path, files):
        origin = Repo.create(Path(tempfile.mkdtemp(dir=Path.home())) / "origin", files)
        self.git("submodule", "add", "-q", str(origin.root), path)
        self.commit()
        return Repo(self.root / path)

    def prepared(self, options=None, **selection):
        store = Store.create(repository_at(self.root), Path(tempfile.mkdtemp(dir=Path.home())))
        scope = resolve(store, Selection(**selection))
        return Prepared(store, prepare(store, scope, options or Options(), lambda _: ExtraPermissions()))


class Prepared:
    def __init__(self, store, request):
        self.store, self.request = store, request
        self.sent = "\n".join(assignment.prompt for assignment in request.assignments)
        self.reviewed = request.coverage.reviewed
        self.skipped = {skipped.file: skipped.reason for skipped in request.coverage.skipped}
        self.unread = [skipped.file for skipped in request.coverage.unread]
        self.notices = "\n".join(request.notices)

    def finding(self, file, quote, side="new"):
        claim = msgspec.convert(finding(file=file, quote=quote, side=side), Claim)
        return verify(self.store, self.request.evidence, [claim], "codex", self.store.root)[0]

    def folder(self):
        """Return the content of each file that the reviewer can open."""
        evidence = self.request.evidence
        with frozen_checkout(self.store, evidence.as_shown("new"), evidence.withheld) as root:
            return {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}

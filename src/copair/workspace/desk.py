"""A folder that a writer works in: the user's checkout, or a worktree of the job's own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from copair import records
from copair.agents.commands import placeholders
from copair.agents.turn import Fence
from copair.config.model import Widening
from copair.git import snapshot
from copair.git.snapshot import Snapshot
from copair.git.store import Store
from copair.jobs.job import Job, Stop
from copair.project import Project, is_confined
from copair.workspace.hidden import hidden_paths


@dataclass(frozen=True)
class Desk:
    job: Job
    project: Project
    """The user's, also where the desk is a worktree."""
    store: Store
    dependencies: list[str]
    widening: Widening
    commands: list[str]
    locks: list[IO[bytes]]
    """Held until whatever runs here is gone."""

    @property
    def folder(self) -> Path:
        return self.store.root

    def fence(self) -> Fence:
        """As of now, since secret files come and go."""
        self.require()
        hidden = hidden_paths(self.project, self.folder, self.dependencies, self.widening.add_dirs)
        return Fence(
            "write", self.folder, self.dependencies, self.widening, hidden, [] if is_confined() else self.commands
        )

    def require(self) -> None:
        if not self.folder.is_dir():
            raise Stop("storage", f"The folder that the job works in, {self.folder}, was deleted.")

    def snapshot(self) -> Snapshot:
        self.require()
        self._remove_placeholders()
        return snapshot.of_files(self.store)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Around anything that runs in a sandbox here. If the worker is killed, the next snapshot tidies up."""
        self._remove_placeholders()
        records.write(self._absent_file, [name for name in placeholders() if not os.path.lexists(self.folder / name)])
        try:
            yield
        finally:
            self._remove_placeholders()

    @property
    def _absent_file(self) -> Path:
        return self.job.folder.path / "absent-before-sandbox.json"

    def _remove_placeholders(self) -> None:
        for name in records.read_optional(self._absent_file, list[str]) or []:
            path = self.folder / name
            if path.is_symlink():
                continue
            if path.is_file() and path.stat().st_size == 0:
                path.unlink()
            elif path.is_dir() and all(inner.is_dir() for inner in path.rglob("*")):
                shutil.rmtree(path)
        self._absent_file.unlink(missing_ok=True)


def checkout_store(job: Job, project: Project) -> Store:
    return Store(project, job.folder.store, agent_wrote_here=True)


def lock_checkout(job: Job, project: Project) -> BinaryIO:
    """One writer at a time."""
    name = records.digest(project.root)[:16]
    return job.lock(project.state / "locks" / f"checkout-{name}", "another writer to leave this checkout")

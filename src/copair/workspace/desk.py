"""A folder that a writer works in: the user's checkout, or a worktree of the job's own."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO

from msgspec import Struct

from copair import records
from copair.agents.commands import placeholders
from copair.agents.turn import Fence
from copair.config.model import AgentName, Widening
from copair.errors import Failure
from copair.git import snapshot
from copair.git.snapshot import Snapshot
from copair.git.store import Store
from copair.jobs.folder import Work
from copair.jobs.job import Job, Stop
from copair.project import Project, is_confined
from copair.text import storable
from copair.workspace import carried
from copair.workspace.hidden import guarded_paths, hidden_paths


class _Untidy(Struct):
    not_placeholders: list[str]
    carried: list[str]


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

    def fence(self, sandbox: AgentName, shown: Sequence[str] = ()) -> Fence:
        """As of now, since secret files come and go."""
        self.require()
        hidden = hidden_paths(self.project, self.folder, self.dependencies, self.widening.add_dirs, sandbox)
        hidden = [path for path in hidden if path not in {str(self.folder / name) for name in shown}]
        return Fence(
            "write",
            self.folder,
            self.dependencies,
            self.widening,
            hidden,
            [] if is_confined() else self.commands,
            guarded_paths(self.project, self.folder),
        )

    def require(self) -> None:
        if not self.folder.is_dir():
            raise Stop("storage", f"The folder that the job works in, {self.folder}, was deleted.")

    def snapshot(self) -> Snapshot:
        self.require()
        self._tidy()
        return snapshot.of_files(self.store)

    @contextmanager
    def in_use(self, shown: Sequence[str] = ()) -> Iterator[None]:
        """Around anything that runs here, with `shown` copied in from the checkout.

        What is to be tidied is written down first, so that the next run does it if this one is killed.
        """
        self._tidy()
        records.write(self._untidy_file, _Untidy(self._possible_placeholders(), list(shown)))
        try:
            carried.copy(self.project.root, self.folder, shown)
            yield
        finally:
            self._tidy()

    @contextmanager
    def writing(self, base: str) -> Iterator[None]:
        """Around a writer's turns. If they fail or are cancelled, the work so far can still be had as a diff."""
        try:
            with self.in_use():
                yield
        except Failure:
            with suppress(Failure, OSError):
                records.write(self.job.folder.work_file, Work(base, self.snapshot().tree))
            raise

    @property
    def _untidy_file(self) -> Path:
        return self.job.folder.path / "untidy.json"

    def _tidy(self) -> None:
        if not (untidy := records.read_optional(self._untidy_file, _Untidy)):
            return
        carried.remove(self.folder, untidy.carried)
        for name in set(self._possible_placeholders()) - set(untidy.not_placeholders):
            if _is_hollow(path := self.folder / name):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self._untidy_file.unlink()

    def _possible_placeholders(self) -> list[str]:
        found = [path for pattern in placeholders() for path in self.folder.glob(pattern)]
        return [storable(str(path.relative_to(self.folder))) for path in found]


def _is_hollow(path: Path) -> bool:
    if path.is_symlink():
        return False
    return all(map(_is_hollow, path.iterdir())) if path.is_dir() else path.is_file() and path.stat().st_size == 0


def checkout_store(job: Job, project: Project) -> Store:
    return Store(project, job.folder.store, agent_wrote_here=True)


def lock_checkout(job: Job, project: Project) -> BinaryIO:
    """One writer at a time."""
    name = records.digest(project.root)[:16]
    return job.lock(project.state / "locks" / f"checkout-{name}", "another writer to leave this checkout")

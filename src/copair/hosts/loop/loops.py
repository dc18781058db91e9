"""Stores who owns each law and how far its loop has come.

The records are in `.copair/loops/`, which a sandboxed host can write. Whoever can write to git's folder keeps a copy
there, out of reach of `git clean`.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct

from copair.base import records
from copair.base.errors import Failure, NewerFormat, Refused
from copair.base.homes import require_writable
from copair.base.process.locks import wait_for_lock
from copair.base.project import SHARED_FOLDER, Project, shared_folder
from copair.hosts.loop import git_clean
from copair.hosts.loop import law as laws
from copair.hosts.loop.law import Law

FORMAT = 1
DEFAULT_CAP = 50
DEFAULT_PROMISE = "DONE"
MAX_PROMISE_BYTES = 500
LoopState = Literal["running", "idle", "finished", "capped", "stalled", "stopped"]


class HostProcess(Struct, frozen=True):
    pid: int
    started: float
    namespace: str


class LoopRecord(Struct, frozen=True):
    name: str
    law: Path
    session: str
    started: float
    state: LoopState = "running"
    detail: str = ""
    iteration: int = 0
    # What the command line overrides of the law.
    max_iterations: int | None = None
    promise: str | None = None
    areas: list[str] | None = None
    law_areas: list[str] = []
    """As last read, for while the law cannot be."""
    stopped_by_a_fault: bool = False
    waiting_for: list[str] = []
    not_awaited: list[str] = []
    had_board: bool = False
    fingerprint: str = ""
    unchanged_rounds: int = 0
    rounds_without_a_tool: int = 0
    transcript: str | None = None
    transcript_read: int = 0
    hook_fired: float | None = None
    host: HostProcess | None = None
    format: int = FORMAT

    @property
    def is_live(self) -> bool:
        """Whether the loop has not ended. A paused loop is live, since a pause is only a file beside the law."""
        return self.state in ("running", "idle")

    @property
    def last_known_areas(self) -> list[str]:
        return self.law_areas if self.areas is None else self.areas

    @property
    def can_resume(self) -> bool:
        return self.stopped_by_a_fault or self.state not in ("finished", "stopped")


class LoopOptions(Struct, frozen=True):
    cap: int
    promise: str
    areas: list[str]


def settings_of(loop: LoopRecord, law: Law) -> LoopOptions:
    """Combine the command line's overrides, the law and the defaults, in that order."""
    cap = next(cap for cap in (loop.max_iterations, law.max_iterations, DEFAULT_CAP) if cap is not None)
    promise = loop.promise or law.promise or DEFAULT_PROMISE
    if len(promise.encode()) > MAX_PROMISE_BYTES:
        raise Refused(f"The promise of the loop {loop.name} is over {MAX_PROMISE_BYTES} bytes, which is the limit.")
    return LoopOptions(cap, promise, law.areas if loop.areas is None else loop.areas)


def folder_of(project: Project) -> Path:
    return project.main_root / SHARED_FOLDER / "loops"


def lock(project: Project) -> BinaryIO:
    """Take the lock that is needed to read a record and then change it."""
    require_writable(folder_of(project))
    git_clean.protect(project)
    (shared_folder(project.main_root) / "loops").mkdir(exist_ok=True)
    return wait_for_lock(folder_of(project) / "lock", lambda: None)


def all_loops(project: Project) -> list[LoopRecord]:
    return list(_by_file_name(project).values())


def damage_notices(project: Project) -> list[str]:
    return [_damage_notice(path) for path in (*_damaged(project), *folder_of(project).glob("*.damaged"))]


def repair(project: Project) -> list[str]:
    """Make the records and their copies agree, and report each damaged one once. The caller holds the lock."""
    for name, loop in _by_file_name(project).items():
        if any(_read(folder / name) != loop for folder in _record_folders(project)):
            _write(project, name, loop)
    return [_damage_notice(path.replace(path.with_suffix(".damaged"))) for path in _damaged(project)]


def owned_by(project: Project, sessions: Iterable[str]) -> LoopRecord | None:
    return next(
        (loop for session in sessions for loop in all_loops(project) if loop.session == session and loop.is_live), None
    )


def save(project: Project, loop: LoopRecord) -> None:
    names = {known.law: name for name, known in _by_file_name(project).items()}  # a move does not change them
    _write(project, names.get(loop.law, f"{laws.name_of(loop.law)}-{records.digest(loop.law)[:8]}.json"), loop)
    git_clean.protect(project)  # a pause may have been lifted


def areas_for(project: Project, sessions: list[str]) -> list[str]:
    """Return the areas to which a loop limits these sessions. A law can also name its session itself."""
    if loop := owned_by(project, sessions):
        with suppress(Refused):
            return settings_of(loop, laws.read(loop.law)).areas
        return loop.last_known_areas
    for path in (path for root in (project.root, project.main_root) for path in laws.law_files(root)):
        with suppress(Refused):
            if (areas := laws.areas_if_bound(path, sessions)) is not None:
                return areas
    return []


def law_for(project: Project, sessions: list[str]) -> str:
    """Return the text of these sessions' law, for a writer that they delegate to."""
    loop = owned_by(project, sessions)
    if not loop:
        return ""
    git_clean.protect(project)
    return laws.read(loop.law).text


def _record_folders(project: Project) -> list[Path]:
    """Return the folder of the records, followed by the folder of their copies if there is one."""
    folders = [folder_of(project)]
    if project.common_dir:
        folders.append(project.common_dir / "copair/loops")
    return folders


def _files(project: Project) -> list[Path]:
    return [path for folder in _record_folders(project) for path in folder.glob("[!.]*.json") if path.is_file()]


def _by_file_name(project: Project) -> dict[str, LoopRecord]:
    found: dict[str, LoopRecord] = {}
    for path in _files(project):
        if path.name not in found and (loop := _read(path)):
            found[path.name] = loop
    return dict(sorted(found.items()))


def _read(path: Path) -> LoopRecord | None:
    """Return None for a record that is missing or damaged."""
    try:
        return records.read(path, LoopRecord) if path.is_file() else None
    except NewerFormat:
        raise
    except (Failure, OSError, ValueError, TypeError):
        return None


def _write(project: Project, name: str, loop: LoopRecord) -> None:
    folder, *copies = _record_folders(project)
    records.write(folder / name, loop)
    (folder / name).with_suffix(".damaged").unlink(missing_ok=True)
    for copy in copies:
        with suppress(OSError):  # inside a sandbox; the hook catches up
            copy.mkdir(parents=True, exist_ok=True)
            records.write(copy / name, loop)


def _damaged(project: Project) -> list[Path]:
    intact = _by_file_name(project)
    return [path for path in _files(project) if path.name not in intact]


def _damage_notice(path: Path) -> str:
    return f"A loop has ended because its record {path} is damaged. `copair loop start` starts it again."

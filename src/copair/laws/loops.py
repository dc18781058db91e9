"""Who owns each law and how far its loop has come. This is in `.copair/loops/`, which a sandboxed host can write."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct

from copair import records
from copair.errors import Failure, Refused
from copair.laws import law as laws
from copair.laws.law import Law
from copair.process.locks import wait_for_lock
from copair.project import SHARED_FOLDER, Project, shared_folder

FORMAT = 1
DEFAULT_CAP = 50
DEFAULT_PROMISE = "DONE"
LAW_INTRODUCTION = "The session that hands you this works under this law. Keep to what it says of the work itself:"
State = Literal["running", "idle", "finished", "capped", "stalled", "stopped"]


class HostProcess(Struct, frozen=True):
    pid: int
    started: float
    namespace: str


class Loop(Struct, frozen=True):
    name: str
    law: Path
    session: str
    started: float
    state: State = "running"
    detail: str = ""
    iteration: int = 0
    # What the command line overrides of the law.
    max_iterations: int | None = None
    promise: str | None = None
    areas: list[str] | None = None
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
        """Paused ones too, since a pause is a file beside the law."""
        return self.state in ("running", "idle")


class Terms(Struct, frozen=True):
    cap: int
    promise: str
    areas: list[str]


def terms(loop: Loop, law: Law) -> Terms:
    cap = next(cap for cap in (loop.max_iterations, law.max_iterations, DEFAULT_CAP) if cap is not None)
    return Terms(cap, loop.promise or law.promise or DEFAULT_PROMISE, law.areas if loop.areas is None else loop.areas)


def folder_of(project: Project) -> Path:
    return project.main_root / SHARED_FOLDER / "loops"


def lock(project: Project) -> BinaryIO:
    """Held by whoever reads a record in order to change it."""
    (shared_folder(project.main_root) / "loops").mkdir(exist_ok=True)
    return wait_for_lock(folder_of(project) / "lock", lambda: None)


def all_loops(project: Project) -> list[Loop]:
    found = [records.read(path, Loop) for path in sorted(folder_of(project).glob("[!.]*.json"))]
    if newer := next((loop for loop in found if loop.format > FORMAT), None):
        raise Failure("storage", f"The loop {newer.name} was started by a newer copair. Upgrade to use it.")
    return found


def owned_by(project: Project, sessions: Iterable[str]) -> Loop | None:
    return next(
        (loop for session in sessions for loop in all_loops(project) if loop.session == session and loop.is_live), None
    )


def save(project: Project, loop: Loop) -> None:
    records.write(folder_of(project) / f"{loop.name}-{records.digest(loop.law)[:8]}.json", loop)


def areas_for(project: Project, sessions: list[str]) -> list[str]:
    """The areas to which a loop confines these sessions. A law can also name its session itself."""
    if loop := owned_by(project, sessions):
        return loop.areas if loop.areas is not None else laws.read(loop.law).areas
    for path in (path for root in {project.root, project.main_root} for path in laws.law_files(root)):
        with suppress(Refused):
            if (law := laws.read(path)).session in sessions:
                return law.areas
    return []


def law_for(project: Project, sessions: list[str]) -> str:
    """For a writer that these sessions delegate to."""
    return laws.read(loop.law).text if (loop := owned_by(project, sessions)) else ""

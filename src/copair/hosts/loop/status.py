"""Works out a loop's current status.

A file may pause it, it may wait for background work, or its session may be gone.
"""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from copair.agents import transcripts
from copair.base.errors import Refused
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.base.text import decode, one_line
from copair.hosts.loop import background, host_process, loops
from copair.hosts.loop import law as laws
from copair.hosts.loop.loops import LoopRecord

QUIET_SECONDS_BEFORE_IDLE = 1800
PAUSE_BYTES_SHOWN = 2000


class LoopStatus(Struct, frozen=True):
    name: str
    state: str
    session: str
    iteration: int
    max_iterations: int | None
    areas: list[str]
    law: Path
    paused_by: str | None
    hook_fired: float | None
    detail: str


def status_of(project: Project, loop: LoopRecord) -> LoopStatus:
    state: str = loop.state
    detail = loop.detail
    paused_by = None
    cap = loop.max_iterations
    areas = loop.last_known_areas
    with suppress(Refused):
        settings = loops.settings_of(loop, laws.read(loop.law))
        cap, areas = settings.cap, settings.areas
    if loop.is_live and (file := laws.active_pause_file(loop.law, project.main_root)):
        state = "paused"
        paused_by = _note_in(file) or f"Paused by the file {file}."
    elif loop.state == "running" and _is_waiting(loop):
        state = "waiting"
        detail = background.describe_wait(loop.waiting_for)
    elif loop.state == "running" and _has_been_quiet(loop):
        state = "idle"
        detail = "Its session has been quiet for a while. Send it any message to resume."
    if loop.is_live and host_process.is_gone(loop.host):
        if state in ("running", "waiting"):
            state = "orphaned"
        detail += f" Its session is gone: reopen it, or take over with `copair loop start {loop.name}` in another."
    if loop.is_live and not loop.hook_fired:
        detail += " If the session has stopped by now, run `copair doctor`: Codex skips a hook until it is trusted."
    return LoopStatus(
        name=loop.name,
        state=state,
        session=loop.session,
        iteration=loop.iteration,
        max_iterations=cap,
        areas=areas,
        law=loop.law,
        paused_by=paused_by,
        hook_fired=loop.hook_fired,
        detail=detail.strip(),
    )


def _note_in(pause_file: Path) -> str:
    if not pause_file.is_file() or is_secret_file(str(pause_file.resolve())):
        return ""
    with pause_file.open("rb") as file:
        return one_line(decode(file.read(PAUSE_BYTES_SHOWN)))


def _is_waiting(loop: LoopRecord) -> bool:
    return bool(loop.waiting_for) and not transcripts.used_a_tool(loop.transcript, loop.transcript_read)[0]


def _has_been_quiet(loop: LoopRecord) -> bool:
    if loop.transcript:
        with suppress(OSError):
            return time.time() - Path(loop.transcript).stat().st_mtime > QUIET_SECONDS_BEFORE_IDLE
    return False

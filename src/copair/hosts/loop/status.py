"""Works out a loop's current status.

A file may pause it, it may wait for background work, or its session may be gone.
"""

import time
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from copair.agents import transcripts
from copair.agents.hook_events import HookEvent
from copair.base.errors import Refused
from copair.base.process.platform import pid_namespace
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.base.text import decode, listed, one_line
from copair.config.model import AGENTS
from copair.hosts.loop import law as laws
from copair.hosts.loop import loops
from copair.hosts.loop.loops import HostProcess, LoopRecord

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
        detail = describe_wait(loop.waiting_for)
    elif loop.state == "running" and _has_been_quiet(loop):
        state = "idle"
        detail = "Its session has been quiet for a while. Send it any message to resume."
    if loop.is_live and _is_gone(loop.host):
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


def host_process() -> HostProcess | None:
    """Return the nearest ancestor process that is Claude Code or Codex."""
    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            if process.name() in AGENTS or any(word.rpartition("/")[2] in AGENTS for word in process.cmdline()[:1]):
                return HostProcess(process.pid, process.create_time(), pid_namespace())
    return None


def _is_gone(host: HostProcess | None) -> bool:
    """Return whether the host has exited. This is False when it cannot be known, as inside a sandbox."""
    if host is None or host.namespace != pid_namespace():
        return False
    try:
        process = psutil.Process(host.pid)
        return abs(process.create_time() - host.started) > 2 or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def background_tasks(loop: LoopRecord, event: HookEvent) -> list[str]:
    """List the host's running background tasks, except those that the user chose not to wait for."""
    running = [task for task in event.background_tasks or [] if task.get("status", "running") in ("running", "pending")]
    names = [
        one_line(str(task.get("command") or task.get("description") or task.get("id") or "a task"), 60)
        for task in running
    ]
    return [name for name in names if name not in loop.not_awaited]


def describe_wait(names: list[str]) -> str:
    return (
        f"It continues when this background work finishes: {listed(names, 3)}. "
        "If that is a server or never ends, run `copair loop resume` and send the session any message."
    )


def background_reminder(names: list[str]) -> str:
    """Remind the session of its background tasks, so that it can avoid an endless wait."""
    if not names:
        return ""
    return (
        f"Still running in the background: {listed(names, 3)}. After a round that changes nothing, the loop waits for "
        "that to end. So stop a server or a watcher of yours once you no longer need it."
    )

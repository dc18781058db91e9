"""How a loop stands, which is more than its record says: a file may pause it, and its session may be gone."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from copair.agents import transcripts
from copair.errors import Refused
from copair.laws import law as laws
from copair.laws import loops
from copair.laws.loops import Loop
from copair.loop import owner, waiting
from copair.project import Project
from copair.secrets import is_secret_file
from copair.text import decode, one_line

QUIET_SECONDS_BEFORE_IDLE = 1800
PAUSE_BYTES_SHOWN = 2000


class Status(Struct, frozen=True):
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


def status(project: Project, loop: Loop) -> Status:
    state: str = loop.state
    detail, paused_by, cap, areas = loop.detail, None, loop.max_iterations, loop.last_known_areas
    with suppress(Refused):
        terms = loops.terms(loop, laws.read(loop.law))
        cap, areas = terms.cap, terms.areas
    if loop.is_live and (file := laws.held_by(loop.law, project.main_root)):
        state, paused_by = "paused", _note_in(file) or f"Paused by the file {file}."
    elif loop.state == "running" and _is_waiting(loop):
        state, detail = "waiting", waiting.explanation(loop.waiting_for)
    elif loop.state == "running" and _has_been_quiet(loop):
        state, detail = "idle", "Its session has been quiet for a while. Send it any message to resume."
    if loop.is_live and owner.is_gone(loop.host):
        state = "orphaned" if state in ("running", "waiting") else state
        detail += f" Its session is gone: reopen it, or take over with `copair loop start {loop.name}` in another."
    if loop.is_live and not loop.hook_fired:
        detail += " If the session has stopped by now, run `copair doctor`: Codex skips a hook until it is trusted."
    return Status(
        loop.name, state, loop.session, loop.iteration, cap, areas, loop.law, paused_by, loop.hook_fired, detail.strip()
    )


def _note_in(pause_file: Path) -> str:
    if not pause_file.is_file() or is_secret_file(str(pause_file.resolve())):
        return ""
    with pause_file.open("rb") as file:
        return one_line(decode(file.read(PAUSE_BYTES_SHOWN)))


def _is_waiting(loop: Loop) -> bool:
    return bool(loop.waiting_for) and not transcripts.used_a_tool(loop.transcript, loop.transcript_read)[0]


def _has_been_quiet(loop: Loop) -> bool:
    if loop.transcript:
        with suppress(OSError):
            return time.time() - Path(loop.transcript).stat().st_mtime > QUIET_SECONDS_BEFORE_IDLE
    return False

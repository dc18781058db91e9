"""Starting, pausing, resuming and stopping loops, and saying how they stand. None of it needs the model's help."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.board import opening
from copair.errors import Refused
from copair.laws import law as laws
from copair.laws import loops
from copair.laws.loops import Loop
from copair.loop import owner, progress
from copair.project import Project
from copair.text import decode, listed, one_line

QUIET_SECONDS_BEFORE_IDLE = 1800


class Overrides(Struct, frozen=True):
    max_iterations: int | None = None
    promise: str | None = None
    areas: list[str] | None = None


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


def start(
    project: Project, name: str | None, session: str, overrides: Overrides, clear_all: bool
) -> tuple[Loop, list[str]]:
    """The loop, and what the user should know."""
    law = laws.read(laws.find([project.root, project.main_root], name))
    with loops.lock(project):
        if (own := loops.owned_by(project, [session])) and own.law != law.path:
            raise Refused(f"This session is in the loop {own.name} already. `copair loop stop {own.name}` ends that.")
        earlier = next((loop for loop in loops.all_loops(project) if loop.law == law.path and loop.is_live), None)
        notices = _clear_pause(project, law.path, clear_all)
        notices += (
            [f"The session {earlier.session} no longer owns it."] if earlier and earlier.session != session else []
        )
        loop = Loop(laws.name_of(law.path), law.path, session, time.time(), had_board=opening.exists(project))
        loop = replace(loop, max_iterations=overrides.max_iterations, promise=overrides.promise, areas=overrides.areas)
        board = progress.board_state(project, law, loops.terms(loop, law).areas, loop.had_board)
        notices += [f"It cannot finish while its board cannot be read: {board.problem}"] if board.problem else []
        loop = replace(loop, fingerprint=progress.fingerprint(law.path.parent.parent, board))
        loops.save(project, loop)
    return loop, notices


def chosen(project: Project, name: str | None, sessions: list[str]) -> Loop:
    """With no name: the calling session's loop, else the only live one, else the only one."""
    every = [loop for loop in loops.all_loops(project) if name in (None, loop.name)]
    live = [loop for loop in every if loop.is_live]
    here = [loop for loop in every if name and loop.law.is_relative_to(project.root / ".claude")]
    found = [loop for loop in live if loop.session in sessions] or here or live or every
    if len(found) != 1:
        names = listed([loop.name for loop in found], 20)
        raise Refused(
            f"Name one of the loops: {names}."
            if found
            else f"No loop {name or ''} has been started here.".replace("  ", " ")
        )
    return found[0]


def pause(loop: Loop, who: str, reason: str | None) -> None:
    """As a file beside the law, where other tools look for it too."""
    said = f"Paused by {who} at {datetime.now():%Y-%m-%d %H:%M}{f': {reason}' if reason else '.'}\n"
    laws.pause_files(loop.law)[0].write_text(said, encoding="utf-8")


def resume(project: Project, loop: Loop, max_iterations: int | None, clear_all: bool) -> list[str]:
    if loop.state in ("finished", "stopped"):
        raise Refused(
            f"The loop {loop.name} is {loop.state}. `copair loop start {loop.name}`, in a session, begins anew."
        )
    if (own := loops.owned_by(project, [loop.session])) and own.law != loop.law:
        raise Refused(
            f"Its session is now in the loop {own.name}. `copair loop start {loop.name}` gives it to another."
        )
    loop = loop if max_iterations is None else replace(loop, max_iterations=max_iterations)
    if loop.state == "capped" and 0 < loops.terms(loop, laws.read(loop.law)).cap <= loop.iteration:
        raise Refused(f"It has had {loop.iteration} rounds. Give it more with --max-iterations N.")
    notices = _clear_pause(project, loop.law, clear_all)
    loops.save(project, replace(loop, state="running", detail="", unchanged_rounds=0, rounds_without_a_tool=0))
    return notices


def stop(project: Project, loop: Loop, who: str) -> None:
    if loop.state != "finished":
        loops.save(project, replace(loop, state="stopped", detail=f"It was stopped by {who}."))


def status(loop: Loop) -> Status:
    state: str = loop.state
    detail, paused_by, cap, areas = loop.detail, None, loop.max_iterations, loop.areas or []
    with suppress(Refused):
        terms = loops.terms(loop, laws.read(loop.law))
        cap, areas = terms.cap, terms.areas
    if loop.is_live and (file := laws.held_by(loop.law)):
        said = one_line(decode(file.read_bytes()[:2000])) if file.is_file() else ""
        state, paused_by = "paused", said or f"Paused by the file {file}."
    elif loop.state == "running" and _has_been_quiet(loop):
        state, detail = "idle", "Its session has been quiet for a while. Send it any message to resume."
    if loop.is_live and owner.is_gone(loop.host):
        state = "orphaned" if state == "running" else state
        detail += f" Its session is gone: reopen it, or take over with `copair loop start {loop.name}` in another."
    if loop.is_live and not loop.hook_fired:
        detail += " If the session has stopped by now, run `copair doctor`: Codex skips a hook until it is trusted."
    return Status(
        loop.name, state, loop.session, loop.iteration, cap, areas, loop.law, paused_by, loop.hook_fired, detail.strip()
    )


def _has_been_quiet(loop: Loop) -> bool:
    with suppress(OSError):
        return (
            bool(loop.transcript)
            and time.time() - Path(loop.transcript or "").stat().st_mtime > QUIET_SECONDS_BEFORE_IDLE
        )
    return False


def _clear_pause(project: Project, law: Path, clear_all: bool) -> list[str]:
    notices, shared = [], laws.stop_file(law)
    if shared.exists():
        others = [laws.name_of(path) for path in laws.law_files(shared.parent) if path != law]
        if others and not clear_all:
            raise Refused(f"{shared} also holds {listed(others)}. Pass --all to let every loop go on.")
        aside = shared.replace(loops.folder_of(project) / f"stop-{time.time_ns()}.txt")
        notices.append(f"{shared} was moved to {aside}.")
    for file in laws.pause_files(law):
        file.unlink(missing_ok=True)
    return notices

"""Starting, pausing, resuming and stopping loops. None of it needs the model's help."""

import shutil
import time
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.board import opening
from copair.errors import Refused
from copair.laws import law as laws
from copair.laws import loops
from copair.laws.law import Law
from copair.laws.loops import Loop
from copair.loop import progress
from copair.loop.progress import BoardState
from copair.project import Project, require_writable
from copair.text import listed


class Overrides(Struct, frozen=True):
    max_iterations: int | None = None
    promise: str | None = None
    areas: list[str] | None = None


def start(
    project: Project, name: str | None, session: str, overrides: Overrides, clear_all: bool
) -> tuple[Loop, list[str]]:
    """The loop, and what the user should know."""
    law = laws.read(laws.find([project.root, project.main_root], name))
    with loops.lock(project):
        if (own := loops.owned_by(project, [session])) and own.law != law.path:
            raise Refused(f"This session is in the loop {own.name} already. `copair loop stop {own.name}` ends that.")
        earlier = next((loop for loop in loops.all_loops(project) if loop.law == law.path), None)
        loop = Loop(laws.name_of(law.path), law.path, session, time.time(), had_board=opening.exists(project))
        loop = replace(loop, max_iterations=overrides.max_iterations, promise=overrides.promise, areas=overrides.areas)
        board = progress.board_state(project, law, loops.terms(loop, law).areas, loop.had_board)
        notices = _clear_pause(project, law.path, clear_all)
        notices += _takeover_notices(project, earlier) if earlier and earlier.session != session else []
        loop = replace(loop, law_areas=law.areas, fingerprint=progress.fingerprint(project, law, board))
        loops.save(project, loop)
    return loop, notices + _board_notices(project, law, board)


def named(project: Project, name: str | None) -> list[Loop]:
    """Worktrees can have laws of one name, so the owner's id names a loop too."""
    return [loop for loop in loops.all_loops(project) if name in (None, loop.name, loop.session)]


def chosen(project: Project, name: str | None, sessions: list[str], to_resume: bool = False) -> Loop:
    """The calling session's loop, else this worktree's, else the only one. One that has ended comes last."""
    every = named(project, name)
    live = [loop for loop in every if loop.is_live]
    fitting = [loop for loop in every if loop.can_resume] if to_resume else live
    here = [loop for loop in every if name and loop.law.parent.parent == project.root]
    own = [loop for loop in live if loop.session in sessions]
    found = own or [loop for loop in here if loop in fitting] or live or fitting or here or every
    if not found:
        raise Refused(none_started(project, name))
    if len(found) == 1:
        return found[0]
    if len({loop.name for loop in found}) == len(found):
        raise Refused(f"Name one of the loops: {listed([loop.name for loop in found], 20)}.")
    choices = [f"{loop.session} ({loop.name}, in {loop.law.parent.parent})" for loop in found]
    raise Refused(f"Run this in the loop's worktree, or name the loop by its session: {listed(choices, 20)}.")


def none_started(project: Project, name: str | None) -> str:
    written = [laws.name_of(path) for path in laws.law_files(project.root) or laws.law_files(project.main_root)]
    advice = f"The laws here are: {listed(written, 20)}." if written else "`copair loop init` writes a law."
    return f"No loop {f'{name} ' if name else ''}has been started here. {advice}"


def pause(loop: Loop, who: str, reason: str | None) -> None:
    """As a file beside the law, where other tools look for it too."""
    if not loop.is_live:
        raise Refused(f"The loop {loop.name} is {loop.state}, so there is nothing to pause.")
    said = f"Paused by {who} at {datetime.now():%Y-%m-%d %H:%M}{f': {reason}' if reason else '.'}\n"
    require_writable(loop.law.parent)
    loop.law.parent.mkdir(exist_ok=True)
    laws.pause_files(loop.law)[0].write_text(said, encoding="utf-8")


def resume(project: Project, loop: Loop, max_iterations: int | None, clear_all: bool) -> list[str]:
    if not loop.can_resume:
        raise Refused(
            f"The loop {loop.name} is {loop.state}. `copair loop start {loop.name}`, in a session, begins anew."
        )
    if (own := loops.owned_by(project, [loop.session])) and own.law != loop.law:
        raise Refused(
            f"Its session is now in the loop {own.name}. `copair loop start {loop.name}` gives it to another."
        )
    loop = loop if max_iterations is None else replace(loop, max_iterations=max_iterations)
    cap = loops.terms(loop, laws.read(loop.law)).cap
    if loop.state == "capped" and 0 < cap <= loop.iteration:
        raise Refused(f"It has had {loop.iteration} rounds. Give it more with --max-iterations N.")
    notices = _clear_pause(project, loop.law, clear_all)
    if loop.waiting_for:
        notices.append(f"It no longer waits for {listed(loop.waiting_for)}.")
    loop = replace(loop, stopped_by_a_fault=False, waiting_for=[], not_awaited=loop.not_awaited + loop.waiting_for)
    loops.save(project, replace(loop, state="running", detail="", unchanged_rounds=0, rounds_without_a_tool=0))
    return notices


def stop(project: Project, loop: Loop, who: str) -> None:
    if loop.state != "finished":
        loops.save(
            project, replace(loop, state="stopped", stopped_by_a_fault=False, detail=f"It was stopped by {who}.")
        )


def _takeover_notices(project: Project, earlier: Loop) -> list[str]:
    """Its tasks are not released, since that session may still be at work on them."""
    notices = [f"The session {earlier.session} no longer owns it."] if earlier.is_live else []
    if claimed := [task.id for task in progress.claimed_by(project, earlier.session)]:
        notices.append(
            f"The session {earlier.session} still holds {listed(claimed, 20)}, which no other is offered. "
            "Unless it is still at work, run `copair todo release ID` for each."
        )
    return notices


def _board_notices(project: Project, law: Law, board: BoardState) -> list[str]:
    notices = [f"It cannot finish while {board.problem}"] if board.problem else []
    notices += [f"Check its areas: {board.warning}"] if board.warning else []
    if (other := progress.other_board(project, law)) and opening.exists(project):
        notices.append(f"The law's board {other} decides when it is finished, but `copair todo` works on another.")
    return notices


def _clear_pause(project: Project, law: Path, clear_all: bool) -> list[str]:
    notices, stops = [], [file for file in laws.stop_files(law, project.main_root) if file.exists()]
    live = [loop.law for loop in loops.all_loops(project) if loop.is_live]
    for shared in stops:
        held = {*laws.law_files(shared.parent), *(live if shared.parent == project.main_root else ())} - {law}
        if held and not clear_all:
            others = [laws.name_of(path) if path.parent == law.parent else str(path) for path in sorted(held)]
            raise Refused(f"{shared} also holds {listed(others)}. Pass --all to let every loop go on.")
    for shared in stops:
        aside = shutil.move(shared, loops.folder_of(project) / f"stop-{time.time_ns()}.txt")
        notices.append(f"{shared} was moved to {aside}.")
    for file in laws.pause_files(law):
        file.unlink(missing_ok=True)
    return notices

"""Starts, pauses, resumes and stops loops, without the model's help."""

import shutil
import time
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.homes import require_writable
from copair.base.project import Project
from copair.base.text import listed
from copair.board import lifecycle
from copair.hosts.loop import git_clean, loops, progress
from copair.hosts.loop import law as laws
from copair.hosts.loop.law import Law
from copair.hosts.loop.loops import LoopRecord
from copair.hosts.loop.progress import BoardState


class LoopOverrides(Struct, frozen=True):
    max_iterations: int | None = None
    promise: str | None = None
    areas: list[str] | None = None


def start(
    project: Project, name: str | None, session: str, overrides: LoopOverrides, clear_all: bool
) -> tuple[LoopRecord, list[str]]:
    """Start a loop. Return its record and the notices for the user."""
    git_clean.protect(project)
    law = laws.read(laws.find([project.root, project.main_root], name))
    with loops.lock(project):
        own = loops.owned_by(project, [session])
        if own and own.law != law.path:
            raise Refused(
                f"Cannot start: this session is already in the loop {own.name}. Run `copair loop stop {own.name}`."
            )
        earlier = next((loop for loop in loops.all_loops(project) if loop.law == law.path), None)
        loop = LoopRecord(laws.name_of(law.path), law.path, session, time.time(), had_board=lifecycle.exists(project))
        loop = replace(loop, max_iterations=overrides.max_iterations, promise=overrides.promise, areas=overrides.areas)
        board = progress.board_state(project, law, loops.settings_of(loop, law).areas, loop.had_board)
        notices = _clear_pause(project, law.path, clear_all)
        if earlier and earlier.session != session:
            notices += _takeover_notices(project, earlier)
        loop = replace(loop, law_areas=law.areas, fingerprint=progress.fingerprint(project, law, board))
        loops.save(project, loop)
    return loop, notices + _board_notices(project, law, board)


def named(project: Project, name: str | None) -> list[LoopRecord]:
    """Return the loops with this name or session id. Worktrees can have laws of the same name."""
    return [loop for loop in loops.all_loops(project) if name in (None, loop.name, loop.session)]


def choose(project: Project, name: str | None, sessions: list[str], to_resume: bool = False) -> LoopRecord:
    """Choose the calling session's loop, else this worktree's, else the only one. One that has ended comes last."""
    every = named(project, name)
    live = [loop for loop in every if loop.is_live]
    fitting = [loop for loop in every if loop.can_resume] if to_resume else live
    here = [loop for loop in every if name and laws.root_of(loop.law) == project.root]
    own = [loop for loop in live if loop.session in sessions]
    found = own or [loop for loop in here if loop in fitting] or live or fitting or here or every
    if not found:
        raise Refused(no_loop_message(project, name))
    if len(found) == 1:
        return found[0]
    if len({loop.name for loop in found}) == len(found):
        raise Refused(f"There are several loops. Name one of them: {listed([loop.name for loop in found], 20)}.")
    choices = [f"{loop.session} ({loop.name}, in {laws.root_of(loop.law)})" for loop in found]
    raise Refused(f"Several loops match. Run this in the loop's worktree, or name its session: {listed(choices, 20)}.")


def no_loop_message(project: Project, name: str | None) -> str:
    written = [laws.name_of(path) for path in laws.law_files(project.root) or laws.law_files(project.main_root)]
    advice = f"The laws here are: {listed(written, 20)}." if written else "`copair loop init` writes a law."
    return f"No loop {f'{name} ' if name else ''}has been started here. {advice}"


def pause(project: Project, loop: LoopRecord, who: str, reason: str | None) -> None:
    """Pause a loop by writing a file beside its law, where other tools look for it too."""
    if not loop.is_live:
        raise Refused(f"The loop {loop.name} is {loop.state}, so there is nothing to pause.")
    ending = f": {reason}" if reason else "."
    note = f"Paused by {who} at {datetime.now():%Y-%m-%d %H:%M}{ending}\n"
    require_writable(loop.law.parent)
    loop.law.parent.mkdir(exist_ok=True)
    laws.pause_files(loop.law)[0].write_text(note, encoding="utf-8")
    git_clean.protect(project)


def resume(project: Project, loop: LoopRecord, max_iterations: int | None, clear_all: bool) -> list[str]:
    if not loop.can_resume:
        raise Refused(
            f"Cannot resume the loop {loop.name}: it is {loop.state}. Run `copair loop start {loop.name}` in a session."
        )
    own = loops.owned_by(project, [loop.session])
    if own and own.law != loop.law:
        raise Refused(
            f"Cannot resume the loop {loop.name}: its session is now in the loop {own.name}. "
            f"Run `copair loop start {loop.name}` in another session."
        )
    if max_iterations is not None:
        loop = replace(loop, max_iterations=max_iterations)
    cap = loops.settings_of(loop, laws.read(loop.law)).cap
    if loop.state == "capped" and 0 < cap <= loop.iteration:
        raise Refused(f"Cannot resume: all {loop.iteration} rounds are used. Allow more with --max-iterations N.")
    notices = _clear_pause(project, loop.law, clear_all)
    if loop.waiting_for:
        notices.append(f"It no longer waits for {listed(loop.waiting_for)}.")
    loop = replace(loop, stopped_by_a_fault=False, waiting_for=[], not_awaited=loop.not_awaited + loop.waiting_for)
    loops.save(project, replace(loop, state="running", detail="", unchanged_rounds=0, rounds_without_a_tool=0))
    return notices


def stop(project: Project, loop: LoopRecord, who: str) -> None:
    if loop.state != "finished":
        loops.save(
            project, replace(loop, state="stopped", stopped_by_a_fault=False, detail=f"It was stopped by {who}.")
        )


def _takeover_notices(project: Project, earlier: LoopRecord) -> list[str]:
    """Describe the previous owner. Its tasks are not released, since it may still be working on them."""
    notices = [f"The session {earlier.session} no longer owns it."] if earlier.is_live else []
    if claimed := [task.id for task in progress.claimed_by(project, earlier.session)]:
        notices.append(
            f"The session {earlier.session} still holds {listed(claimed, 20)}, which no other session is offered. "
            "Unless it is still working, run `copair todo release ID` for each."
        )
    return notices


def _board_notices(project: Project, law: Law, board: BoardState) -> list[str]:
    notices = []
    if board.problem:
        notices.append(f"The loop cannot finish while {board.problem}")
    if board.warning:
        notices.append(f"Check the loop's areas: {board.warning}")
    if (other := progress.other_board(project, law)) and lifecycle.exists(project):
        notices.append(
            f"The law's board {other} decides when it is finished, but `copair todo` works on another. "
            "If you have imported it, delete the law's `board:` line."
        )
    return notices


def _clear_pause(project: Project, law: Path, clear_all: bool) -> list[str]:
    notices = []
    stops = [file for file in laws.stop_files(law, project.main_root) if file.exists()]
    live = [loop.law for loop in loops.all_loops(project) if loop.is_live]
    for shared in stops:
        held = set(laws.law_files(shared.parent))
        if shared.parent == project.main_root:
            held.update(live)
        held.discard(law)
        if held and not clear_all:
            others = [laws.name_of(path) if path.parent == law.parent else str(path) for path in sorted(held)]
            raise Refused(f"Cannot unpause: {shared} also pauses {listed(others)}. Pass --all to resume every loop.")
    for shared in stops:
        aside = shutil.move(shared, loops.folder_of(project) / f"stop-{time.time_ns()}.txt")
        notices.append(f"{shared} was moved to {aside}.")
    for file in laws.pause_files(law):
        file.unlink(missing_ok=True)
    return notices

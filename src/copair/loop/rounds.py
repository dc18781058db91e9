"""What happens when a loop's owner is about to stop."""

import os
import time
from typing import NamedTuple

from msgspec.structs import replace

from copair.agents import transcripts
from copair.agents.hook_events import HookAnswer, HookEvent
from copair.config import layers
from copair.errors import Refused
from copair.laws import law as laws
from copair.laws import loops
from copair.laws.law import Law
from copair.laws.loops import Loop, State, Terms
from copair.loop import owner, progress, waiting
from copair.loop.progress import BoardState
from copair.loop.promise import gives_promise
from copair.project import Project
from copair.secrets import mask
from copair.text import count, one_line

# Both hosts cut longer output of a hook. Codex counts bytes.
MOST_LAW_BYTES = 9000
MOST_PROMPT_BYTES = 9800
OPENING_CHARACTERS = 1500
TASKS_LISTED = 15
CLAUDES_CAP_ON_ROUNDS_WITHOUT_A_TOOL = 8


class _Next(NamedTuple):
    loop: Loop
    answer: HookAnswer


def at_stop(project: Project, event: HookEvent) -> HookAnswer:
    with loops.lock(project):
        damage = loops.repair(project)
        answer = HookAnswer()
        if loop := loops.owned_by(project, [event.session_id]):
            loop, answer = _next(project, loop, event)
            loops.save(project, loop)
    return answer._replace(notice=" ".join(filter(None, (*damage, answer.notice))) or None)


def at_session_start(project: Project, event: HookEvent) -> str | None:
    """The law, if the session has just had its context compacted."""
    with loops.lock(project):
        if not (loop := loops.owned_by(project, [event.session_id])):
            return None
        loops.save(project, replace(loop, host=owner.host_process()))  # a resumed session is a new process
    if event.source != "compact" or laws.held_by(loop.law, project.main_root):
        return None
    law = laws.read(loop.law)
    return law_prompt(loop, law, "")


def law_prompt(loop: Loop, law: Law, news: str) -> str:
    terms = loops.terms(loop, law)
    cap = f" of {terms.cap}" if terms.cap else ""
    heading = [
        f"The user has this session in the loop {loop.name!r}: round {loop.iteration}{cap}.",
        f"Keep to these areas of the board: {one_line(', '.join(terms.areas), 300)}." if terms.areas else "",
        f"Only when all is truly done, end your reply with <promise>{terms.promise}</promise> alone on its last line.",
        news,
    ]
    opening = "\n".join(filter(None, heading))
    whole = mask(f"{opening}\n\nThe law:\n\n{law.text}")
    if len(law.text.encode()) <= MOST_LAW_BYTES and len(whole.encode()) <= MOST_PROMPT_BYTES:
        return whole
    order = f"The law is too long to repeat. Read all of {law.path} before you go on. It begins:"
    shortened = mask(f"{opening}\n\n{order}\n\n") + mask(law.text)[:OPENING_CHARACTERS]
    return shortened.encode()[:MOST_PROMPT_BYTES].decode(errors="ignore")


def _next(project: Project, loop: Loop, event: HookEvent) -> _Next:
    loop = replace(
        loop, hook_fired=time.time(), transcript=event.transcript_path, host=owner.host_process(), waiting_for=[]
    )
    try:
        law = laws.read(loop.law)
        return _decide(project, replace(loop, law_areas=law.areas), law, event)
    except Refused as problem:
        detail = f"{problem.message} Once that is put right, `copair loop resume` goes on."
        return _end(replace(loop, stopped_by_a_fault=True), "stopped", detail)


def _decide(project: Project, loop: Loop, law: Law, event: HookEvent) -> _Next:
    if pause := laws.held_by(law.path, project.main_root):
        return _Next(
            loop, HookAnswer(notice=f"The loop {loop.name} is paused by {pause}. `copair loop resume` lifts that.")
        )
    terms = loops.terms(loop, law)
    board = progress.board_state(project, law, terms.areas, loop.had_board)
    reply = event.last_assistant_message or transcripts.last_reply(event.transcript_path)
    promised = gives_promise(reply, terms.promise)
    if promised and not (board.unfinished or board.problem):
        return _end(loop, "finished", f"It took {count(loop.iteration, 'round')}.")
    fingerprint = progress.fingerprint(project, law, board)
    changed = fingerprint != loop.fingerprint
    loop, did_nothing = _count_tools(loop, event)
    background = waiting.awaited(loop, event)
    # If the session called no tool, what has changed is the background work's doing.
    if background and not promised and (did_nothing or not changed):
        loop = replace(loop, state="running", detail="", waiting_for=background, rounds_without_a_tool=0)
        return _Next(loop, HookAnswer(notice=f"The loop {loop.name} is waiting. {waiting.explanation(background)}"))
    # The stop that follows `loop start` ends no round of the loop's.
    unchanged = 0 if changed or not loop.iteration else loop.unchanged_rounds + 1
    loop = replace(loop, fingerprint=fingerprint, unchanged_rounds=unchanged)
    if ending := _limit_reached(project, loop, terms, event):
        return ending
    loop = replace(loop, state="running", detail="", iteration=loop.iteration + 1)
    news = "\n".join(filter(None, (_not_finished(board) if promised else "", waiting.advice(background))))
    notice = f"The loop {loop.name} cannot finish, because {board.problem}" if promised and board.problem else None
    return _Next(loop, HookAnswer(go_on=law_prompt(loop, law, news), notice=notice))


def _count_tools(loop: Loop, event: HookEvent) -> tuple[Loop, bool]:
    """Also whether the transcript shows that this round called none."""
    used, read = transcripts.used_a_tool(event.transcript_path, loop.transcript_read)
    called_none = bool(read) and not used
    in_a_row = loop.rounds_without_a_tool + 1 if called_none and event.stop_hook_active else 0
    return replace(loop, transcript_read=read, rounds_without_a_tool=in_a_row), called_none


def _limit_reached(project: Project, loop: Loop, terms: Terms, event: HookEvent) -> _Next | None:
    if terms.cap and loop.iteration >= terms.cap:
        return _end(
            loop,
            "capped",
            f"It had its {count(terms.cap, 'round')}. `copair loop resume --max-iterations N` gives it more.",
        )
    if loop.unchanged_rounds >= layers.load(project).values.loop.stall_rounds:
        unchanged = count(loop.unchanged_rounds, "round")
        return _end(
            loop,
            "stalled",
            f"Neither the files nor the board changed in {unchanged}. `copair loop resume` tries again.",
        )
    host_cap = _claudes_cap()
    if event.host == "claude" and 0 < host_cap <= loop.rounds_without_a_tool:
        return _end(
            loop,
            "idle",
            f"Claude Code stops after {host_cap} rounds without a tool call. Send it any message to resume.",
        )
    return None


def _claudes_cap() -> int:
    """A value that is no number must not end every loop."""
    try:
        return int(os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", ""))
    except ValueError:
        return CLAUDES_CAP_ON_ROUNDS_WITHOUT_A_TOOL


def _end(loop: Loop, state: State, detail: str) -> _Next:
    return _Next(
        replace(loop, state=state, detail=detail), HookAnswer(notice=f"The loop {loop.name} is {state}. {detail}")
    )


def _not_finished(board: BoardState) -> str:
    if board.problem:
        return f"Your promise does not count, because {one_line(board.problem, 400)}"
    tasks = board.unfinished
    lines = [
        one_line(f"- {task.id}{' (blocked)' if task.blocked else ''}: {task.title}", 100)
        for task in tasks[:TASKS_LISTED]
    ]
    rest = [f"- and {len(tasks) - TASKS_LISTED:,} more"] if len(tasks) > TASKS_LISTED else []
    return "\n".join(["Your promise does not count yet. These are still open on the board:", *lines, *rest])

"""Decides whether a loop continues when its session is about to stop."""

import os
import re
import time
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from copair.agents import transcripts
from copair.agents.hook_events import HookAnswer, HookEvent
from copair.base.errors import Refused
from copair.base.project import Project
from copair.base.secrets import mask
from copair.base.text import count, one_line
from copair.config import layers
from copair.hosts.loop import background, host_process, loops, progress
from copair.hosts.loop import law as laws
from copair.hosts.loop.law import Law
from copair.hosts.loop.loops import LoopOptions, LoopRecord, LoopState
from copair.hosts.loop.progress import BoardState
from copair.hosts.rules.markdown import ends_in_code

# Both hosts cut longer output of a hook. Codex counts bytes.
MAX_LAW_BYTES = 9000
MAX_PROMPT_BYTES = 9800
OPENING_CHARACTERS = 1500
TASKS_LISTED = 15
CLAUDE_STOP_HOOK_CAP = 8


class _RoundResult(NamedTuple):
    loop: LoopRecord
    answer: HookAnswer


def at_stop(project: Project, event: HookEvent) -> HookAnswer:
    with loops.lock(project):
        damage = loops.repair(project)
        answer = HookAnswer()
        if loop := loops.owned_by(project, [event.session_id]):
            loop, answer = _finish_round(project, loop, event)
            loops.save(project, loop)
    return answer._replace(notice=" ".join(filter(None, (*damage, answer.notice))) or None)


def at_session_start(project: Project, event: HookEvent) -> str | None:
    """Record the session's process, and return the law if its context was just compacted."""
    with loops.lock(project):
        if not (loop := loops.owned_by(project, [event.session_id])):
            return None
        loops.save(project, replace(loop, host=host_process.current()))  # a resumed session is a new process
    if event.source != "compact" or laws.active_pause_file(loop.law, project.main_root):
        return None
    law = laws.read(loop.law)
    return law_prompt(loop, law, "")


def law_prompt(loop: LoopRecord, law: Law, updates: str) -> str:
    settings = loops.settings_of(loop, law)
    cap = f" of {settings.cap}" if settings.cap else ""
    areas = one_line(", ".join(settings.areas), 300)
    promise = f"<promise>{settings.promise}</promise>"
    heading = [
        f"The user has this session in the loop {loop.name!r}: round {loop.iteration}{cap}.",
        f"Keep to these areas of the board: {areas}." if settings.areas else "",
        f"Only when all is truly done, end your reply with {promise} alone on its last line.",
        updates,
    ]
    opening = "\n".join(filter(None, heading))
    whole = mask(f"{opening}\n\nThe law:\n\n{law.text}")
    if len(law.text.encode()) <= MAX_LAW_BYTES and len(whole.encode()) <= MAX_PROMPT_BYTES:
        return whole
    order = f"The law is too long to repeat. Read all of {law.path} before you go on. It begins:"
    shortened = mask(f"{opening}\n\n{order}\n\n") + mask(law.text)[:OPENING_CHARACTERS]
    return shortened.encode()[:MAX_PROMPT_BYTES].decode(errors="ignore")


def _finish_round(project: Project, loop: LoopRecord, event: HookEvent) -> _RoundResult:
    loop = replace(
        loop, hook_fired=time.time(), transcript=event.transcript_path, host=host_process.current(), waiting_for=[]
    )
    try:
        law = laws.read(loop.law)
        return _decide(project, replace(loop, law_areas=law.areas), law, event)
    except Refused as problem:
        detail = f"{problem.message} After you fix that, run `copair loop resume`."
        return _end(replace(loop, stopped_by_a_fault=True), "stopped", detail)


def _decide(project: Project, loop: LoopRecord, law: Law, event: HookEvent) -> _RoundResult:
    if pause := laws.active_pause_file(law.path, project.main_root):
        return _RoundResult(
            loop, HookAnswer(notice=f"The loop {loop.name} is paused by {pause}. Run `copair loop resume` to continue.")
        )
    settings = loops.settings_of(loop, law)
    board = progress.board_state(project, law, settings.areas, loop.had_board)
    reply = event.last_assistant_message or transcripts.last_reply(event.transcript_path)
    promised = gives_promise(reply, settings.promise)
    if promised and not (board.unfinished or board.problem):
        return _end(loop, "finished", f"It took {count(loop.iteration, 'round')}.")
    fingerprint = progress.fingerprint(project, law, board)
    changed = fingerprint != loop.fingerprint
    loop, did_nothing = _count_tools(loop, event)
    tasks = background.running_tasks(loop, event)
    # If the session called no tool, what has changed is the background work's doing.
    if tasks and not promised and (did_nothing or not changed):
        loop = replace(loop, state="running", detail="", waiting_for=tasks, rounds_without_a_tool=0)
        return _RoundResult(
            loop, HookAnswer(notice=f"The loop {loop.name} is waiting. {background.describe_wait(tasks)}")
        )
    # The stop that follows `loop start` ends no round of the loop's.
    unchanged = 0 if changed or not loop.iteration else loop.unchanged_rounds + 1
    loop = replace(loop, fingerprint=fingerprint, unchanged_rounds=unchanged)
    if ending := _limit_reached(project, loop, settings, event):
        return ending
    loop = replace(loop, state="running", detail="", iteration=loop.iteration + 1)
    updates, notice = [], None
    if promised:
        updates.append(_promise_rejection(board))
        if board.problem:
            notice = f"The loop {loop.name} cannot finish, because {board.problem}"
    if tasks:
        updates.append(background.reminder(tasks))
    return _RoundResult(loop, HookAnswer(go_on=law_prompt(loop, law, "\n".join(updates)), notice=notice))


def _count_tools(loop: LoopRecord, event: HookEvent) -> tuple[LoopRecord, bool]:
    """Update the count of rounds without a tool call. Also return whether this round was one of them."""
    used, read = transcripts.used_a_tool(event.transcript_path, loop.transcript_read)
    called_none = bool(read) and not used
    in_a_row = loop.rounds_without_a_tool + 1 if called_none and event.stop_hook_active else 0
    return replace(loop, transcript_read=read, rounds_without_a_tool=in_a_row), called_none


def _limit_reached(project: Project, loop: LoopRecord, settings: LoopOptions, event: HookEvent) -> _RoundResult | None:
    if settings.cap and loop.iteration >= settings.cap:
        return _end(
            loop,
            "capped",
            f"It used its {count(settings.cap, 'round')}. `copair loop resume --max-iterations N` allows more.",
        )
    if loop.unchanged_rounds >= layers.load(project).values.loop.stall_rounds:
        unchanged = count(loop.unchanged_rounds, "round")
        return _end(
            loop,
            "stalled",
            f"Neither the files nor the board changed in {unchanged}. `copair loop resume` tries again.",
        )
    host_cap = _claude_stop_hook_cap()
    if event.host == "claude" and 0 < host_cap <= loop.rounds_without_a_tool:
        return _end(
            loop,
            "idle",
            f"Claude Code stops after {host_cap} rounds without a tool call. Send it any message to resume.",
        )
    return None


def _claude_stop_hook_cap() -> int:
    """Return how many rounds without a tool call Claude Code allows. An invalid value gives the default."""
    try:
        return int(os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", ""))
    except ValueError:
        return CLAUDE_STOP_HOOK_CAP


def _end(loop: LoopRecord, state: LoopState, detail: str) -> _RoundResult:
    return _RoundResult(
        replace(loop, state=state, detail=detail), HookAnswer(notice=f"The loop {loop.name} is {state}. {detail}")
    )


def _promise_rejection(board: BoardState) -> str:
    if board.problem:
        return f"Your promise does not count, because {one_line(board.problem, 400)}"
    tasks = board.unfinished
    lines = [
        one_line(f"- {task.id}{' (blocked)' if task.blocked else ''}: {task.title}", 100)
        for task in tasks[:TASKS_LISTED]
    ]
    if len(tasks) > TASKS_LISTED:
        lines.append(f"- and {len(tasks) - TASKS_LISTED:,} more")
    return "\n".join(["Your promise does not count yet. These are still open on the board:", *lines])


def gives_promise(reply: str, value: str) -> bool:
    """Return whether the reply ends with the promise, on lines of its own and outside any code block."""
    text = reply.rstrip().replace("\r\n", "\n")
    line_start = text.rfind("\n", 0, max(text.rfind("<promise>"), 0)) + 1
    before, last = text[:line_start].removesuffix("\n"), text[line_start:]
    given = re.fullmatch(r"(?s) {0,3}<promise>(.*)</promise>", last)
    return bool(given and _words(given[1]) == _words(value) and not ends_in_code(before))


def _words(text: str) -> list[str]:
    return normalize("NFC", text).split()

"""A hook that has something to do: the guard first, then the loop."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from copair.agents.hook_events import HookAnswer, HookEvent
from copair.base.crashes import as_failure
from copair.base.errors import Failure
from copair.base.project import Project, find_project, refuse_if_shared_folder_is_tracked, state_home
from copair.base.text import printable
from copair.board import lifecycle
from copair.hosts.confined import confine
from copair.hosts.guard import decisions, switch
from copair.hosts.guard.review import review_now
from copair.hosts.loop import rounds

Output = dict[str, object]


def respond(raw_event: dict[str, object], loop_folder: str | None) -> Output | None:
    """The session's loop can belong to another project than the one that is guarded."""
    event = msgspec.convert(raw_event, HookEvent)
    os.chdir(event.cwd)
    project = _project_at(Path.cwd())
    looping = project if loop_folder in (None, event.cwd) else _project_at(Path(str(loop_folder)))
    with suppress(Failure), lifecycle.open_board(project, "hook"):
        pass  # to open it is to back up what was written inside a sandbox
    match event.hook_event_name:
        case "Stop":
            return _at_stop(project, looping, event)
        case "SessionStart":
            return _at_session_start(project, looping, event)
        case "PreToolUse" if event.tool_name == "ExitPlanMode":
            return _at_plan(project, event)
    return None


def _project_at(folder: Path) -> Project:
    refuse_if_shared_folder_is_tracked(project := find_project(folder))
    return project


def _at_stop(project: Project, looping: Project, event: HookEvent) -> Output:
    guard = _guarded(project, lambda: decisions.at_stop(project, event, partial(review_now, project, event)))
    loop = HookAnswer() if guard.go_on else rounds.at_stop(looping, event)
    prompt = guard.go_on or loop.go_on
    return _told(guard, loop) | ({"decision": "block", "reason": prompt} if prompt else {})


def _at_session_start(project: Project, looping: Project, event: HookEvent) -> Output:
    guard = _guarded(project, lambda: decisions.at_session_start(project, event))
    law = rounds.at_session_start(looping, event)
    return _told(guard) | (
        {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": law}} if law else {}
    )


def _at_plan(project: Project, event: HookEvent) -> Output:
    guard = _guarded(project, lambda: decisions.at_plan(project, event, partial(review_now, project, event)), "plan")
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": guard.go_on}
    return _told(guard) | ({"hookSpecificOutput": denial} if guard.go_on else {})


def _guarded(project: Project, action: Callable[[], HookAnswer | None], subject: str = "change") -> HookAnswer:
    """A fault of the guard's must not end the loop."""
    try:
        if not switch.current(project):
            return HookAnswer()
        confine()  # a hook runs outside the host's sandbox, so it may run nothing of the project's
        return action() or HookAnswer()
    except Exception as error:
        return HookAnswer(
            notice=f"This {subject} was not reviewed. {as_failure(error, state_home() / 'errors.log').message}"
        )


def _told(*answers: HookAnswer) -> Output:
    notices = [answer.notice for answer in answers if answer.notice]
    return {"systemMessage": printable(f"copair: {' '.join(notices)}")} if notices else {}

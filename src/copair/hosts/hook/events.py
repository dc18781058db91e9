"""Handles an event for which there is something to do: the guard first, then the loop."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from copair.agents.hook_events import HookAnswer, HookEvent
from copair.base.crashes import as_failure
from copair.base.errors import Failure
from copair.base.project import Project, find_project, refuse_if_shared_folder_is_tracked
from copair.base.text import printable
from copair.board import lifecycle
from copair.hosts.confined import confine
from copair.hosts.guard import decisions, switch
from copair.hosts.guard.commits import install, stops
from copair.hosts.guard.review import review_now
from copair.hosts.loop import rounds

Output = dict[str, object]


def respond(raw_event: dict[str, object], loop_folder: str | None) -> Output | None:
    """Return the hook's output. The session's loop can belong to another project than the one that is guarded."""
    event = msgspec.convert(raw_event, HookEvent)
    os.chdir(event.cwd)
    project = _project_at(Path.cwd())
    loop_project = project
    if loop_folder and loop_folder != event.cwd:
        loop_project = _project_at(Path(loop_folder))
    with suppress(Failure), lifecycle.open_board(project, "hook"):
        pass  # opening the board backs up what was written to it inside a sandbox
    match event.hook_event_name:
        case "Stop":
            return _at_stop(project, loop_project, event)
        case "SessionStart":
            return _at_session_start(project, loop_project, event)
        case "PreToolUse" if event.tool_name == "ExitPlanMode":
            return _at_plan(project, event)
    return None


def _project_at(folder: Path) -> Project:
    project = find_project(folder)
    refuse_if_shared_folder_is_tracked(project)
    project.register()  # a loop may have been started inside a sandbox
    return project


def _at_stop(project: Project, loop_project: Project, event: HookEvent) -> Output:
    guard = _run_guard(project, lambda: _guard_at_stop(project, event))
    loop = HookAnswer()
    if not guard.go_on:
        loop = rounds.at_stop(loop_project, event)
    output = _notices(guard, loop)
    prompt = guard.go_on or loop.go_on
    if prompt:
        output |= {"decision": "block", "reason": prompt}
    return output


def _guard_at_stop(project: Project, event: HookEvent) -> HookAnswer:
    """Answer with the reviews of the session's commits or, where commits are not reviewed, review its changes."""
    setting = switch.current(project)
    broken = None
    if setting and setting.commits:
        broken = install.notice_if_broken(project)
        if not broken:
            return stops.at_stop(project, event.session_id)
    answer = decisions.at_stop(project, event, partial(review_now, project, event))
    return answer._replace(notice=" ".join(filter(None, [broken, answer.notice])))


def _at_session_start(project: Project, loop_project: Project, event: HookEvent) -> Output:
    guard = _run_guard(project, lambda: decisions.at_session_start(project, event))
    law = rounds.at_session_start(loop_project, event)
    output = _notices(guard)
    if law:
        output["hookSpecificOutput"] = {"hookEventName": "SessionStart", "additionalContext": law}
    return output


def _at_plan(project: Project, event: HookEvent) -> Output:
    guard = _run_guard(project, lambda: decisions.at_plan(project, event, partial(review_now, project, event)), "plan")
    output = _notices(guard)
    if guard.go_on:
        output["hookSpecificOutput"] = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": guard.go_on,
        }
    return output


def _run_guard(project: Project, action: Callable[[], HookAnswer | None], subject: str = "change") -> HookAnswer:
    """Run `action` if the guard is on. An error becomes a notice, so that it does not end the loop."""
    try:
        if not switch.current(project):
            return HookAnswer()
        confine()  # a hook runs outside the host's sandbox, so it may run nothing of the project's
        return action() or HookAnswer()
    except Exception as error:
        failure = as_failure(error)
        return HookAnswer(notice=f"This {subject} was not reviewed. {failure.message}")


def _notices(*answers: HookAnswer) -> Output:
    notices = [answer.notice for answer in answers if answer.notice]
    if not notices:
        return {}
    return {"systemMessage": printable(f"copair: {' '.join(notices)}")}

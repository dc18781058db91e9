"""An answer as the agent wrote it, and under it what copair saw for itself."""

from rich.padding import Padding

from copair.base import records
from copair.base.text import duration, listed, one_line, printable
from copair.cli.views import terminal, wording
from copair.jobs.folder import JobFolder
from copair.workflows.ask.model import Result
from copair.workspace.checks import CheckResult

OUTPUT_LINES = 15


def print_answer(folder: JobFolder) -> None:
    result = records.read(folder.result_file, Result)
    print(printable(result.answer))
    rows = _work_rows(result, folder.id) if result.changed is not None else []
    rows += [("Refused", one_line(command, 200)) for command in result.refused]
    rows += [("Opened", listed(result.opened, 12))] if result.opened else []
    thread = f", thread {result.thread}" if result.thread else ""
    rows.append(("Agent", wording.model_choice(result.agent, result.model, result.effort) + thread))
    rows += [("Widened", " ".join(result.widened))] if result.widened else []
    rows += [("Usage", wording.usage(result.usage)), ("Job", folder.id)]
    terminal.show(Padding(terminal.labelled(rows), (1, 0, 0, 0)), *terminal.notice_blocks(result.notices))
    terminal.show_worktree(result.worktree if folder.stored().gate else None)


def check_rows(checks: list[CheckResult], job_id: str) -> list[tuple[str, str]]:
    rows = []
    for check in checks:
        if check.passed:
            rows.append(("Check", f"passed in {duration(check.seconds)}: {check.command}"))
        else:
            ending = "ran out of time" if check.exit_code is None else f"exit code {check.exit_code}"
            output = check.output.splitlines()[-OUTPUT_LINES:]
            rest = f"(`copair jobs log {job_id}` has all of it)"
            rows.append(("Check", "\n".join([f"{check.verdict}, {ending}: {check.command}", *output, rest])))
    return rows or [("Checks", "none: nothing was run")]


def _work_rows(result: Result, job_id: str) -> list[tuple[str, str]]:
    if result.changed:
        where = "in your checkout" if result.applied else "in its own workspace"
        rows = [("Changed", f"{listed(result.changed, 20)}, {where}"), ("Diff", f"copair jobs show {job_id} --diff")]
    else:
        rows = [
            (
                "Changed",
                "nothing that git sees" if result.unlisted else "nothing: no file differs, whatever the answer says",
            )
        ]
    if result.unlisted:
        fate = (
            f"cannot be brought in; they are in {result.set_aside}"
            if result.set_aside
            else "were written or deleted too"
        )
        rows.append(("Ignored", f"{listed(result.unlisted, 20)}: these ignored or secret paths {fate}"))
    return [*rows, *check_rows(result.checks, job_id)]

"""Prints where a job stands: its result, its error, its question, or that it is still running."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from copair.base import records
from copair.base.process.locks import try_lock
from copair.cli.output import print_error, print_json, tell
from copair.cli.views.gates import print_gate
from copair.cli.views.results import print_result
from copair.jobs import notices
from copair.jobs.folder import JobFolder, Problem, Progress, Record, envelope


def kept_from_pruning(folder: JobFolder) -> AbstractContextManager[object]:
    return try_lock(folder.reader_lock, shared=True) or nullcontext()


def report(folder: JobFolder, as_json: bool, form: str = "text") -> int:
    """Print all that a job has to show, and return its exit code."""
    record = folder.status()
    file = folder.report_file(record)
    if as_json:
        print_json(_as_json(folder, record, file))
    elif file:
        print_result(folder, record, form, file)

    report_notices(folder)
    if record.state != "running":
        folder.mark_collected()
    if record.error:
        report_error(folder, record, record.error)
    elif record.gate:
        if not as_json:
            print()
            print_gate(record.id, record.gate)
        folder.mark_printed(record.gate)
    elif record.state == "waiting":
        tell(f"Job {record.id} was stopped for you to attach. `copair jobs resume {record.id}` continues it.")
    elif record.state == "running":
        _report_still_running(folder)
    return record.exit_code


def report_notices(folder: JobFolder) -> None:
    for notice in notices.for_report(folder):
        tell(notice)


def report_error(folder: JobFolder, record: Record, error: Problem) -> None:
    if error.kind == record.state:
        print_error(error.message)
    else:
        print_error(f"{record.state} ({error.kind}). {error.message}")
    if record.kind != "ask":
        return
    if folder.has_patch():
        request = records.read(folder.request_file, dict[str, Any])
        place = "its workspace" if request["worktree"] else "your checkout"
        tell(f"The agent had edited {place} by then. `copair jobs show {record.id} --diff` prints the changes.")


def print_envelope(folder: JobFolder) -> None:
    """Print a job as JSON, without its result."""
    record = folder.status()
    print_json({**envelope(record), "result": None})
    folder.mark_printed(record.gate)


def _as_json(folder: JobFolder, record: Record, file: Path | None) -> dict[str, object]:
    fields = {**envelope(record), "result": None}
    if unread := folder.unread_replies():
        fields["unread_replies"] = unread
    if stored := notices.stored(folder):
        fields["notices"] = stored
    if file == folder.result_file:
        fields["result"] = records.read(folder.result_file, dict[str, Any])
    elif handoff := records.read_optional(folder.handoff_file, dict[str, Any]):
        fields["handoff"] = handoff
    return fields


def _report_still_running(folder: JobFolder) -> None:
    progress, _ = records.read_lines(folder.progress_file, Progress)
    activity = ""
    if progress:
        activity = f" ({progress[-1].step}: {progress[-1].text})"
    tell(f"Job {folder.id} is still running{activity}. `copair jobs wait {folder.id}` collects the result.")

"""Following a job from the foreground, and printing how it stands."""

import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import click

from copair.base import records
from copair.base.errors import Exit
from copair.base.process.locks import try_lock
from copair.base.text import printable
from copair.cli.output import print_error, print_json, tell
from copair.cli.views.progress import show_progress
from copair.jobs import control, terminal
from copair.jobs.folder import JobFolder, Problem, Progress, Record, WorkSoFar
from copair.workflows.registry import workflow_of

Command = TypeVar("Command", bound=Callable[..., Any])
_POSITIVE = click.FloatRange(min=0, min_open=True)
_LIMITS = (
    click.option("--timeout", type=_POSITIVE, metavar="SECONDS", help="The job's working time. [an hour a turn]"),
    click.option(
        "--stall-timeout", "stall_seconds", type=_POSITIVE, metavar="SECONDS", help="How long the agent may be silent."
    ),
    click.option(
        "--budget-tokens", type=click.IntRange(min=1), metavar="N", help="Start no turn past this many tokens."
    ),
    click.option("--budget-usd", type=_POSITIVE, metavar="USD", help="Start no turn past this cost."),
    click.option("--wait-for-limit", is_flag=True, help="Sleep until a usage limit resets, then go on."),
)


def limit_options(command: Command) -> Command:
    for option in reversed(_LIMITS):
        command = option(command)
    return command


def launch(folder: JobFolder, start: Callable[[], None], background: bool, as_json: bool, form: str = "text") -> int:
    """Start a worker and follow it. Ctrl+C cancels the job; any other end of this process leaves it running."""
    if background:
        start()
        if as_json:
            print_json({**envelope(folder.status()), "result": None})
        else:
            print(folder.id)
        tell(f"Started. `copair jobs wait {folder.id}` collects the result.")
        return Exit.DONE
    with reading(folder), terminal.lending(folder) as serving:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background commands without it
        try:
            start()
            tell(f"Job {folder.id}")
            if not as_json:
                import copair.cli.views.terminal  # noqa: F401 (while there is nothing to do but wait)
            show_progress(serving(control.follow(folder)), folder.stored().updated)
        except KeyboardInterrupt:
            from copair.jobs import worker

            worker.cancel(folder, workflow_of(folder.stored()))
        return report(folder, as_json, form)


def reading(folder: JobFolder) -> AbstractContextManager[object]:
    """While this is held, the job is not pruned."""
    return try_lock(folder.reader_lock, shared=True) or nullcontext()


def report(folder: JobFolder, as_json: bool, form: str = "text") -> int:
    record = folder.status()
    has_result = record.state != "running" and folder.result_file.exists()
    if as_json:
        result = records.read(folder.result_file, dict[str, Any]) if has_result else None
        handoff = None if has_result else records.read_optional(folder.handoff_file, dict[str, Any])
        print_json({**envelope(record), "result": result, **({"handoff": handoff} if handoff else {})})
    elif has_result or folder.handoff_file.exists():
        from copair.cli.views.results import print_result

        print_result(folder, record, form, has_result)
    if record.error:
        _report_error(folder, record, record.error)
    elif record.gate and not as_json:
        print(f"\n{printable(gate_text(record))}")
    elif record.state == "waiting" and not record.gate:
        tell(f"Job {record.id} was stopped for you to attach. `copair jobs resume {record.id}` continues it.")
    elif record.state == "running":
        latest = records.read_lines(folder.progress_file, Progress)[0][-1:]
        doing = "".join(f" ({progress.step}: {progress.text})" for progress in latest)
        tell(f"Job {record.id} is still running{doing}. `copair jobs wait {record.id}` collects the result.")
    return record.exit_code


def _report_error(folder: JobFolder, record: Record, error: Problem) -> None:
    print_error(error.message if error.kind == record.state else f"{record.state} ({error.kind}). {error.message}")
    if record.kind == "ask" and (work := records.read_optional(folder.work_file, WorkSoFar)) and work.tree != work.base:
        place = "its workspace" if records.read(folder.request_file, dict[str, Any])["worktree"] else "your checkout"
        tell(f"The agent had edited {place} by then. `copair jobs show {record.id} --diff` prints the changes.")


def gate_text(record: Record) -> str:
    gate = record.gate
    assert gate
    choices = [
        f"copair approve {record.id} --gate {gate.id}{' --as-is' if gate.objection else ''}",
        *([f"copair approve {record.id} --gate {gate.id} --tolerate"] if gate.takes_tolerate else []),
        f'copair reply {record.id} --gate {gate.id} "what to change"',
        *([f"copair jobs resume {record.id} --rounds 2"] if gate.takes_rounds and gate.objection else []),
        f"copair jobs cancel {record.id}",
    ]
    return "\n  ".join([f"{gate.objection or ''} {gate.question}".strip(), *choices])


def envelope(record: Record) -> dict[str, object]:
    return {
        "job": record.id,
        "kind": record.kind,
        "state": record.state,
        "error": record.error,
        "title": record.title,
        "summary": record.summary,
        "created": record.created,
        "resets_at": record.resets_at,
        "gate": record.gate,
    }

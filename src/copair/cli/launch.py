"""Starts a job's worker, and follows it from the foreground."""

import signal
from collections.abc import Callable

from copair.base.errors import Exit
from copair.cli.follow import kept_from_pruning, print_envelope, report
from copair.cli.output import tell
from copair.cli.views import results
from copair.cli.views.progress import show_progress
from copair.jobs import control, terminal, worker
from copair.jobs.folder import JobFolder
from copair.workflows.registry import workflow_of


def launch(folder: JobFolder, start: Callable[[], None], *, background: bool, as_json: bool, form: str = "text") -> int:
    """Start a worker and, unless `background`, follow it and print its result. Return the exit code."""
    if background:
        start()
        if as_json:
            print_envelope(folder)
        else:
            print(folder.id)
        tell(f"Started. `copair jobs wait {folder.id}` collects the result.")
        return Exit.DONE

    def start_and_announce() -> None:
        start()
        tell(f"Job {folder.id}")
        if not as_json:
            results.preload()

    with kept_from_pruning(folder):
        run_in_foreground(folder, start_and_announce)
        return report(folder, as_json, form)


def run_in_foreground(folder: JobFolder, start: Callable[[], None]) -> None:
    """Start a worker and show its progress. Ctrl+C cancels the job; any other end of this process leaves it running."""
    with terminal.lending(folder) as serving:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts background commands without it
        try:
            start()
            show_progress(serving(control.follow(folder)), folder.stored().updated)
        except KeyboardInterrupt:
            worker.cancel(folder, workflow_of(folder.stored()))

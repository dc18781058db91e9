"""Prints an answer as the agent wrote it, and under it what copair observed itself."""

from pathlib import Path

from copair.base import records
from copair.base.text import printable
from copair.cli.views import terminal
from copair.jobs.folder import JobFolder
from copair.workflows.ask.model import Result
from copair.workflows.reports import ask


def print_answer(folder: JobFolder, file: Path) -> None:
    result = records.read(file, Result)
    print(printable(result.answer))
    rows = ask.facts(result, folder.id)
    terminal.show(terminal.spaced(terminal.labelled(rows)), *terminal.notice_blocks(result.notices))
    if folder.stored().gate:
        terminal.show_worktree(result.worktree)

"""Prints the report of a `copair work` run."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from copair.base import records
from copair.base.text import one_line
from copair.cli.views import terminal
from copair.jobs.folder import JobFolder, Record
from copair.workflows.reports import work
from copair.workflows.work.model import Item, Result


def print_run(file: Path, record: Record) -> None:
    terminal.show(*_blocks(records.read(file, Result), record, JobFolder(file.parent)))


def _blocks(result: Result, record: Record, folder: JobFolder) -> Iterator[RenderableType]:
    yield terminal.headline_block(work.headline(result, record))
    for item in work.items_now(result, folder):
        yield from _item(item, result)
        for command in work.item_commands(item, record, folder):
            yield Text(f"    {command}")
    yield terminal.spaced(terminal.labelled(work.summary_rows(result, record)))
    yield from terminal.notice_blocks(result.notices)


def _item(item: Item, result: Result) -> Iterator[RenderableType]:
    task, title = one_line(item.attempt.task), one_line(item.attempt.title)
    yield Text.assemble("\n", (task, "dim"), "  ", work.badge(item, result), "  ", title)
    yield terminal.indented(terminal.labelled(work.item_rows(item)))

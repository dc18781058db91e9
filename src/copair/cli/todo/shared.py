"""What the `todo` commands have in common."""

from collections.abc import Iterable
from pathlib import Path

import click

from copair.base import records
from copair.base.errors import Refused
from copair.base.text import one_line
from copair.board.model import Task
from copair.cli.output import print_json
from copair.cli.values import TEXT
from copair.cli.views.tasks import state

task_argument = click.argument("task_id", metavar="ID", type=TEXT)
as_option = click.option(
    "--as", "name", type=TEXT, metavar="NAME", help="Who is acting. [the host's session, else you]"
)


def write_file(file: Path, data: Iterable[bytes]) -> None:
    """Replace a file atomically. A link stays a link, and a pipe or a device is only written to."""
    try:
        if file.exists() and not file.is_file():
            with file.open("wb") as device:
                device.writelines(data)
        else:
            records.write_bytes(file.resolve(), data)
    except OSError as error:
        raise Refused(f"Cannot write {file}: {error.strerror}.") from error


def print_task(task: Task, as_json: bool) -> None:
    if as_json:
        print_json(task)
    else:
        print(one_line(f"{task.id}  {state(task)}  {task.title}"))

"""What the `todo` commands have in common."""

import getpass
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from copair.agents.sessions import sessions
from copair.base import records
from copair.base.errors import Refused
from copair.base.project import find_project, refuse_inside_job
from copair.base.text import decode, one_line
from copair.board.board import Board
from copair.board.lifecycle import open_board
from copair.board.model import Task
from copair.cli.output import print_json
from copair.cli.views.tasks import state

MAX_FIELD_CHARACTERS = 100_000


class _Text(click.ParamType):  # type: ignore[type-arg]
    name = "text"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if len(value) > MAX_FIELD_CHARACTERS:
            self.fail(f"It is over {MAX_FIELD_CHARACTERS:,} characters, which is the limit.", param, ctx)
        if value.isascii():
            return value
        return decode(os.fsencode(value))


TEXT = _Text()
task_argument = click.argument("task_id", metavar="ID", type=TEXT)
as_option = click.option(
    "--as", "name", type=TEXT, metavar="NAME", help="Who is acting. [the host's session, else you]"
)
area_option = click.option(
    "--area", "areas", type=TEXT, multiple=True, metavar="AREA", help="Only these areas. `unset` means no area."
)


def own_name(given: str | None) -> str | None:
    """Return a name that identifies this caller alone: the given one, or the host's session."""
    return given or next((f"{agent}:{session}" for agent, session in sessions().items()), None)


@contextmanager
def the_board(name: str | None = None, write: bool = False) -> Iterator[Board]:
    """Open the project's board as `name`, limited to the areas of the calling session's loop."""
    if write:
        refuse_inside_job()
    project = find_project()
    with open_board(project, own_name(name) or getpass.getuser()) as board:
        if sessions():
            from copair.hosts.loop.loops import areas_for  # slow to import

            board.areas = areas_for(project, list(sessions().values()))
        yield board


def names(values: Iterable[str]) -> list[str]:
    """Split the values of an option that may be repeated, or hold several with commas."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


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

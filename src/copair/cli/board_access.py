"""Opens the project's board for a command, in the name of whoever runs it."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager

import click

from copair.agents.sessions import sessions
from copair.base.environment import refuse_inside_job
from copair.board.board import Board
from copair.board.lifecycle import open_board
from copair.cli.job_lookup import project_of_jobs
from copair.cli.values import TEXT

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
    project = project_of_jobs()
    with open_board(project, own_name(name) or getpass.getuser()) as board:
        if sessions():
            from copair.hosts.loop.loops import areas_for  # slow to import

            board.areas = areas_for(project, list(sessions().values()))
        yield board

"""The `todo` commands for a board as a whole."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from copair.base.environment import refuse_inside_job
from copair.base.errors import Refused
from copair.base.project import repository_at
from copair.base.text import count, listed
from copair.board import importing, lifecycle, transfer, validation
from copair.board.location import BoardMoved
from copair.board.model import Filter
from copair.board.reader import BoardReader
from copair.cli.board_access import the_board
from copair.cli.job_lookup import project_of_jobs
from copair.cli.output import deferred_stdout, json_option, print_json, tell
from copair.cli.todo.shared import as_option, print_task, write_file


@click.command()
@click.option("--here", is_flag=True, help="Outside git: in this folder, even if one above has a board.")
@click.option("--move-back", is_flag=True, help="Leave the board in PostgreSQL for a new one in the project.")
@json_option
def init(here: bool, move_back: bool, as_json: bool) -> None:
    """Create the board, one for all of a repository's worktrees and folders.

    \b
    Example:
      copair todo init
    """
    refuse_inside_job()
    project = repository_at(Path.cwd()) if here else project_of_jobs()
    notices = []
    if move_back:
        notices.append("`copair todo import FILE` fills it from an export of the server's board.")
        if aside := lifecycle.move_back(project):
            notices.append(f"The file from before the move is now {aside}.")
    created = move_back or lifecycle.create(project)
    if created:
        notices += lifecycle.notices_for_a_new_board(project)
    with lifecycle.open_board(project, "init") as board:  # one that was there already may be damaged
        path = board.name
    if as_json:
        print_json({"board": path, "created": created, "notices": notices})
    elif created:
        tell("\n".join([f"Created {path}.", *notices]))
    else:
        tell(f"{path} already exists.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), required=False)
@click.option("--json", "as_json", is_flag=True, help="With FILE, say in JSON what was written.")
def export(file: Path | None, as_json: bool) -> None:
    """Write the whole board, history included, as JSON Lines to FILE or stdout.

    \b
    Example:
      copair todo export board.jsonl
    """
    with deferred_stdout() as collect, _board_to_export() as board, board.reading():
        lines = transfer.encode(board.stream())
        if file is None or str(file) == "-":
            collect(lines)
            return
        write_file(file, lines)
        total = board.count(Filter())
    if as_json:
        print_json({"file": file, "tasks": total})
    else:
        tell(f"Exported {count(total, 'task')} to {file}.")


@contextmanager
def _board_to_export() -> Iterator[BoardReader]:
    """Open the board, even if the project has left it, since an export is how its tasks follow."""
    with ExitStack() as stack:
        board: BoardReader
        try:
            board = stack.enter_context(the_board())
        except BoardMoved as moved:
            board = stack.enter_context(lifecycle.open_left_behind(project_of_jobs()))
            tell(f"This export is of {board.name}, which is no longer the live board. {moved.message}")
        yield board


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@as_option
@json_option
def import_board(file: Path, name: str | None, as_json: bool) -> None:
    """Import an export or a SQLite board, without changing it. With `-`, read the export from stdin.

    \b
    Example:
      copair todo import .claude/todo.db
    """
    reading = transfer.read_stream(sys.stdin.buffer, "stdin") if str(file) == "-" else transfer.read_file(file)
    with the_board(name, write=True) as board, reading as source:
        if source.appended:
            raise Refused("Nothing was imported: that file is a backup. Use `copair todo restore FILE`.")
        new, known = importing.import_contents(board, source.contents)
        problems = validation.problems(board)
    if as_json:
        print_json({"imported": new, "already_here": known})
    elif known:
        tell(f"Imported {count(new, 'task')}, and skipped {known:,} that the board already has.")
    else:
        tell(f"Imported {count(new, 'task')}.")
    if problems:
        tell(f"The board has {count(len(problems), 'problem')}. `copair todo validate` lists them. {problems[0]}")


@click.command()
@click.argument("backup", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--replace", is_flag=True, help="Replace an intact board, and keep its file.")
@json_option
def restore(backup: Path | None, replace: bool, as_json: bool) -> None:
    """Restore a lost or damaged board from its latest backup, or from BACKUP.

    \b
    Example:
      copair todo restore
    """
    refuse_inside_job()
    source, aside = lifecycle.restore(project_of_jobs(), backup, replace)
    with the_board() as board:
        total = board.count(Filter())
    if as_json:
        print_json({"restored": total, "from": source, "set_aside": aside})
        return
    message = f"Restored {count(total, 'task')} from {source}."
    if aside:
        message += f" The file that was there is now {aside}."
    tell(message)


@click.command()
@as_option
@json_option
def sync(name: str | None, as_json: bool) -> None:
    """Close the integrated tasks whose commits have reached the default branch, as last fetched.

    \b
    Example:
      git fetch && copair todo sync
    """
    # These are slow to import, and no other `todo` command needs them.
    from tempfile import TemporaryDirectory

    from copair.git.store import Store
    from copair.workflows.work import board_sync

    with the_board(name, write=True) as board, TemporaryDirectory() as folder:
        closed, waiting = board_sync.sync(board, Store.create(project_of_jobs(), Path(folder)))
    if as_json:
        print_json({"closed": [task.id for task in closed], "waiting": [task.id for task in waiting]})
        return
    for task in closed:
        print_task(task, as_json)
    message = f"Closed {count(len(closed), 'task')}."
    if waiting:
        message += f" Not yet on the default branch: {listed([task.id for task in waiting])}."
    tell(message)


COMMANDS = (init, export, import_board, restore, sync)

"""The `todo` commands that look at the board, and `next`."""

from pathlib import Path

import click

from copair.board import picking, testing
from copair.board.board import Board
from copair.board.model import STATUSES, Filter, Task
from copair.cli.output import json_option, print_json, print_table, tell
from copair.cli.todo.shared import TEXT, area_option, as_option, names, own_name, task_argument, the_board, write_out
from copair.errors import Exit, Refused
from copair.text import one_line
from copair.views import tasks as view


@click.command("next")
@area_option
@click.option("--claim", is_flag=True, help="Take it, so that nobody else is handed it.")
@as_option
@json_option
def next_task(areas: tuple[str, ...], claim: bool, name: str | None, as_json: bool) -> None:
    """The task to do next and why or, with none, what is waiting on what.

    \b
    Example:
      copair todo next --area api --claim
    """
    with the_board(name, write=claim) as board:
        wanted = names(areas)
        picked = (
            picking.claim_next(board, wanted, bool(own_name(name))) if claim else picking.pick(board, wanted, board.who)
        )
    if as_json:
        print_json(picked)
    elif picked.task:
        print(f"{view.card(picked.task)}\n\n{picked.why}")
    else:
        print(
            "\n  ".join(
                map(one_line, [picked.why, *(f"{one.task} {one.title}: {one.reason}" for one in picked.waiting)])
            )
        )


@click.command("list")
@area_option
@click.option(
    "--status", "statuses", type=TEXT, multiple=True, metavar="STATUS", help="Only with this status, or blocked."
)
@click.option("--phase", type=TEXT, metavar="NAME", help="Only in this phase.")
@click.option("--open", "only_open", is_flag=True, help="Leave out what is done or dropped.")
@json_option
def list_tasks(
    areas: tuple[str, ...], statuses: tuple[str, ...], phase: str | None, only_open: bool, as_json: bool
) -> None:
    """The tasks, in the order of `next`.

    \b
    Example:
      copair todo list --open --area api
    """
    with the_board() as board:
        tasks = _with_status(board, Filter(names(areas), (), phase, only_open), names(statuses))
    if as_json:
        print_json(tasks)
    elif tasks:
        print_table(view.table(tasks))
    else:
        tell("No task matches. `copair todo add` adds one.")


def _with_status(board: Board, wanted: Filter, statuses: list[str]) -> list[Task]:
    """An imported board may have statuses of its own, and a block sits beside the status."""
    known = [*STATUSES, "integrated", "blocked", *(board.facet_counts("status") if statuses else ())]
    if unknown := [status for status in statuses if status not in known]:
        raise Refused(f"There is no status {unknown[0]!r}. There are: {', '.join(dict.fromkeys(known))}.")
    if "blocked" in statuses:
        return [task for task in board.tasks(wanted) if task.blocked or task.status in statuses]
    return board.tasks(wanted._replace(statuses=statuses))


@click.command()
@task_argument
@click.option("--history", is_flag=True, help="Print who changed what, and when.")
@json_option
def show(task_id: str, history: bool, as_json: bool) -> None:
    """One task in full.

    \b
    Example:
      copair todo show SB-001 --history
    """
    with the_board() as board:
        # A task that was removed still has its history.
        changes = (board.history(task_id) or board.history(board.get(task_id).id)) if history else []
        task = None if history else board.get(task_id)
    if as_json:
        print_json(task or changes)
    else:
        print(view.card(task) if task else "\n".join(map(view.change_line, changes)))


@click.command()
@area_option
@json_option
def tests(areas: tuple[str, ...], as_json: bool) -> None:
    """Which pass each area is in: build, test, e2e, or done.

    \b
    Example:
      copair todo tests --area api
    """
    with the_board() as board:
        found = [counts for counts in board.area_counts() if not areas or counts.area in names(areas)]
    if as_json:
        print_json([{**counts._asdict(), "pass": testing.pass_due(counts)} for counts in found])
    else:
        rows = [(counts.area or "(none)", testing.pass_due(counts), *map(str, counts[1:])) for counts in found]
        print_table([("AREA", "PASS", "OPEN", "DONE", "TESTED", "E2E"), *rows])


@click.command()
@json_option
def validate(as_json: bool) -> int:
    """Look for cycles, missing dependencies and unknown values. Exits 3 if there are any.

    \b
    Example:
      copair todo validate
    """
    from copair.board.validating import problems

    with the_board() as board:
        found = problems(board.tasks(Filter()))
    if as_json:
        print_json({"problems": found})
    else:
        print("\n".join(map(one_line, found)) or "The board is sound.")
    return Exit.CHANGES_NEEDED if found else Exit.DONE


@click.command()
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write it here.")
@json_option
def render(out: Path | None, as_json: bool) -> None:
    """The board as Markdown.

    \b
    Example:
      copair todo render --out BOARD.md
    """
    with the_board() as board:
        text = view.markdown(board.project_name, board.tasks(Filter()))
    if out:
        write_out(out, f"{text}\n".encode())
    if as_json:
        print_json({"markdown": text})
    elif not out:
        print(text)


COMMANDS = (next_task, list_tasks, show, tests, validate, render)

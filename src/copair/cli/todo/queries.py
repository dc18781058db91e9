"""The `todo` commands that look at the board, and `next`."""

from collections.abc import Sequence
from pathlib import Path

import click

from copair.base.errors import Exit, Refused
from copair.base.text import one_line
from copair.board import picker, verification
from copair.board.board import Board
from copair.board.model import NO_AREA, SEVERITIES, STORED_STATUSES, Filter
from copair.board.validation import problems
from copair.cli.board_access import area_option, own_name, the_board
from copair.cli.output import deferred_stdout, json_array, json_option, print_json, print_table, tell
from copair.cli.todo.shared import as_option, task_argument, write_file
from copair.cli.values import TEXT, names
from copair.cli.views import tasks as view


@click.command("next")
@area_option
@click.option("--claim", is_flag=True, help="Claim the task, so that nobody else is offered it.")
@as_option
@json_option
def next_task(areas: tuple[str, ...], claim: bool, name: str | None, as_json: bool) -> None:
    """Show the task to do next, and why. If there is none, show what each open task is waiting for.

    \b
    Example:
      copair todo next --area api --claim
    """
    with the_board(name, write=claim) as board:
        wanted = names(areas)
        if claim:
            picked = picker.claim_next(board, wanted, own_first=bool(own_name(name)))
        else:
            picked = picker.pick(board, wanted, board.who)
    if as_json:
        print_json(picked)
    elif picked.task:
        print(f"{view.card(picked.task)}\n\n{one_line(picked.why)}")
    else:
        waiting = [f"{entry.task} {entry.title}: {entry.reason}" for entry in picked.waiting]
        print("\n  ".join(map(one_line, [picked.why, *waiting])))


@click.command("list")
@area_option
@click.option(
    "--status", "statuses", type=TEXT, multiple=True, metavar="STATUS", help="Only with this status, or blocked."
)
@click.option("--severity", "severities", type=TEXT, multiple=True, metavar="SEVERITY", help="Only these severities.")
@click.option("--phase", "--okr", type=TEXT, metavar="NAME", help="Only in this phase.")
@click.option("--open", "only_open", is_flag=True, help="Leave out what is done or dropped.")
@json_option
def list_tasks(
    areas: tuple[str, ...],
    statuses: tuple[str, ...],
    severities: tuple[str, ...],
    phase: str | None,
    only_open: bool,
    as_json: bool,
) -> None:
    """List the tasks, in the order of `next`.

    --area, --status and --severity each take several values, separated by commas.

    \b
    Examples:
      copair todo list --severity critical,high --area api,web
      copair todo list --open --area api
    """
    wanted = Filter(
        areas=names(areas),
        statuses=names(statuses),
        severities=names(severities),
        phase=phase,
        only_open=only_open,
        or_blocked="blocked" in names(statuses),
    )
    with deferred_stdout() as collect, the_board() as board, board.reading():
        _require_known(board, "status", wanted.statuses, usual=[*STORED_STATUSES, "blocked"])
        _require_known(board, "severity", wanted.severities, usual=SEVERITIES)
        if as_json:
            collect(json_array(board.stream_tasks(wanted)))
            return
        heading, *rows = view.table(board.stream_tasks(wanted))
    if rows:
        print_table([heading, *rows])
    else:
        tell("No task matches. `copair todo add` adds one.")


def _require_known(board: Board, field: str, values: Sequence[str], usual: Sequence[str]) -> None:
    """Refuse a mistyped status or severity. Those that an imported board brought with it are known too."""
    for value in values:
        if value in usual:
            continue
        known = dict.fromkeys([*usual, *board.facet_counts(field)])
        if value not in known:
            raise Refused(f"There is no {field} {value!r}. There are: {', '.join(known)}.")


@click.command()
@task_argument
@click.option("--history", is_flag=True, help="Print who changed what, and when.")
@json_option
def show(task_id: str, history: bool, as_json: bool) -> None:
    """Show one task in full.

    \b
    Example:
      copair todo show SB-001 --history
    """
    if history:
        _show_history(task_id, as_json)
        return
    with the_board() as board:
        task = board.get(task_id)
    if as_json:
        print_json(task)
    else:
        print(view.card(task))


def _show_history(task_id: str, as_json: bool) -> None:
    with the_board() as board:
        # A task that was removed still has its history.
        changes = board.history(task_id) or board.history(board.get(task_id).id)
    if as_json:
        print_json(changes)
    else:
        print("\n".join(map(view.change_line, changes)))


@click.command()
@area_option
@json_option
def tests(areas: tuple[str, ...], as_json: bool) -> None:
    """Show which pass each area is in: build, test, e2e, or done.

    \b
    Example:
      copair todo tests --area api
    """
    with the_board() as board:
        area_counts = board.area_counts()
    if areas:
        area_counts = [counts for counts in area_counts if (counts.area or NO_AREA) in names(areas)]
    if as_json:
        print_json([{**counts._asdict(), "pass": verification.pass_due(counts)} for counts in area_counts])
    else:
        rows = [
            (counts.area or "(none)", verification.pass_due(counts), *map(str, counts[1:])) for counts in area_counts
        ]
        print_table([("AREA", "PASS", "OPEN", "DONE", "TESTED", "E2E"), *rows])


@click.command()
@json_option
def validate(as_json: bool) -> int:
    """Look for cycles, missing dependencies and unknown values. Exits 3 if there are any.

    \b
    Example:
      copair todo validate
    """
    with the_board() as board:
        found = problems(board)
    if as_json:
        print_json({"problems": found})
    else:
        print("\n".join(map(one_line, found)) or "No problems found.")
    return Exit.CHANGES_NEEDED if found else Exit.DONE


@click.command()
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write it here.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 3 if that file is out of date.")
@json_option
def render(out: Path | None, check: bool, as_json: bool) -> int:
    """Print the board as Markdown.

    \b
    Examples:
      copair todo render --out BOARD.md
      copair todo render --out BOARD.md --check
    """
    if check and not out:
        raise Refused("--check needs the file to compare: --out FILE.")
    with the_board() as board:
        text = view.markdown(board.project_name, board.tasks(Filter()))
    content = f"{text}\n".encode()
    if out and check:
        return _check_rendered(out, content, as_json)
    if out:
        write_file(out, [content])
    if as_json:
        print_json({"markdown": text})
    elif not out:
        print(text)
    return Exit.DONE


def _check_rendered(file: Path, content: bytes, as_json: bool) -> int:
    try:
        is_current = file.is_file() and file.read_bytes() == content
    except OSError as error:
        raise Refused(f"Cannot read {file}: {error.strerror}.") from error
    if as_json:
        print_json({"file": file, "up_to_date": is_current})
    elif is_current:
        tell(f"{file} is up to date.")
    else:
        tell(f"{file} is missing or out of date. Run the same command without --check to write it.")
    return Exit.DONE if is_current else Exit.CHANGES_NEEDED


COMMANDS = (next_task, list_tasks, show, tests, validate, render)

"""The `todo` commands that change a task."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from copair.base.errors import Refused
from copair.base.text import listed
from copair.board import edits, picker, verification
from copair.board.model import POINTS, SEVERITIES, STARTED, STATUSES, Fields, Task
from copair.cli.board_access import own_name, the_board
from copair.cli.output import json_option, print_json, tell
from copair.cli.todo.shared import as_option, print_task, task_argument
from copair.cli.values import TEXT, names

note_option = click.option("--note", type=TEXT, help="Add a note.")
evidence_option = click.option("--evidence", type=TEXT, help="What was run, and what it showed.")
reason_option = click.option("--reason", type=TEXT, help="Why.")
_FIELD_OPTIONS = (
    click.option("--title", type=TEXT, help="What it is, in a line."),
    click.option("--desc", "description", type=TEXT, help="What is to be done."),
    click.option("--why", type=TEXT, help="What it is for."),
    click.option("--severity", type=click.Choice(SEVERITIES), help="How much it matters. [medium, for a new task]"),
    click.option("--points", type=click.Choice(POINTS), help="How large it is."),
    click.option("--exit", "exit_condition", type=TEXT, help="How one can tell that it is done."),
    click.option("--area", type=TEXT, help="The one part of the project that it is in."),
    click.option("--phase", type=TEXT, help="Its phase. A new one goes last."),
    click.option("--okr", type=TEXT, metavar="ID", help="The same as --phase; `none` clears it."),
    click.option(
        "--depends-on",
        "--parent",
        "dependencies",
        type=TEXT,
        multiple=True,
        metavar="IDS",
        help="Tasks that must be done first, separated by commas.",
    ),
    click.option("--parent-task", type=TEXT, metavar="ID", help="The task whose review found this one."),
    evidence_option,
    reason_option,
)


def field_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for a task's fields, and pass those given as `fields`. An empty one clears its field."""

    @wraps(command)
    def gathered(okr: str | None, **given: Any) -> None:
        if okr is not None:
            if given["phase"] is not None:
                raise Refused("Give --phase or --okr, not both.")
            given["phase"] = "" if okr == "none" else okr
        fields = {name: given.pop(name) for name in Task.__struct_fields__ if name in given}
        dependencies = fields.pop("dependencies")
        fields = {name: value or None for name, value in fields.items() if value is not None}
        if dependencies:
            fields["dependencies"] = names(dependencies)
        command(fields=fields, **given)

    for option in reversed(_FIELD_OPTIONS):
        gathered = option(gathered)
    return gathered


@click.command()
@click.argument("title_argument", metavar="[TITLE]", type=TEXT, required=False)
@field_options
@click.option("--id", "task_id", type=TEXT, metavar="ID", help="Use this id, and not the next one.")
@click.option("--from-job", metavar="JOB", help="File that job's findings, once each.")
@note_option
@as_option
@json_option
def add(
    title_argument: str | None,
    fields: Fields,
    task_id: str | None,
    from_job: str | None,
    note: str | None,
    name: str | None,
    as_json: bool,
) -> None:
    """Add a task. Only its title is required.

    \b
    Examples:
      copair todo add "Limit the cache" --severity high --depends-on SB-001,SB-002
      copair todo add --from-job 20270104-091500-123abcd --parent-task SB-001
    """
    if from_job:
        if title_argument or task_id or note or fields.keys() - {"parent_task", "area"}:
            raise Refused("--from-job takes only --parent-task and --area.")
        _file_findings(from_job, fields, name=name, as_json=as_json)
        return
    if title_argument and "title" in fields:
        raise Refused("Give the title as an argument or with --title, not both.")
    with the_board(name, write=True) as board:
        defaults = {"id": task_id or "", "title": title_argument or "", "severity": "medium"}
        task = edits.add(board, Task(**{**defaults, **fields}), note)
    print_task(task, as_json)


def _file_findings(job: str, fields: Fields, name: str | None, as_json: bool) -> None:
    from copair.cli.job_findings import file_from_job  # slow to import

    with the_board(name, write=True) as board:
        filed = file_from_job(board, job, fields.get("parent_task"), fields.get("area"))
    if as_json:
        print_json(filed)
        return
    for task in filed:
        print_task(task, as_json)
    if not filed:
        tell("That job has no findings left to file.")


@click.command()
@task_argument
@field_options
@note_option
@as_option
@json_option
def edit(task_id: str, fields: Fields, note: str | None, name: str | None, as_json: bool) -> None:
    """Change a task, or add a note. --depends-on replaces the whole list, and an empty value clears a field.

    \b
    Examples:
      copair todo edit SB-003 --depends-on SB-001,SB-002
      copair todo edit SB-001 --points 5 --note "The index needs rebuilding too."
    """
    if not (fields or note):
        raise Refused("Nothing to change. Pass a field or --note; see `copair todo edit --help`.")
    with the_board(name, write=True) as board:
        task = edits.edit(board, task_id, fields, note)
    print_task(task, as_json)


@click.command()
@task_argument
@click.argument("status", type=click.Choice([*STATUSES, "blocked", "unblocked"]), metavar="STATUS")
@evidence_option
@reason_option
@note_option
@as_option
@json_option
def move(task_id: str, status: str, note: str | None, name: str | None, as_json: bool, **details: str | None) -> None:
    """Move a task to backlog, in_progress, wait_for_roast, done or dropped.

    `blocked` needs a --reason and leaves the status as it is. `unblocked`, or any move, lifts it.

    \b
    Example:
      copair todo move SB-001 blocked --reason "Waiting for the API key."
    """
    given = {key: text for key, text in details.items() if text}
    with the_board(name, write=True) as board:
        if status == "blocked":
            reason = given.pop("reason", None)
            task = edits.block(board, task_id, reason, note, **given)
        elif status == "unblocked":
            task = edits.unblock(board, task_id, note, **given)
        else:
            task = edits.move(board, task_id, status, given, note=note, holder=own_name(name))
        if status in STARTED:
            unfinished = [wait.waits_on for wait in board.waits([task.id])]
            if unfinished:
                tell(f"{task.id} still waits on {listed(unfinished)}, so `todo next` will not offer it.")
    print_task(task, as_json)


@click.command()
@task_argument
@click.option("--take-over", is_flag=True, help="Even if another holds it.")
@as_option
@json_option
def claim(task_id: str, take_over: bool, name: str | None, as_json: bool) -> None:
    """Claim a task by its id.

    \b
    Example:
      copair todo claim SB-001 --take-over
    """
    with the_board(name, write=True) as board:
        task = picker.claim(board, task_id, take_over)
    print_task(task, as_json)


@click.command()
@task_argument
@as_option
@json_option
def release(task_id: str, name: str | None, as_json: bool) -> None:
    """Release a claimed task.

    \b
    Example:
      copair todo release SB-001
    """
    with the_board(name, write=True) as board:
        task = picker.release(board, task_id)
    print_task(task, as_json)


def _test_result_command(command_name: str, summary: str) -> click.Command:
    example = f'\b\nExample:\n  copair todo {command_name} SB-001 --evidence "what was run, and what it showed"'

    @click.command(command_name, help=f"{summary}\n\n{example}")
    @task_argument
    @evidence_option
    @as_option
    @json_option
    def mark(task_id: str, evidence: str | None, name: str | None, as_json: bool) -> None:
        with the_board(name, write=True) as board:
            task = verification.mark(board, task_id, evidence, end_to_end=command_name == "e2e")
        print_task(task, as_json)

    return mark


@click.command()
@task_argument
@click.argument("mark", type=click.Choice(["e2e"]), required=False)
@click.option("--e2e", "only_e2e", is_flag=True, help="The same as the word `e2e`.")
@reason_option
@as_option
@json_option
def untest(task_id: str, mark: str | None, only_e2e: bool, reason: str | None, name: str | None, as_json: bool) -> None:
    """Clear the `tested` and `e2e` marks. With `e2e`, keep `tested`.

    \b
    Examples:
      copair todo untest SB-001 e2e
      copair todo untest SB-001 --reason "The test could not fail."
    """
    with the_board(name, write=True) as board, board.writing():
        why = (reason or "it was taken back").rstrip(".")
        verification.clear_tests(board, board.get(task_id), why, only_e2e=only_e2e or mark == "e2e")
        task = board.get(task_id)
    print_task(task, as_json)


@click.command()
@task_argument
@click.option("--force", is_flag=True, help="Even if other tasks refer to it.")
@reason_option
@as_option
@json_option
def rm(task_id: str, force: bool, reason: str | None, name: str | None, as_json: bool) -> None:
    """Remove a task. Its history keeps what it held, and the reason.

    \b
    Example:
      copair todo rm SB-001 --reason "The same as SB-002."
    """
    with the_board(name, write=True) as board:
        task = edits.remove(board, task_id, force, reason)
    if as_json:
        print_json(task)
    else:
        tell(f"Removed {task.id}.")


set_fields = click.Command(
    "set",
    params=edit.params,
    callback=edit.callback,
    help="The same as `edit`.\n\n\b\nExample:\n  copair todo set SB-001 --severity high",
)
tested = _test_result_command("tested", "Record that a task's tests were run and pass.")
e2e = _test_result_command("e2e", "Record that a tested task was walked through as its user would.")
COMMANDS = (add, edit, set_fields, move, claim, release, tested, e2e, untest, rm)

"""`copair todo phase`, and `copair todo okr`, which has other words for the same records."""

from itertools import count

import click

from copair.base.errors import Refused
from copair.board import edits
from copair.board.board import Board
from copair.board.model import Fields, Filter
from copair.cli.board_access import the_board
from copair.cli.output import json_option, print_json, print_table
from copair.cli.todo.shared import as_option
from copair.cli.values import TEXT

action_argument = click.argument("action", type=click.Choice(["list", "add", "edit", "done", "open"]), default="list")
position_option = click.option(
    "--position", type=click.IntRange(-(10**9), 10**9), metavar="N", help="Lower comes sooner. [last]"
)


@click.command()
@action_argument
@click.argument("phase_name", metavar="[NAME]", type=TEXT, required=False)
@click.option("--goal", type=TEXT, help="What is true when it is done.")
@click.option("--label", type=TEXT, help="A longer name for it.")
@position_option
@as_option
@json_option
def phase(action: str, phase_name: str | None, name: str | None, as_json: bool, **given: object) -> None:
    """List, add, edit, close or reopen phases. Tasks of a later open phase come after the others.

    \b
    Example:
      copair todo phase add beta --goal "Ten teams use it"
    """
    with the_board(name, write=action != "list") as board:
        if action != "list":
            _change(board, action, phase_name, given)
        _print_phases(board, as_json)


@click.command()
@action_argument
@click.argument("phase_name", metavar="[ID]", type=TEXT, required=False)
@click.option("--id", "given_id", type=TEXT, metavar="ID", help="The same as ID. [for a new one, the next OKR-N]")
@click.option("--name", "--label", "label", type=TEXT, help="What it is called.")
@click.option("--description", "--goal", "goal", type=TEXT, help="What is true when it is met.")
@position_option
@as_option
@json_option
def okr(
    action: str, phase_name: str | None, given_id: str | None, name: str | None, as_json: bool, **given: object
) -> None:
    """The same as `phase`, for those who call phases objectives.

    \b
    Examples:
      copair todo okr add --name "Beta" --description "Ten teams use it"
      copair todo okr done OKR-1
    """
    if phase_name and given_id:
        raise Refused("Give the id as an argument or with --id, not both.")
    phase_name = phase_name or given_id
    with the_board(name, write=action != "list") as board:
        if action == "add":
            _add_objective(board, phase_name, given)
        elif action != "list":
            _change(board, action, phase_name, given)
        _print_phases(board, as_json)


def _change(board: Board, action: str, phase_name: str | None, given: Fields) -> None:
    is_known = any(known.name == phase_name for known in board.phases())
    if not phase_name or not (is_known or action == "add"):
        raise Refused("The phase name is missing or unknown. `copair todo phase` lists the phases.")
    fields = {key: value for key, value in given.items() if value is not None}
    if action in ("done", "open"):
        fields["status"] = action
    edits.set_phase(board, phase_name, **fields)


def _add_objective(board: Board, phase_name: str | None, given: Fields) -> None:
    if not (phase_name or given["label"]):
        raise Refused("An objective needs a name. Pass --name TEXT.")
    with board.writing():
        taken = {known.name for known in board.phases()}
        if phase_name in taken:
            raise Refused(f"The id {phase_name!r} is already in use. `copair todo okr edit` changes an objective.")
        numbered = (f"OKR-{number}" for number in count(len(taken) + 1))
        _change(board, "add", phase_name or next(new for new in numbered if new not in taken), given)


def _print_phases(board: Board, as_json: bool) -> None:
    if as_json:
        print_json(board.phases())
        return
    rows = [("PHASE", "POSITION", "STATUS", "LEFT", "LABEL", "GOAL")]
    for each in board.phases():
        left = board.count(Filter(phase=each.name, only_open=True))
        rows.append((each.name, str(each.position), each.status, str(left), each.label or "", each.goal or ""))
    print_table(rows)


COMMANDS = (phase, okr)

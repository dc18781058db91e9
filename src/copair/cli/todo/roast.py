"""`copair todo roast`."""

from pathlib import Path

import click

from copair.base.project import find_project
from copair.board import roasts
from copair.cli.board_access import the_board
from copair.cli.output import json_option, print_json
from copair.cli.todo.shared import as_option, task_argument
from copair.cli.values import TEXT, names
from copair.cli.views.tasks import card


@click.command()
@task_argument
@click.option("--file", type=TEXT, required=True, metavar="PATH", help="The file that holds the review.")
@click.option("--filed", type=TEXT, multiple=True, metavar="IDS", help="The tasks that came of it, or `none`.")
@click.option("--dismissed", type=TEXT, help="What was rejected, and why.")
@click.option("--score", type=click.FloatRange(0, 10**9), metavar="N", help="The reviewer's score.")
@click.option("--criticals", type=click.IntRange(0, 10**9), metavar="N", help="How many findings were critical.")
@as_option
@json_option
def roast(task_id: str, file: str, filed: tuple[str, ...], name: str | None, as_json: bool, **outcome: object) -> None:
    """Record a review of a task, and what came of it. The same --file updates the same round.

    It calls no model. `copair roast --task ID` has the other agent review a task.

    \b
    Example:
      copair todo roast SB-001 --file review.md --filed SB-002,SB-003 --dismissed "F3 cannot happen."
    """
    filed_ids = None
    if filed:
        filed_ids = [task for task in names(filed) if task != "none"]
    with the_board(name, write=True) as board:
        task = roasts.record(board, task_id, file=Path(file), root=find_project().root, filed=filed_ids, **outcome)
    if as_json:
        print_json(task)
    else:
        print(card(task))

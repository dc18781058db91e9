"""`copair roast`."""

from pathlib import Path
from typing import get_args

import click

from copair.base.environment import refuse_inside_job
from copair.base.errors import Exit, Refused
from copair.base.project import find_project
from copair.cli.board_access import the_board
from copair.cli.options import JobOptions, job_options
from copair.cli.output import print_json
from copair.cli.start import start_job
from copair.cli.text_input import MAX_TEXT_BYTES, file_text, required_text
from copair.cli.values import TEXT, names
from copair.cli.views.tasks import card
from copair.config.model import AGENTS, AgentName
from copair.workflows.roast import record
from copair.workflows.roast.model import Mode
from copair.workflows.roast.prepare import Options, prepare

TASKS_IN_A_RUN = 10


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--ask", metavar="TEXT", help="The request, as the user put it; - reads stdin.")
@click.option("--file", "ask_file", metavar="PATH", help="Read the request from a file.")
@click.option(
    "--mode", type=click.Choice(get_args(Mode)), help="What the work is. [by what is given: files are a plan]"
)
@click.option(
    "--task",
    "tasks",
    multiple=True,
    metavar="IDS",
    help=f"Tasks of the board. [for a run, the last {TASKS_IN_A_RUN} done]",
)
@click.option("--web", is_flag=True, help="Search the web first, as question mode always does.")
@click.option("--agent", type=click.Choice(AGENTS), help="Who roasts. [not the host]")
@click.option("--fresh", is_flag=True, help="Start this mode's thread over.")
@click.option("--dismiss", metavar="JOB/FINDING", help="Record that a finding is dismissed, and start nothing.")
@click.option("--reason", type=TEXT, help="Why it is dismissed.")
@job_options
def roast(
    job: JobOptions,
    files: tuple[str, ...],
    ask: str | None,
    ask_file: str | None,
    mode: Mode | None,
    tasks: tuple[str, ...],
    web: bool,
    agent: AgentName | None,
    fresh: bool,
    dismiss: str | None,
    reason: str | None,
) -> int:
    """Have the other agent attack the reasoning in a plan, a finished task, a series of tasks or an open question.

    \b
    Examples:
      copair roast docs/plan.md --ask "Make checkout survive a payment outage"
      copair roast --task SB-012 --ask "Is this really done?"
    """
    if dismiss or reason:
        return _dismiss(dismiss or "", reason, job.as_json)
    if ask is None and ask_file is None:
        raise Refused('Say what the work is meant to achieve, or ask your question: --ask "TEXT", or --file PATH.')
    text = required_text(ask, ask_file, "the request")
    task_ids = names(tasks)
    documents = {Path(name): file_text(name) for name in files}
    for path, content in documents.items():
        if not content:
            raise Refused(f"{path} is empty, so there is nothing to roast.")
    cards = {}
    if task_ids or (mode == "run" and not files):
        cards = _cards(task_ids)
    if sum(map(len, (*documents.values(), *cards.values()))) > MAX_TEXT_BYTES:
        raise Refused(f"The work is over {MAX_TEXT_BYTES:,} characters, which is the limit.")
    options = Options(mode=mode, ask=text, files=documents, tasks=cards, agent=agent, with_web=web, fresh=fresh)
    return start_job("roast", job, lambda setup: prepare(setup, options))


def _cards(task_ids: list[str]) -> dict[str, str]:
    """Return the text of these tasks by id or, given none, that of the tasks that were done last."""
    with the_board() as board:
        tasks = [board.get(name) for name in task_ids]
        if not tasks:
            tasks = list(reversed(board.last_done(TASKS_IN_A_RUN)))
    if not tasks:
        raise Refused("The board has no finished task. Name some with --task.")
    return {task.id: card(task) for task in tasks}


def _dismiss(name: str, reason: str | None, as_json: bool) -> int:
    refuse_inside_job()
    job_id, _, finding = name.rpartition("/")
    if not (job_id and "/" not in job_id and reason and reason.strip()):
        raise Refused(
            "Nothing was dismissed. Name a finding and a reason: copair roast --dismiss JOB/F1 --reason TEXT."
        )
    result = record.add_fates(find_project(), job_id, {finding: f"dismissed: {reason}"})
    if as_json:
        print_json({"record": result.record, "fates": result.fates})
    else:
        print(f"Recorded in {result.record}.")
    return Exit.DONE

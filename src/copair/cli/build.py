"""`copair plan` and `copair build`."""

from functools import partial

import click

from copair.base.errors import Refused
from copair.base.project import find_project
from copair.board import picker
from copair.cli.board_access import the_board
from copair.cli.build_options import no_run_option, role_options, scope_option
from copair.cli.check_options import check_options
from copair.cli.options import JobOptions, inherit_mcp_option, job_options
from copair.cli.start import law_of_session, start_job
from copair.cli.text_input import file_text, free_text
from copair.workflows.build import board_tasks, review_findings
from copair.workflows.build.prepare import Options, prepare
from copair.workflows.build.roles import RoleOptions
from copair.workspace.check_options import CheckOptions


@click.command()
@click.argument("task", required=False)
@click.option("--file", metavar="PATH", help="Read the task from a file.")
@click.option("--from", "document", metavar="FILE", help="Take this plan or spec to consensus.")
@role_options
@job_options
def plan(
    job: JobOptions,
    roles: RoleOptions,
    rounds: int | None,
    task: str | None,
    file: str | None,
    document: str | None,
) -> int:
    """Have one agent plan a task and the other review the plan, then wait for your approval.

    \b
    Examples:
      copair plan "Move sessions from cookies to Redis"
      copair plan --from docs/spec.md
    """
    task_text = free_text(task, file)
    document_text = _read_document(document)
    if not (task_text or document_text):
        raise Refused(
            "Give the task as an argument, with --file PATH or on stdin with `-`, or a plan with --from FILE."
        )
    options = Options(task_text, roles, rounds=rounds, document=document_text)
    return start_job("plan", job, lambda setup: prepare(setup, options))


@click.command()
@click.argument("task", required=False)
@click.option("--file", metavar="PATH", help="Read the task from a file.")
@click.option("--task", "task_id", metavar="ID", help="Build this task of the board, and close it on approval.")
@click.option("--plan", "document", metavar="FILE", help="Start from this plan.")
@click.option("--no-plan", is_flag=True, help="Skip planning. Needs --scope.")
@scope_option
@click.option(
    "--fix",
    is_flag=True,
    help="Fix the open findings of a review, whose job is TASK; or review your current change, and fix what blocks.",
)
@click.option("--go", is_flag=True, help="Do not stop after the plan, or for checks that fail at the start.")
@click.option("--save-plan", is_flag=True, help="Make the plan part of the change, as a file under docs/plans.")
@no_run_option
@inherit_mcp_option
@check_options
@partial(role_options, takes_manual=True)
@job_options
def build(
    job: JobOptions,
    roles: RoleOptions,
    rounds: int | None,
    checks: CheckOptions,
    task: str | None,
    file: str | None,
    document: str | None,
    task_id: str | None,
    no_plan: bool,
    scope: tuple[str, ...],
    fix: bool,
    go: bool,
    save_plan: bool,
    no_run: bool,
) -> int:
    """Plan a task, build it in a workspace, check it and review it, then wait for your approval.

    Your files are untouched until `copair approve`.

    \b
    Examples:
      copair build --check "make test" "Add a size limit to the cache"
      copair build --no-plan --scope "src/cache/" --scope "tests/" "Evict by age too"
      copair build --implementer manual --no-plan --scope "src/" "Evict by age too"
      copair build --fix --check "make test"
      copair build --fix 20270104-091500-123abcd
    """
    task_text = free_text(task, file)
    document_text = _read_document(document)
    review = None
    if fix:
        review = review_findings.review_named(find_project(), task_text)
    if task_id:
        with the_board() as board:
            board_task = picker.require_startable(board, task_id, or_held_by="job:")
        task_id = board_task.id
        task_text = f"{board_tasks.as_request(board_task)}\n\n{task_text}".strip()
    if document_text and (no_plan or fix):
        raise Refused("--plan cannot be used with --no-plan or --fix.")
    has_scope = any(pattern.strip() for pattern in scope)
    if no_plan and not (fix or has_scope):
        raise Refused("--no-plan needs --scope to say which files may change, as in --scope 'src/*.py'.")
    if not (task_text or document_text or fix):
        raise Refused("Give the task as an argument, with --file PATH or on stdin with `-`; or use --plan or --fix.")
    options = Options(
        task=task_text,
        roles=roles,
        rounds=rounds,
        document=document_text,
        checks=checks,
        no_plan=no_plan,
        scope=list(scope),
        fix=fix,
        review=review,
        go=go,
        task_id=task_id,
        save_plan=save_plan,
        no_run=no_run,
        law=law_of_session(),
    )
    return start_job("build", job, lambda setup: prepare(setup, options))


def _read_document(name: str | None) -> str | None:
    if name is None:
        return None
    text = file_text(name)
    if not text:
        raise Refused(f"{name} is empty.")
    return text

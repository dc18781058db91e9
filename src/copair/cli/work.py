"""`copair work`."""

import click

from copair.cli.board_access import area_option, the_board
from copair.cli.build_options import no_run_option, role_options, scope_option
from copair.cli.check_options import check_options
from copair.cli.options import JobOptions, inherit_mcp_option, job_options
from copair.cli.start import law_of_session, start_job
from copair.cli.values import names
from copair.workflows.build import prepare as build
from copair.workflows.build.roles import RoleOptions
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.work.prepare import Options, prepare
from copair.workspace.check_options import CheckOptions


@click.command()
@area_option
@click.option("--parallel", type=click.IntRange(1, 32), metavar="N", help="How many tasks at once. [2]")
@click.option("--max-tasks", type=click.IntRange(min=1), metavar="N", help="Take no more than this many.")
@click.option("--branch", "name", metavar="NAME", help="The integration branch. [copair/work-JOB]")
@click.option("--remote", metavar="NAME", help="Share that branch through this git remote.")
@click.option("--no-plan", is_flag=True, help="Skip planning. Without --scope, any file may change.")
@scope_option
@click.option("--go", is_flag=True, help="Build a risky plan too, and start though the checks fail.")
@click.option("--serial-checks", is_flag=True, help="Run one task's checks at a time.")
@click.option("--save-plan", is_flag=True, help="Make each plan part of its commit, as a file under docs/plans.")
@no_run_option
@inherit_mcp_option
@check_options
@role_options
@job_options
def work(
    job: JobOptions,
    roles: RoleOptions,
    rounds: int | None,
    checks: CheckOptions,
    areas: tuple[str, ...],
    parallel: int | None,
    max_tasks: int | None,
    name: str | None,
    remote: str | None,
    no_plan: bool,
    scope: tuple[str, ...],
    go: bool,
    serial_checks: bool,
    save_plan: bool,
    no_run: bool,
) -> int:
    """Build the board's tasks side by side onto one branch, then wait for you with a report.

    Your branch and files are untouched until `copair approve`.

    \b
    Examples:
      copair work --check "make test" --parallel 3 --background
      copair work --area api --remote origin --branch team/night
    """
    each_build = build.Options(
        task="",
        roles=roles,
        rounds=rounds,
        checks=checks,
        no_plan=no_plan,
        scope=list(scope),
        go=go,
        save_plan=save_plan,
        no_run=no_run,
        law=law_of_session(),
    )
    options = Options(
        build=each_build,
        areas=names(areas),
        parallel=parallel,
        max_tasks=max_tasks,
        branch=name,
        remote=remote,
        serial_checks=serial_checks,
    )

    def prepare_run(setup: JobSetup) -> PreparedJob:
        with the_board() as board:
            return prepare(setup, board, options)

    return start_job("work", job, prepare_run)

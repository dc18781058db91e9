"""`copair work`."""

from pathlib import Path

import click
from msgspec.structs import replace

from copair.board.model import Filter
from copair.board.opening import board_name
from copair.build.prepare import Options, prepare
from copair.build.roles import Casting
from copair.cli.build import role_options
from copair.cli.check_options import check_options
from copair.cli.options import JobOptions, job_options
from copair.cli.starting import new_job, start_job
from copair.cli.todo.shared import area_option, names, the_board
from copair.config import layers
from copair.errors import Refused
from copair.git import revisions
from copair.git.store import Store
from copair.hosts.confined import refuse_if_confined
from copair.jobs import spending
from copair.project import locate
from copair.work import branch, syncing
from copair.work.model import Request
from copair.workspace.check_options import CheckOptions


@click.command()
@area_option
@click.option("--parallel", type=click.IntRange(1, 32), metavar="N", help="How many tasks at once. [2]")
@click.option("--max-tasks", type=click.IntRange(min=1), metavar="N", help="Take no more than this many.")
@click.option("--branch", "name", metavar="NAME", help="The integration branch. [copair/work-JOB]")
@click.option("--remote", metavar="NAME", help="Share that branch through this git remote.")
@click.option("--no-plan", is_flag=True, help="Skip planning. Without --scope, any file may change.")
@click.option("--scope", multiple=True, metavar="PATTERN", help="The paths that may change, as in .gitignore.")
@click.option("--go", is_flag=True, help="Build a risky plan too, and start though the checks fail.")
@click.option("--serial-checks", is_flag=True, help="Run one task's checks at a time.")
@click.option("--save-plan", is_flag=True, help="Make each plan part of its commit, as a file under docs/plans.")
@check_options
@role_options
@job_options
def work(
    job: JobOptions,
    casting: Casting,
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
) -> int:
    """Build the board's tasks side by side onto one branch, then wait for you with a report.

    Your branch and files are untouched until `copair approve`.

    \b
    Examples:
      copair work --check "make test" --parallel 3 --background
      copair work --area api --remote origin --branch team/night
    """
    if remote:
        refuse_if_confined("push to a remote")
        if not name:
            raise Refused("--remote needs --branch NAME, the same on every machine.")
    project, chosen_areas = locate(Path.cwd()), _areas(names(areas))
    options = Options(
        "",
        casting,
        job.host,
        job.overrides,
        job.widening,
        rounds,
        None,
        checks,
        no_plan,
        list(scope),
        go=go,
        save_plan=save_plan,
    )
    with new_job(project, job.host) as folder:
        common = prepare(store := Store.create(project, folder.store), options)
        spending.refuse_unenforceable(job.limits, [common.roles.implementer.agent, common.roles.reviewer.agent])
        target = branch.chosen(store, name or f"copair/work-{folder.id}", remote)
        if name and not remote and branch.exists(store, target):
            refuse_if_confined(f"add to {name}, which is a branch already")
        with the_board() as board:
            syncing.require_integrated_work(board, store, target)
        is_behind = not revisions.contains(store, target.first_tip, common.start.head or "")
        notices = [
            *common.notices,
            *["Your uncommitted changes are no part of this run."] * (not common.start.clean),
            *[f"{target.name} lacks your latest commits, so its tasks were built without them."] * is_behind,
            *["No check was run. Give one with --check."] * (not common.checks.commands),
        ]
        in_turn = serial_checks or common.checks.one_at_a_time
        common = replace(common, checks=replace(common.checks, one_at_a_time=in_turn), notices=notices)
        settings = layers.load(project).values.work
        parallel = parallel or settings.parallel
        request = Request(
            common, target, chosen_areas, parallel, max_tasks, settings.lease_seconds, board_name(project)
        )
        return start_job(folder, project, "work", f"the board, onto {target.name}", request, job, once=name)


def _areas(given: list[str]) -> list[str]:
    """Also refuses a board on which there is nothing to do."""
    with the_board() as board:
        if outside := [area for area in given if board.areas and area not in board.areas]:
            raise Refused(f"This session's loop keeps it out of {', '.join(outside)}.")
        areas = given or board.areas
        if not board.count(Filter(areas, only_open=True)):
            where = f" in {', '.join(areas)}" if areas else ""
            raise Refused(f"No task is open{where}. `copair todo tests` lists the areas.")
        return areas

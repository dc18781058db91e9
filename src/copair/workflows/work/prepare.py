"""Everything that a run needs before it takes a task."""

from msgspec import Struct
from msgspec.structs import replace

from copair.base.environment import refuse_if_confined
from copair.base.errors import Refused
from copair.board.board import Board
from copair.board.lifecycle import board_name
from copair.board.model import Filter
from copair.git import revisions
from copair.workflows.build import prepare as build
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.work import board_sync, branch
from copair.workflows.work.model import Request


class Options(Struct, frozen=True):
    build: build.Options
    areas: list[str]
    parallel: int | None
    max_tasks: int | None
    branch: str | None
    remote: str | None
    serial_checks: bool


def prepare(setup: JobSetup, board: Board, options: Options) -> PreparedJob:
    if options.remote and not options.branch:
        raise Refused("--remote needs --branch NAME, the same on every machine.")
    store, areas = setup.store, _areas(board, options.areas)
    common = build.request_for(setup, options.build)
    target = branch.choose_target(store, options.branch or f"copair/work-{setup.folder.id}", options.remote)
    if target.existed and not options.remote:
        refuse_if_confined(f"add to {options.branch}, which is a branch already")
    board_sync.require_integrated_work(board, store, target)
    notices = list(common.notices)
    if not common.start.clean:
        notices.append("Your uncommitted changes are no part of this run.")
    if not revisions.contains(store, target.first_tip, common.start.head or ""):
        notices.append(f"{target.name} lacks your latest commits, so its tasks were built without them.")
    if not common.checks.commands:
        notices.append("No check was run. Give one with --check.")
    checks = replace(common.checks, one_at_a_time=options.serial_checks or common.checks.one_at_a_time)
    settings = setup.settings.values.work
    request = Request(
        build=replace(common, checks=checks, notices=notices),
        target=target,
        areas=areas,
        parallel=options.parallel or settings.parallel,
        max_tasks=options.max_tasks,
        lease_seconds=settings.lease_seconds,
        board=board_name(setup.project),
    )
    return PreparedJob(request, f"the board, onto {target.name}", identity=options.branch)


def _areas(board: Board, given: list[str]) -> list[str]:
    """Return the areas to work in. Refuse a board on which there is nothing to do."""
    if outside := [area for area in given if board.areas and area not in board.areas]:
        raise Refused(f"This session's loop keeps it out of {', '.join(outside)}.")
    areas = given or board.areas
    if not board.count(Filter(areas, only_open=True)):
        where = f" in {', '.join(areas)}" if areas else ""
        raise Refused(f"No task is open{where}. `copair todo tests` lists the areas.")
    return areas

"""Runs a reviewer's script in the sandbox, each time in a clean workspace."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from copair.base.text import duration
from copair.jobs.job import Job
from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.model import Request
from copair.workspace.sides import Side, Sides, Version

if TYPE_CHECKING:
    from copair.workspace.workspaces import Workspaces

RUNS_ON_EACH_SIDE = 2
MAX_OUTPUT_CHARACTERS = 4000

Tick = Callable[[], None]


def sides_of(job: Job, request: Request, resources: ExitStack) -> Sides | None:
    """Return the sides of a review job's change, or None if it runs no code."""
    run, evidence = request.run, request.evidence
    if run is None:
        return None

    def open_workspaces() -> "Workspaces":
        from copair.workspace.check_options import JobChecks
        from copair.workspace.workspaces import Workspaces

        checks = JobChecks(timeout_seconds=run.seconds, workspace=run.workspace)
        return resources.enter_context(Workspaces(job, request.source, (run.head, None), checks, request.permissions))

    versions: dict[Side, Version] = {"new": Version(evidence.tree, run.head)}
    if not evidence.whole_files:
        versions["old"] = Version(evidence.base_tree, request.base or run.head)
    return Sides(open_workspaces, versions, evidence.withheld)


def run_twice_on_each_side(sides: Sides, script: str, seconds: float, on_tick: Tick) -> dict[Side, list[ScriptRun]]:
    return {
        side: [run_once(sides, side, script, seconds=seconds, on_tick=on_tick) for _ in range(RUNS_ON_EACH_SIDE)]
        for side in sides.versions
    }


def run_once(sides: Sides, side: Side, script: str, *, seconds: float, on_tick: Tick) -> ScriptRun:
    from copair.agents.tools.toolbox import OutputBuffer
    from copair.sandbox import shell

    output = OutputBuffer(MAX_OUTPUT_CHARACTERS)
    with sides.fresh_shell(side, on_tick) as runner:
        started = time.monotonic()
        code = runner.run(shell.script(script), seconds, output.add, on_tick, keeps_colour=False)
        elapsed = round(time.monotonic() - started, 1)
    if code is None:
        output.add(f"[stopped after {duration(seconds)}]")
    return ScriptRun(exit_code=code, output=output.text().replace(f"{runner.folder}/", ""), seconds=elapsed)

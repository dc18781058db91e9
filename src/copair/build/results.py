"""A job's result so far, which is also its handoff note."""

from collections.abc import Sequence
from typing import Any, Literal

from copair import records
from copair.build.model import Request, Result
from copair.errors import Exit
from copair.jobs import spending
from copair.jobs.job import Job, Outcome
from copair.secrets import mask
from copair.workspace.check_options import widened


def publish(
    job: Job, request: Request, stage: Literal["checks", "plan", "build"], notices: Sequence[str] = (), **details: Any
) -> Result:
    """Whoever looks at the job sees this until there is a newer one."""
    roles = request.roles
    building = (
        {"implementer": roles.implementer, "reviewer": roles.reviewer}
        if job.kind == "build"
        else {"reviewer": roles.plan_reviewer}
    )
    result = Result(
        task=request.task,
        roles={role: speaker.agent for role, speaker in {"lead": roles.lead, **building}.items()},
        independent=roles.independent,
        stage=stage,
        plan_saved=request.save_plan,
        fail_on=request.fail_on,
        check_commands=[mask(command) for command in request.checks.commands],
        widened=widened(request.widening, request.checks),
        notices=list(dict.fromkeys([*request.notices, *notices])),
        usage=spending.total(spending.entries(job.folder)),
        **details,
    )
    records.write(job.folder.handoff_file, result)
    return result


def outcome_of(result: Result) -> Outcome:
    return Outcome(result, Exit.DONE, result.outcome or f"at its {result.stage}")

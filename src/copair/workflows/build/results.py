"""A job's result so far, which is also its handoff note."""

from collections.abc import Sequence
from typing import Any, Literal

from copair.base import records
from copair.base.errors import Exit
from copair.base.secrets import mask
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.workflows.build.model import Request, Result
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
        roles={role: model_choice.agent for role, model_choice in {"lead": roles.lead, **building}.items()},
        independent=roles.independent,
        stage=stage,
        plan_saved=request.save_plan,
        fail_on=request.fail_on,
        check_commands=[mask(command) for command in request.checks.commands],
        widened=widened(request.permissions, request.checks),
        notices=list(dict.fromkeys([*request.notices, *notices])),
        usage=usage_log.total(usage_log.entries(job.folder)),
        **details,
    )
    records.write(job.folder.handoff_file, result)
    return result


def outcome_of(result: Result) -> Outcome:
    return Outcome(result, Exit.DONE, result.outcome or f"at its {result.stage}")

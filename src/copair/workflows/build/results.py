"""Publishes a plan's or a build's result so far, which is also the job's handoff note."""

from collections.abc import Sequence
from typing import Any

from copair.base import records
from copair.base.errors import Exit
from copair.base.secrets import mask
from copair.jobs import usage_log
from copair.jobs.job import Job, Outcome
from copair.workflows.build.model import ImplementerName, JobStage, Request, Result
from copair.workspace.check_options import widened


def publish(
    job: Job,
    request: Request,
    stage: JobStage,
    notices: Sequence[str] = (),
    next_step: str | None = None,
    **details: Any,
) -> Result:
    """Write the result that `copair jobs show` prints until there is a newer one. `details` are fields of `Result`.

    If the job has begun `next_step` before, it is replaying, and the result that it wrote later stays.
    """
    roles = request.roles
    agents: dict[str, ImplementerName] = {"lead": roles.lead.agent}
    if job.kind == "build":
        agents["implementer"] = roles.implementer_name
        agents["reviewer"] = roles.reviewer.agent
    else:
        agents["reviewer"] = roles.plan_reviewer.agent
    result = Result(
        task=request.task,
        roles=agents,
        independent=roles.independent,
        stage=stage,
        plan_saved=request.save_plan,
        fail_on=request.fail_on,
        check_commands=[mask(command) for command in request.checks.commands],
        widened=widened(request.permissions, request.checks),
        notices=list(dict.fromkeys([*request.notices, *notices])),
        usage=usage_log.spent_by(job.folder),
        **details,
    )
    is_replay = next_step is not None and (job.folder.steps / next_step).exists()
    if not is_replay:
        records.write(job.folder.handoff_file, result)
    return result


def outcome_of(result: Result) -> Outcome:
    return Outcome(result, Exit.DONE, result.outcome or f"at its {result.stage}")

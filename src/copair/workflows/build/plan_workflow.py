"""The plan job: consensus, the user's approval, and a file under docs/plans."""

from msgspec.structs import replace

from copair.base.errors import Failure
from copair.base.records import write_bytes
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.build import plans
from copair.workflows.build.model import Plan, Request
from copair.workflows.build.planning import Planning
from copair.workflows.build.results import outcome_of


def run(job: Job, request: Request) -> Outcome:
    planning = Planning(job, request)
    planning.until_approved(lambda plan, _: f"Save this plan as {plan.path}?")
    if plan := planning.plan:
        planning.plan = job.step("save", Plan, lambda _: _save(request, plan))
    return outcome_of(replace(planning.result(), applied=plan is not None))


def _save(request: Request, plan: Plan) -> Plan:
    """A file that has taken its name since is left alone, unless it is this plan from a run that was killed."""
    root, text = request.source.root, plans.as_markdown(plan).encode()
    folder = (root / plan.path).parent
    if not folder.resolve().is_relative_to(root):
        raise Failure("storage", f"{folder} leads out of the project, so the plan was not saved.")
    folder.mkdir(parents=True, exist_ok=True)
    taken = {
        str(file.relative_to(root)) for file in folder.iterdir() if not file.is_file() or file.read_bytes() != text
    }
    if plan.path in taken:
        plan = replace(plan, path=plans.free_path(request.settings.plans, request.day, plan.title, taken))
    write_bytes(root / plan.path, text)
    plans.remember_approved(request.source, plan)
    return plan


PLAN = Workflow(Request, run)

"""The plan job: rounds of drafting and review, the user's approval, and a file under docs/plans."""

from msgspec.structs import replace

from copair.base.errors import Failure
from copair.base.records import write_bytes
from copair.jobs.job import Job, Outcome
from copair.jobs.workflow import Workflow
from copair.workflows.build import plans
from copair.workflows.build.model import Plan, Request
from copair.workflows.build.planner import Planner
from copair.workflows.build.results import outcome_of


def run(job: Job, request: Request) -> Outcome:
    request = request.in_checkout_of(job)
    planner = Planner(job, request)
    planner.run(lambda plan, _: f"Save this plan as {plan.path}?")
    plan = planner.plan
    if plan:
        planner.plan = job.step("save", Plan, lambda _: _save(request, plan))
    return outcome_of(replace(planner.result(), applied=plan is not None))


def _save(request: Request, plan: Plan) -> Plan:
    """Write the plan's file, under another name if a different file has taken its own since.

    A file with the same text is this plan, from a run that was killed.
    """
    root = request.source.root
    text = plans.as_markdown(plan).encode()
    folder = (root / plan.path).parent
    if not folder.resolve().is_relative_to(root):
        raise Failure("storage", f"The plan was not saved, because {folder} leads out of the project.")
    folder.mkdir(parents=True, exist_ok=True)
    taken = {
        str(file.relative_to(root)) for file in folder.iterdir() if not file.is_file() or file.read_bytes() != text
    }
    if plan.path in taken:
        path = plans.free_path(request.settings.plans, day=request.day, title=plan.title, taken=taken)
        plan = replace(plan, path=path)
    write_bytes(root / plan.path, text)
    plans.remember_approved(request.source, plan)
    return plan


PLAN = Workflow(Request, run)

"""The fence of an agent that answers a question, and changes nothing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from copair.agents.turn import Fence
from copair.git.store import Store
from copair.jobs.job import Job
from copair.workflows.ask.model import Request
from copair.workspace.read_fence import read_fence
from copair.workspace.sides import Side, Sides, SideTree, workspaces_for_trials


@contextmanager
def fence_for(job: Job, request: Request) -> Iterator[Fence]:
    store, tree = Store(request.source, job.folder.store), request.start.tree
    with ExitStack() as resources:
        sides = _sides_of(job, request, store, resources)
        with read_fence(store, tree, request.withheld, request.dependencies, request.permissions, sides=sides) as fence:
            yield fence


def _sides_of(job: Job, request: Request, store: Store, resources: ExitStack) -> Sides | None:
    """Return the project as it stands for the new side, and its last commit for the old one."""
    if not request.runs_code:
        return None
    head = request.start.head
    versions: dict[Side, SideTree] = {"new": SideTree(request.start.tree, head)}
    if head:
        versions["old"] = SideTree(store.tree_of(head), head)
    open_workspaces = partial(
        workspaces_for_trials,
        job,
        request.source,
        head=head,
        settings=request.checks.workspace,
        carry=request.checks.carry,
        permissions=request.permissions,
        resources=resources,
    )
    return Sides(open_workspaces, versions, request.withheld)

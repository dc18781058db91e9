"""Finds the workflow for each kind of job. Each is imported only when it is needed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, assert_never, get_args

from copair.base.errors import Failure

if TYPE_CHECKING:  # every command imports this module
    from copair.jobs.folder import Record
    from copair.jobs.workflow import Workflow

Kind = Literal["review", "ask", "plan", "build", "work", "roast", "search", "research", "cite"]

KINDS: tuple[Kind, ...] = get_args(Kind)


def workflow_for(kind: Kind) -> Workflow[Any]:
    match kind:
        case "review":
            from copair.workflows.review.workflow import REVIEW

            return REVIEW
        case "ask":
            from copair.workflows.ask.workflow import ASK

            return ASK
        case "plan":
            from copair.workflows.build.plan_workflow import PLAN

            return PLAN
        case "build":
            from copair.workflows.build.workflow import BUILD

            return BUILD
        case "work":
            from copair.workflows.work.workflow import WORK

            return WORK
        case "roast":
            from copair.workflows.roast.workflow import ROAST

            return ROAST
        case "search":
            from copair.workflows.research.search_workflow import SEARCH

            return SEARCH
        case "research":
            from copair.workflows.research.workflow import RESEARCH

            return RESEARCH
        case "cite":
            from copair.workflows.research.cite_workflow import CITE

            return CITE
        case _:
            assert_never(kind)


def workflow_of(record: Record) -> Workflow[Any]:
    """Return the workflow that runs a job. A build that `copair work` started has its own, without a last gate."""
    if record.parent:
        from copair.workflows.work.child import TASK_BUILD

        return TASK_BUILD
    return workflow_for(kind_of(record))


def kind_of(record: Record) -> Kind:
    for kind in KINDS:
        if kind == record.kind:
            return kind
    raise Failure("storage", f"Job {record.id} is a {record.kind}, which this copair does not know. Upgrade to use it.")

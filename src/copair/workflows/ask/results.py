"""Makes an ask's result from its conversation and, for a writer, from the files."""

from msgspec.structs import replace

from copair.base.errors import Exit
from copair.base.text import count
from copair.git.change import changed_files, changed_paths
from copair.git.frozen import real_name
from copair.git.store import Store
from copair.jobs import usage_log
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job, Outcome
from copair.workflows.ask.model import Request, Result
from copair.workflows.review import authors
from copair.workspace import keys
from copair.workspace.check_options import widened
from copair.workspace.checks import describe_failures
from copair.workspace.writer import Writer


def result_of_writer(writer: Writer, request: Request, conversation: Conversation, *, step: str, before: str) -> Result:
    """Return the result with the files that really changed, whatever the writer's answer says."""
    job, store = writer.job, writer.workspaces.store

    def take_snapshot(_: object) -> str:
        after = writer.snapshot_of_work()
        authors.record(job.project, request.model_choice.agent, changed_files(store, before, after))
        return after

    after = job.step(step, str, take_snapshot)
    return replace(
        result_of(job, request, conversation),
        changed=changed_paths(store, before, after),
        base=before,
        tree=after,
        notices=[*request.notices, *writer.workspaces.state.notices],
    )


def with_keys(store: Store, result: Result) -> Result:
    assert result.base
    assert result.tree
    paths = keys.files_with_new_keys(store, result.base, result.tree)
    return replace(result, keys=paths, notices=[*keys.warnings(paths), *result.notices])


def result_of(job: Job, request: Request, conversation: Conversation) -> Result:
    return Result(
        answer=conversation.turns[-1].text,
        agent=request.model_choice.agent,
        model=conversation.turns[-1].model,
        effort=request.model_choice.effort,
        thread=request.thread,
        opened=sorted({real_name(path) for path in conversation.opened}),
        widened=widened(request.permissions, request.checks),
        notices=request.notices,
        usage=usage_log.spent_by(job.folder),
        refused=[command for turn in conversation.turns for command in turn.refused],
    )


def outcome_of(result: Result) -> Outcome:
    if describe_failures(result.checks):
        return Outcome(result, Exit.CHANGES_NEEDED, "checks_failing")
    return Outcome(result, Exit.DONE, f"{count(len(result.changed or []), 'file')} changed")

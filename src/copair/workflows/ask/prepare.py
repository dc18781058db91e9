"""Everything that an ask needs before a model is called."""

from msgspec import Struct

from copair.agents import drivers
from copair.agents.prompt import Material, compose, instructions
from copair.base.errors import Refused
from copair.base.project import Project
from copair.base.secrets import is_secret_file
from copair.base.text import listed, storable
from copair.config.model import AgentName, ExtraPermissions
from copair.git import revisions, snapshot
from copair.git.store import Store
from copair.jobs import threads
from copair.jobs.folder import JobFolder
from copair.workflows.ask.model import Request
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workspace.apply import CheckoutState, checkout_state
from copair.workspace.check_options import CheckOptions, JobChecks, choose_checks, current_folder, writer_notices
from copair.workspace.writer_prompts import (
    commands_for_prompt,
    folder_for_prompt,
    law_for_prompt,
    tools_for_prompt,
    writer_guidance,
)

LOGGED_COMMITS = 10
MAX_LOG_CHARACTERS = 8000


class Options(Struct, frozen=True):
    question: str
    attachments: dict[str, str]
    agent: AgentName | None
    profile: str | None
    thread: str | None
    session_thread: bool
    fresh: bool
    write: bool
    worktree: bool
    checks: CheckOptions
    law: str
    """The instructions of the calling session's loop, if it has one."""
    run: bool = True


def prepare(setup: JobSetup, options: Options) -> PreparedJob:
    setup.has_writer = options.write
    project, store, settings, permissions = setup.project, setup.store, setup.settings, setup.permissions
    agent, thread, notices = _agent_and_thread(setup, options)
    model_choice = setup.model(agent, options.profile or ("code" if options.write else "ask"))
    if project.git_dir:
        files = snapshot.of_files(store)
        start, dependencies = checkout_state(store, files.tree), files.dependencies
    elif options.write:
        raise Refused(f"{project.root} is not in a git repository, so copair could not tell what a writer changed.")
    else:
        start, dependencies = CheckoutState(store.empty_tree, head=None, branch=None), []
        notices.append("This folder is not in a git repository, so the agent saw only what was attached.")
    checks, check_notices = choose_checks(
        store, start.tree, settings, options.checks, options.question, in_workspace=options.worktree, from_project=False
    )
    notices += check_notices
    if options.write and not permissions.unrestricted:
        notices += writer_notices(agent, permissions)
        if hidden := [path for path in store.paths_in(start.tree) if is_secret_file(path, tracked=True)]:
            notices.append(f"Hidden from the writer and the checks, though git tracks it: {storable(listed(hidden))}.")
    if options.worktree and thread and not options.fresh:
        _refuse_to_leave_work_behind(project, thread)
    attached = [Material("attachment", f"File: {name}\n\n{text}") for name, text in options.attachments.items()]
    opening, guidance_notices = _opening(store, start, options, checks, permissions)
    if options.write:
        task, reminder = f"The task:\n\n{options.question}", instructions(__file__, "write-again")
    else:
        task, reminder = f"The question:\n\n{options.question}", instructions(__file__, "read-again")
    request = Request(
        source=project,
        model_choice=model_choice,
        opening=compose(*opening, *attached, task),
        follow_up=compose(reminder, *attached, task),
        thread=thread,
        fresh=options.fresh,
        write=options.write,
        worktree=options.worktree,
        checks=checks,
        start=start,
        withheld=setup.withheld(start.tree),
        dependencies=dependencies,
        permissions=permissions,
        timeouts=settings.values.limits,
        notices=notices + guidance_notices,
        runs_code=options.run and settings.values.review.run and project.git_dir is not None,
        takes_replies=options.write,
    )
    return PreparedJob(request, options.question)


def _agent_and_thread(setup: JobSetup, options: Options) -> tuple[AgentName, str | None, list[str]]:
    """Return whom to ask and in which thread, with notices. A thread keeps the agent that it began with."""
    project, host = setup.project, setup.options.host
    agent, thread = options.agent, options.thread
    notices: list[str] = []
    if thread is not None:
        threads.check_name(thread)
        if not options.fresh and (known := threads.find(project, thread)):
            threads.check_agent(known, agent or known.agent)
            agent = known.agent
    if agent is None:
        agent, notices = setup.usual_agent()
    if options.session_thread and thread is None:
        session = host and drivers.session_id(host)
        if not session:
            raise Refused("--session-thread works only inside a host's session. Name a thread with --thread NAME.")
        thread = f"{agent}-for-{session}"
    return agent, thread, notices


def _refuse_to_leave_work_behind(project: Project, thread: str) -> None:
    """Refuse a thread whose last job still waits. A new workspace would lack the edits that it remembers making."""
    if known := threads.find(project, thread):
        earlier = JobFolder.of(project, known.last_job)
        if earlier.record_file.exists() and earlier.stored().gate:
            raise Refused(
                f"This thread's work waits in job {earlier.id}. Continue it with `copair reply {earlier.id} TEXT`, "
                "approve or cancel it, or use another --thread."
            )


def _opening(
    store: Store, start: CheckoutState, options: Options, checks: JobChecks, permissions: ExtraPermissions
) -> tuple[list[str | Material], list[str]]:
    """Return the parts of a conversation's first prompt, and notices of any guidance that was left out."""
    log = ""
    if start.head:
        log = revisions.messages(store, None, start.head, LOGGED_COMMITS)[:MAX_LOG_CHARACTERS]
    history = Material("log", log, "The latest commits, newest first:")
    folder = folder_for_prompt(current_folder(store.project))
    if not options.write:
        return [instructions(__file__, "read"), folder, history], []
    guidance = writer_guidance(store.project, [])
    return [
        instructions(__file__, "write"),
        tools_for_prompt(permissions, in_workspace=options.worktree),
        Material("guidance", guidance.text, "The project's guidance. Follow it:"),
        law_for_prompt(options.law),
        commands_for_prompt(checks),
        folder,
        history,
    ], guidance.notices

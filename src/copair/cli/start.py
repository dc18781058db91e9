"""What every command that starts a job does first."""

from collections.abc import Callable
from contextlib import nullcontext

from copair.agents.host_sandbox import refuse_inside_sandbox
from copair.agents.sessions import sessions
from copair.base import records
from copair.base.environment import refuse_if_confined, refuse_inside_job
from copair.base.errors import Exit
from copair.base.project import Project, find_project
from copair.cli.follow import report
from copair.cli.job_lookup import project_of_jobs
from copair.cli.launch import launch
from copair.cli.options import JobOptions
from copair.cli.output import tell
from copair.cli.panel import open_panel
from copair.config.model import AgentName
from copair.hosts import programs
from copair.jobs import control
from copair.jobs.folder import JobFolder, find_job
from copair.workflows.job_setup import JobSetup, PreparedJob, new_job
from copair.workflows.registry import Kind


def refuse_to_start(host: AgentName | None = None) -> None:
    """Refuse to run inside a job or a host's sandbox. Otherwise, put the agents' programs on PATH."""
    refuse_inside_job()
    refuse_inside_sandbox(host)
    programs.extend_path()


def start_job(kind: Kind, job: JobOptions, prepare: Callable[[JobSetup], PreparedJob], form: str = "text") -> int:
    """Prepare a job, start it and follow it. If an unfinished job has the same request, report on that one."""
    project = find_project()
    refuse_to_start(job.common.host)
    with new_job(project, kind, job.common) as (setup, new_worker):
        prepared = prepare(setup)
        folder = setup.folder
        claim = None
        if prepared.identity is not None:
            key = records.digest([kind, project.first_root, prepared.identity])
            claim, duplicate = control.claim_request(project, key, folder)
            if duplicate:
                return _report_duplicate(duplicate, job)

        def start() -> None:
            with claim or nullcontext():
                new_worker.start(prepared.title, prepared.request, job.common.limits)
            folder.leave_reminders(project, sessions().values())
            if job.panel and not open_panel(project, folder.id):
                tell(f"There is no tmux or desktop terminal to open. Run `copair jobs watch {folder.id}` in another.")

        return launch(folder, start, background=job.background, as_json=job.as_json, form=form)


def _report_duplicate(duplicate: JobFolder, job: JobOptions) -> int:
    tell(f"Job {duplicate.id} already has this request, so no other was started.")
    if job.background and not job.as_json:
        print(duplicate.id)
        return Exit.DONE
    return report(duplicate, job.as_json)


def job_to_steer(name: str) -> tuple[JobFolder, Project]:
    """Find a job that the caller may answer, cancel or resume."""
    refuse_to_start()
    project = project_of_jobs()
    folder = find_job(project, name)
    if not folder.stored().confined:
        refuse_if_confined("steer a job that was started without --confined")
    return folder, project


def law_of_session() -> str:
    """Return the law of the loop that the calling session runs, which a writer is told too."""
    if not sessions():
        return ""
    from copair.hosts.loop.loops import law_for  # slow to import, and a review needs none of it

    return law_for(find_project(), list(sessions().values()))

"""What every command that starts a job does first."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from copair import records, worker
from copair.agents.sandboxed import refuse_inside_sandbox
from copair.cli.following import launch, report
from copair.cli.options import JobOptions
from copair.cli.output import tell
from copair.config.model import AgentName
from copair.errors import Exit
from copair.hosts import programs
from copair.hosts.confined import refuse_if_confined
from copair.hosts.panel import open_panel
from copair.jobs import control
from copair.jobs.folder import JobFolder, find_job
from copair.project import Project, locate, refuse_inside_job


def refuse_to_start(host: AgentName | None = None) -> None:
    refuse_inside_job()
    refuse_inside_sandbox(host)
    programs.extend_path()


def start_job(
    folder: JobFolder,
    project: Project,
    kind: str,
    title: str,
    request: object,
    job: JobOptions,
    form: str = "text",
    once: object = None,
) -> int:
    """While a job with the same `once` is unfinished, that one is named and no other starts."""
    claim = None
    if once is not None:
        claim, twin = control.claim_request(project, records.digest([kind, project.root, once]), folder)
        if twin:
            tell(f"Job {twin.id} already has this request, so no other was started.")
            if job.background and not job.as_json:
                print(twin.id)
                return Exit.DONE
            return report(twin, job.as_json)

    def start() -> None:
        with claim or nullcontext():
            worker.start(folder, project, kind, title, request, job.limits)
        if job.panel and not open_panel(project, folder.id):
            tell(f"There is no tmux or desktop terminal to open. Run `copair jobs watch {folder.id}` in another one.")

    return launch(folder, start, job.background, job.as_json, form)


def job_to_steer(name: str) -> tuple[JobFolder, Project]:
    refuse_to_start()
    folder = find_job(project := locate(Path.cwd()), name)
    if not folder.stored().confined:
        refuse_if_confined("steer a job that was started without --confined")
    return folder, project


@contextmanager
def new_job(project: Project, host: AgentName | None) -> Iterator[JobFolder]:
    """A folder in which to prepare a job. It is removed unless the job starts."""
    refuse_to_start(host)
    folder = JobFolder.create(project)
    try:
        yield folder
    finally:
        if not folder.record_file.exists():
            shutil.rmtree(folder.path, ignore_errors=True)

"""`copair jobs`.

The commands that start or stop a worker import what they need when they run, so that `list` and `show` stay quick.
"""

import os
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click
import msgspec

from copair.base.environment import refuse_inside_job
from copair.base.errors import Exit, Failure, Refused
from copair.base.project import Project, find_project
from copair.base.text import count, one_line, printable
from copair.cli.follow import kept_from_pruning, report
from copair.cli.job_lookup import project_of_jobs
from copair.cli.limit_options import limit_options
from copair.cli.output import (
    background_option,
    format_option,
    json_option,
    print_error,
    print_json,
    print_table,
    tell,
    time_cell,
)
from copair.cli.post import post
from copair.cli.repro.command import repro
from copair.cli.views.progress import show_progress
from copair.cli.views.results import print_patch
from copair.jobs import control
from copair.jobs.folder import GateAnswer, JobFolder, Record, all_jobs, envelope, find_job
from copair.jobs.outcomes import outcome_in_words
from copair.workflows.registry import workflow_of

JOBS_LISTED = 20
SECONDS_PER_DAY = 24 * 60 * 60
optional_job = click.argument("job", required=False)


@click.group()
def jobs() -> None:
    """Follow, stop, resume and remove this project's jobs.

    JOB is an id, or a unique start or end of one. Where it may be left out, it is the newest job.

    \b
    Example:
      copair jobs wait "$(copair review --background)"
    """


jobs.add_command(post)
jobs.add_command(repro)


@jobs.command("list")
@click.option("--all", "everything", is_flag=True, help=f"Not only the newest {JOBS_LISTED}.")
@json_option
def list_jobs(everything: bool, as_json: bool) -> None:
    """List jobs, newest first.

    \b
    Example:
      copair jobs list --all
    """
    folders = all_jobs(project_of_jobs())
    if not everything:
        folders = islice(folders, JOBS_LISTED)
    job_records = {}
    for folder in folders:
        try:
            job_records[folder] = folder.status()
        except Failure as failure:
            if folder.record_file.exists():  # else it has just been pruned
                print_error(failure.message)
    if as_json:
        print_json([envelope(record) for record in job_records.values()])
        for folder, record in job_records.items():
            folder.mark_printed(record.gate)
    elif job_records:
        heading = ("JOB", "STARTED", "KIND", "STATE", "OUTCOME", "ABOUT")
        print_table([heading, *map(_row, job_records, job_records.values())], cut_to_fit=True)
    else:
        tell("This project has no jobs yet. `copair review` starts one.")


@jobs.command()
@optional_job
@click.option("--diff", is_flag=True, help="Print only what a writer changed, as a patch.")
@click.option(
    "--round", "number", type=click.IntRange(min=1), metavar="N", help="Print a build's diff as of this round."
)
@click.option("--open", "in_browser", is_flag=True, help="Open its page in the dashboard, which is started if need be.")
@format_option
@json_option
def show(job: str | None, diff: bool, number: int | None, in_browser: bool, form: str, as_json: bool) -> int:
    """Print a job's result, and exit with its code.

    \b
    Example:
      copair jobs show --format markdown
    """
    folder = _find(job)
    if in_browser:
        from copair.cli.dashboard import open_job

        if diff or number or as_json or form != "text":
            raise Refused("--open cannot be used with --diff, --round, --format or --json.")
        refuse_inside_job()
        open_job(project_of_jobs(), folder.id)
        return Exit.DONE
    if diff or number:
        print_patch(folder, project_of_jobs(), round_number=number, as_json=as_json)
        return Exit.DONE
    _require_format(folder, form)
    return report(folder, as_json, form)


@jobs.command()
@optional_job
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Exit 4 if it still runs by then.")
@format_option
@json_option
def wait(job: str | None, timeout: float | None, form: str, as_json: bool) -> int:
    """Wait for a job, print its result, and exit with its code. Ctrl+C leaves it running.

    \b
    Example:
      copair jobs wait --timeout 90
    """
    folder = _find(job)
    _require_format(folder, form)
    with kept_from_pruning(folder):
        show_progress(control.follow(folder, timeout), folder.stored().updated)
        return report(folder, as_json, form)


@jobs.command()
@optional_job
@json_option
def watch(job: str | None, as_json: bool) -> int:
    """Print everything that a job does as it happens, then its result.

    \b
    Example:
      copair jobs watch
    """
    folder = _find(job)
    with kept_from_pruning(folder):
        show_progress(control.follow(folder), folder.stored().created, every_line=True)
        return report(folder, as_json)


@jobs.command()
@optional_job
@click.option("--prompts", is_flag=True, help="Include each turn's prompt and command line.")
@json_option
def log(job: str | None, prompts: bool, as_json: bool) -> None:
    """Print what the agents and the checks of a job sent, in order.

    \b
    Example:
      copair jobs log --prompts | less
    """
    folder = _find(job)
    files = _log_files(folder, prompts)
    texts = ((str(path.relative_to(folder.path)), path.read_text("utf-8", "backslashreplace")) for path in files)
    if as_json:
        print_json({"job": folder.id, "folder": folder.path, "files": dict(texts)})
        return
    print(f"The record is in {folder.path}")
    if folder.stored().kind == "work":
        print(f"Each of its builds is a job with a log of its own. `copair jobs show {folder.id}` names them.")
    for name, text in texts:
        if text:
            print(f"\n──── {name} ────\n{printable(text).rstrip()}")


@jobs.command()
@click.argument("job")
@json_option
def cancel(job: str, as_json: bool) -> None:
    """Stop a job and its agents. What it has finished is kept.

    \b
    Example:
      copair jobs cancel 20270104-091500-123abcd
    """
    from copair.cli.start import job_to_steer
    from copair.jobs import worker

    folder, project = job_to_steer(job)
    worker.cancel(folder, workflow_of(folder.stored()))
    record = folder.status()
    notices = _what_was_set_aside(folder, project)
    if as_json:
        print_json({**envelope(record), "result": None, "notices": notices})
    elif record.state == "cancelled":
        print(f"Job {record.id} is cancelled.", *map(printable, notices), sep="\n")
    else:
        print(f"Job {record.id} had already ended: {record.state}.")


@jobs.command()
@click.argument("job")
@click.option("--rounds", type=click.IntRange(min=1), metavar="N", help="Grant a waiting plan or build N more.")
@background_option
@limit_options
@format_option
@json_option
def resume(job: str, rounds: int | None, background: bool, form: str, as_json: bool, **limits: Any) -> int:
    """Continue a job where it stopped. No finished step is repeated.

    \b
    Example:
      copair jobs resume 20270104-091500-123abcd --wait-for-limit
    """
    from copair.cli.answers import send_answer
    from copair.cli.launch import launch
    from copair.cli.start import job_to_steer
    from copair.jobs import worker

    folder, project = job_to_steer(job)
    _require_format(folder, form)
    given_limits = {name: value for name, value in limits.items() if value}
    new_limits = msgspec.structs.replace(folder.stored().limits, **given_limits)
    if rounds:
        answer = GateAnswer("more_rounds", rounds=rounds)
        start = partial(worker.answer, folder, project, answer, None, limits=new_limits)
        return send_answer(folder, answer, start, background=background, as_json=as_json)
    start = partial(worker.resume, folder, project, new_limits)
    return launch(folder, start, background=background, as_json=as_json, form=form)


@jobs.command()
@optional_job
@json_option
def attach(job: str | None, as_json: bool) -> int:
    """Continue a job's latest conversation in the agent's own interface, as you have set it up.

    A running job is stopped first, and `copair jobs resume` hands the conversation back.
    With --json, it prints the command and runs nothing.

    \b
    Example:
      copair jobs attach
    """
    from copair.cli.start import refuse_to_start
    from copair.jobs import attach

    refuse_to_start()
    folder = _find(job)
    if as_json:
        turn = attach.last_turn(folder)
        print_json({"job": folder.id, "command": attach.command(turn), "folder": turn.folder})
        return Exit.DONE
    code = attach.attach(folder)
    if not folder.stored().complete:
        tell(f"`copair jobs resume {folder.id}` hands the conversation back.")
    return code


@jobs.command()
@click.option("--older-than", type=click.FloatRange(min=0), default=14, metavar="DAYS", help="Keep newer ones. [14]")
@click.option("--all", "everything", is_flag=True, help="The same as --older-than 0.")
@json_option
def prune(older_than: float, everything: bool, as_json: bool) -> None:
    """Remove jobs that have ended, and idle copies of the project. Whatever runs or waits is kept.

    \b
    Example:
      copair jobs prune --older-than 7
    """
    from copair.workflows.review.recall.reuse import forget_pruned
    from copair.workspace import pruning
    from copair.workspace.sync import files

    refuse_inside_job()
    project = find_project()
    if everything:
        older_than = 0
    removed = control.prune(project, older_than * SECONDS_PER_DAY)
    forget_pruned(project)
    job_folders = [project.state / "jobs" / name for name in removed]
    if remains := [*filter(Path.exists, job_folders), *pruning.remove_idle(project)]:
        tell(files.describe_undeletable(remains))
    if as_json:
        print_json({"pruned": removed})
    else:
        print(f"Removed {count(len(removed), 'job')}.")


def _what_was_set_aside(folder: JobFolder, project: Project) -> list[str]:
    """Return a notice of what was kept of a cancelled job's workspace, and for a run, of those of its builds."""
    from copair.workspace import cancelled, set_aside

    folders = [folder]
    if folder.stored().kind == "work":
        folders += [other for other in all_jobs(project) if other.id > folder.id and other.stored().parent == folder.id]
    return [notice for one in folders for notice in set_aside.notices(one, cancelled.names_set_aside(one))]


def _row(folder: JobFolder, job: Record) -> tuple[str, ...]:
    started = time_cell(job.created)
    return job.id, started, job.kind, job.state, outcome_in_words(folder, job), one_line(job.title, 50)


def _log_files(folder: JobFolder, with_prompts: bool) -> list[Path]:
    """Return the logs of each turn and check, oldest first, and then the worker's own."""
    names = ["stream.jsonl", "stderr.log", "output.log"]
    if with_prompts:
        names = ["command.json", "prompt.md", *names]
    turns_and_checks = [*folder.steps.rglob("command.json"), *folder.steps.rglob("output.log")]
    turns_and_checks.sort(key=os.path.getmtime)
    paths = [marker.with_name(name) for marker in turns_and_checks for name in names]
    return [path for path in [*paths, folder.log_file] if path.exists()]


def _require_format(folder: JobFolder, form: str) -> None:
    if form != "text" and folder.stored().kind != "review":
        raise Refused(f"--format {form} is for reviews, and job {folder.id} is not one. --json works for every job.")


def _find(job: str | None) -> JobFolder:
    return find_job(project_of_jobs(), job)

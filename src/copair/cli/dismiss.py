"""`copair dismiss`."""

from collections.abc import Callable
from datetime import date
from functools import partial

import click
from msgspec.structs import asdict, replace

from copair.base import records
from copair.base.environment import git_environment, refuse_inside_job
from copair.base.errors import Refused
from copair.base.process import command
from copair.base.project import Project, find_project
from copair.base.secrets import mask
from copair.base.text import one_line, storable
from copair.cli.job_findings import find_finding
from copair.cli.output import json_option, print_json, print_table
from copair.jobs.control import take_over
from copair.jobs.folder import JobFolder, find_job, job_ids
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result
from copair.workflows.review.recall import dismissal_files, dismissals
from copair.workflows.review.recall.dismissal_files import SHARED_FILE, Entry
from copair.workflows.review.verdict import EXIT_CODES

MAX_REASON_CHARACTERS = 2000


@click.command()
@click.argument("job", required=False)
@click.argument("name", metavar="[FINDING]", required=False)
@click.option("--reason", metavar="TEXT", help="Why it need not be fixed. Later reviewers are told.")
@click.option("--share", is_flag=True, help=f"Also write it to {SHARED_FILE}, for everyone once that is merged.")
@click.option("--list", "as_list", is_flag=True, help="List the dismissals.")
@click.option("--undo", is_flag=True, help="Take a dismissal back, by its id or by its job and finding.")
@json_option
def dismiss(
    job: str | None, name: str | None, reason: str | None, share: bool, as_list: bool, undo: bool, as_json: bool
) -> None:
    """Set a finding aside, so that it does not block for as long as its code stands.

    \b
    Examples:
      copair dismiss 20270104-091500-123abcd F1 --reason "Callers never pass an empty list."
      copair dismiss --list
      copair dismiss --undo D4f2a9c1
    """
    project = find_project()
    if as_list:
        if job or reason or share or undo:
            raise Refused("--list takes no job, and no other option but --json.")
        _print_list(project, as_json)
        return
    refuse_inside_job()
    if undo and job and not (reason or share):
        _undo(project, job, name, as_json)
    elif job and name and reason and reason.strip() and not undo:
        _dismiss(project, find_job(project, job), name, reason=reason.strip(), share=share, as_json=as_json)
    else:
        raise Refused("Give a job, a finding and --reason TEXT; or --undo with a dismissal's id; or --list.")


def _dismiss(project: Project, folder: JobFolder, name: str, *, reason: str, share: bool, as_json: bool) -> None:
    if len(reason) > MAX_REASON_CHARACTERS:
        raise Refused(f"A reason can have at most {MAX_REASON_CHARACTERS:,} characters.")
    if folder.stored().kind == "roast":
        raise Refused(f"For a roast, run `copair roast --dismiss {folder.id}/{name} --reason TEXT`.")
    finding = find_finding(folder, name)
    if finding.status == "withdrawn":
        raise Refused(f"{finding.id} was withdrawn by its reviewer, so it does not block.")
    if not finding.is_confirmed:
        raise Refused(
            f"{finding.id} quotes code that is not there, so no dismissal can be tied to it. "
            f"Ask its reviewer to withdraw it with `copair reply {folder.id} TEXT`, or run `copair review --fresh`."
        )
    entry = Entry.of(
        finding, reason=storable(mask(reason)), by=_user_name(project), day=date.today().isoformat(), job=folder.id
    )
    if finding.dismissal and finding.dismissal.id in [other.id for other in dismissal_files.own(project)]:
        entry = replace(entry, id=finding.dismissal.id)
    dismissal_files.add(project, entry, share)
    _update_review(folder, partial(_dismissed, by=entry.as_finding(share)))
    if as_json:
        print_json({**asdict(entry), "shared": share})
        return
    print(f"Dismissed {finding.id} as {entry.id}. `copair dismiss --undo {entry.id}` takes that back.")
    if share:
        print(f"Commit {SHARED_FILE}. It counts for others once it is in the base of their change.")


def _undo(project: Project, job_or_id: str, name: str | None, as_json: bool) -> None:
    entries = [*dismissal_files.own(project), *dismissal_files.shared_on_disk(project)]
    wanted, reviews = job_or_id, []
    if name:
        folder = find_job(project, job_or_id)
        reviews.append(folder)
        wanted = _id_of_dismissal(find_finding(folder, name), entries)
    entry = next((entry for entry in entries if entry.id.lower() == wanted.lower()), None)
    if entry is None:
        raise Refused("There is no such dismissal. `copair dismiss --list` shows those that there are.")
    was_shared = dismissal_files.remove(project, entry.id)
    if entry.job in job_ids(project):
        reviews.append(find_job(project, entry.job))
    for review in reviews:
        _update_review(review, partial(_undone, dismissal_id=entry.id))
    if as_json:
        print_json({**asdict(entry), "shared": was_shared})
        return
    print(f"{entry.id} is no longer dismissed.")
    if was_shared:
        print(f"Commit {SHARED_FILE}. Until the base of a change has that commit, the dismissal still counts there.")


def _id_of_dismissal(finding: Finding, entries: list[Entry]) -> str:
    if finding.dismissal:
        return finding.dismissal.id
    match = dismissals.match_for(finding, [entry.as_finding(shared=False) for entry in entries])
    if match and match.dismissal:
        return match.dismissal.id
    return ""


def _dismissed(finding: Finding, by: Finding) -> Finding:
    if dismissals.covering(finding, [by]):
        return replace(finding, dismissal=by.dismissal)
    return finding


def _undone(finding: Finding, dismissal_id: str) -> Finding:
    if finding.dismissal and finding.dismissal.id == dismissal_id:
        return replace(finding, dismissal=None)
    return finding


def _update_review(folder: JobFolder, update: Callable[[Finding], Finding]) -> None:
    """Show the decision in a finished review's own report, and in its verdict."""
    if not folder.result_file.exists() or folder.status().state != "done" or folder.stored().kind != "review":
        return
    with take_over(folder):
        result = records.read(folder.result_file, Result)
        result = result.with_findings([update(finding) for finding in result.findings])
        records.write(folder.result_file, result)
        folder.update(exit_code=EXIT_CODES[result.verdict], summary=result.verdict)


def _print_list(project: Project, as_json: bool) -> None:
    shared = {entry.id: entry for entry in dismissal_files.shared_on_disk(project)}
    entries = shared | {entry.id: entry for entry in dismissal_files.own(project)}
    if as_json:
        print_json([{**asdict(entry), "shared": entry.id in shared} for entry in entries.values()])
        return
    if not entries:
        print("Nothing is dismissed.")
        return
    rows = [("ID", "DAY", "KEPT", "FILE", "FINDING", "REASON")]
    for entry in entries.values():
        kept = "shared" if entry.id in shared else "here"
        rows.append((entry.id, entry.day, kept, entry.file, one_line(entry.title, 60), one_line(entry.reason)))
    print_table(rows)


def _user_name(project: Project) -> str:
    """Return the name that the user's commits have."""
    name = command.run(["git", "config", "--default", "", "user.name"], env=git_environment(), cwd=project.root)
    return one_line(name.decode(errors="replace")) or "the user"

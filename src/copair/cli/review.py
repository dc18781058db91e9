"""`copair review`."""

import os
import tempfile
from pathlib import Path

import click

from copair.agents import drivers
from copair.base.errors import Exit, Refused
from copair.base.project import APPROVED_VARIABLE, find_project, refuse_if_confined
from copair.base.text import count, printable
from copair.cli.options import JobOptions, free_text, job_options
from copair.cli.output import format_option, print_json, tell
from copair.cli.start import start_job
from copair.config.model import AGENTS, SEVERITIES, AgentName, Severity
from copair.git.store import Store
from copair.hosts.confined import require_inside_project
from copair.jobs.folder import JobFolder
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.review import job_request, reviewers, scope
from copair.workflows.review.job_request import ReviewerOptions
from copair.workflows.review.model import Request
from copair.workflows.review.prepare import Options
from copair.workflows.review.scope import Scope, Selection


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--base", metavar="REF", help="Everything since the merge base with REF.")
@click.option("--commit", metavar="REV", help="One commit, or a range A..B.")
@click.option("--uncommitted", is_flag=True, help="Staged, unstaged and untracked changes.")
@click.option("--staged", is_flag=True, help="Only what is staged.")
@click.option("--files", "whole_files", is_flag=True, help="PATHS as a whole, not their changes. Needs no git.")
@click.option("--by", type=click.Choice([*AGENTS, "both"]), help="The reviewer. [not the author, nor the host]")
@click.option(
    "--lens", metavar="NAME", help="standard, adversarial, ship, security, deep, plan, research, or your own."
)
@click.option("--focus", metavar="TEXT", help="What deserves particular attention; - reads stdin.")
@click.option("--file", "focus_file", metavar="PATH", help="Read the focus from a file. To review one, use --files.")
@click.option("--challenge/--no-challenge", default=None, help="Have the other agent try to refute blocking findings.")
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES),
    help="The least severity that blocks. [high, and medium with a second witness]",
)
@click.option("--no-run", is_flag=True, help="Do not run the code, and so prove no finding.")
@click.option("--max-parts", type=click.IntRange(min=1), metavar="N", help="Refuse a change that needs more. [12]")
@click.option("--dry-run", is_flag=True, help="Show the scope, coverage and prompts, and call no model.")
@click.option("--fresh", is_flag=True, help="Do not reuse an earlier result.")
@format_option
@job_options
def review(
    job: JobOptions,
    paths: tuple[str, ...],
    base: str | None,
    commit: str | None,
    uncommitted: bool,
    staged: bool,
    whole_files: bool,
    by: reviewers.By | None,
    lens: str | None,
    focus: str | None,
    focus_file: str | None,
    challenge: bool | None,
    fail_on: Severity | None,
    no_run: bool,
    max_parts: int | None,
    dry_run: bool,
    fresh: bool,
    form: str,
) -> int:
    """Have Codex or Claude review your change, and check each finding against the code.

    The change is everything since you left the default branch, committed or not. PATHS narrow it.
    Exits 0 for a pass, 3 if changes are needed, and 5 if the review is inconclusive.

    \b
    Examples:
      copair review
      copair review --staged --by both
      copair review --lens security src/auth/
      copair review --lens plan --files docs/plan.md
    """
    selectors = [base is not None, commit is not None, uncommitted, staged, whole_files]
    if selectors.count(True) > 1:
        raise Refused("Choose one of --base, --commit, --uncommitted, --staged and --files.")
    approved_job = os.environ.get(APPROVED_VARIABLE)
    if staged and approved_job:
        tell(f"This commit is the work that you approved in job {approved_job}, so it is not reviewed again.")
        if job.as_json:
            _print_json_without_job(None)
        return Exit.DONE
    selection = Selection(
        base=base, commit=commit, uncommitted=uncommitted, staged=staged, whole_files=whole_files, paths=paths
    )
    options = Options(
        lens=lens, focus=free_text(focus, focus_file), fail_on=fail_on, max_parts=max_parts, run=not no_run
    )
    if dry_run:
        with tempfile.TemporaryDirectory(prefix="copair-") as scratch:
            setup = JobSetup(find_project(), JobFolder(Path(scratch)), job.common)
            store, change = _select(setup, selection)
            request, agents, _ = job_request.preview(setup, store, change, options=options, by=by)
        _print_dry_run(request, agents, job.as_json)
        return Exit.DONE

    def prepare(setup: JobSetup) -> PreparedJob:
        store, change = _select(setup, selection)
        reviewer_options = ReviewerOptions(by=by, challenge=challenge, fresh=fresh)
        request = job_request.request_for(setup, store, change, options=options, reviewer_options=reviewer_options)
        return PreparedJob(request, request.scope)

    return start_job("review", job, prepare, form)


def _select(setup: JobSetup, selection: Selection) -> tuple[Store, Scope]:
    for path in selection.paths:
        require_inside_project(Path(path))
    source = scope.source_of(setup.project, selection)
    if source != setup.project:
        refuse_if_confined("review another repository")
    store = Store.create(source, setup.folder.store)
    return store, scope.resolve(store, selection)


def _print_json_without_job(result: dict[str, object] | None) -> None:
    print_json({"job": None, "kind": "review", "state": "done", "error": None, "result": result})


def _print_dry_run(request: Request, agents: list[AgentName], as_json: bool) -> None:
    if as_json:
        prompts = [
            {"name": assignment.name, "files": assignment.files, "prompt": assignment.prompt}
            for assignment in request.assignments
        ]
        _print_json_without_job(
            {
                "dry_run": True,
                "scope": request.scope,
                "base": request.base,
                "tree": request.evidence.tree,
                "by": agents,
                "coverage": request.coverage,
                "prompts": prompts,
                "notices": request.notices,
            }
        )
        return
    from copair.cli.views import terminal, wording

    rows = [("Scope", wording.scope(request.scope, request.base)), *wording.coverage(request.coverage, "To review")]
    if request.assignments:
        names = " and ".join(drivers.agent(agent).title for agent in agents)
        rows.append(("Dry run", f"{count(len(request.assignments), 'prompt')} for {names}; no model was called"))
    else:
        rows.append(("Dry run", wording.nothing_to_review(request.coverage)))
    terminal.show(terminal.labelled(rows), *terminal.notice_blocks(request.notices))
    for assignment in request.assignments:
        print(f"\n──── {assignment.name} ────\n{printable(assignment.prompt)}")

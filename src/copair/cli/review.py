"""`copair review`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from copair.agents import drivers
from copair.base.environment import APPROVED_VARIABLE, refuse_if_confined, refuse_inside_job
from copair.base.errors import Exit, Refused
from copair.base.project import find_project
from copair.base.text import count, printable
from copair.cli.focus_hint import focus_hint
from copair.cli.options import JobOptions, job_options
from copair.cli.output import format_option, print_json, tell
from copair.cli.post import post_after_review, post_proofs_option
from copair.cli.start import start_job
from copair.cli.text_input import free_text
from copair.config.model import AGENTS, SEVERITIES, AgentName, Severity
from copair.git.store import Store
from copair.hosts.confined import require_inside_project
from copair.jobs.folder import JobFolder
from copair.workflows.job_setup import JobSetup, PreparedJob
from copair.workflows.review import job_request, reviewers
from copair.workflows.review.change import scope
from copair.workflows.review.change.scope import Scope, Selection
from copair.workflows.review.job_request import ReviewerOptions
from copair.workflows.review.model import BETWEEN_PARTS, Request
from copair.workflows.review.prepare import Options


class _Selected(NamedTuple):
    store: Store
    change: Scope
    options: Options
    adapt: Callable[[Request], Request] = lambda request: request


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--base", metavar="REF", help="Everything since the merge base with REF.")
@click.option("--commit", metavar="REV", help="One commit, or a range A..B.")
@click.option("--uncommitted", is_flag=True, help="Staged, unstaged and untracked changes.")
@click.option("--staged", is_flag=True, help="Only what is staged.")
@click.option("--files", "whole_files", is_flag=True, help="PATHS as a whole, not their changes. Needs no git.")
@click.option("--pr", metavar="N", help="A GitHub pull request, by its number or URL. Needs gh.")
@click.option("--post", is_flag=True, help="Publish the review on the pull request.")
@post_proofs_option
@click.option("--run", "run_forks", is_flag=True, help="Run the pull request's code even if it is from a fork.")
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
@click.option("--long-context", is_flag=True, help="Review a large change whole, not in parts, if the model allows.")
@click.option("--dry-run", is_flag=True, help="Show the scope, coverage and prompts, and call no model.")
@click.option("--fresh", is_flag=True, help="Start over: reuse no result, and carry no finding over.")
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
    pr: str | None,
    post: bool,
    post_proofs: bool,
    run_forks: bool,
    by: reviewers.By | None,
    lens: str | None,
    focus: str | None,
    focus_file: str | None,
    challenge: bool | None,
    fail_on: Severity | None,
    no_run: bool,
    max_parts: int | None,
    long_context: bool,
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
      copair review --focus "look for migration risk"
      copair review --lens plan --files docs/plan.md
      copair review --pr 123 --post
    """
    selectors = [base is not None, commit is not None, uncommitted, staged, whole_files, pr is not None]
    if selectors.count(True) > 1:
        raise Refused("Choose one of --base, --commit, --uncommitted, --staged, --files and --pr.")
    _refuse_conflicts(
        {
            "--post, --post-proofs and --run need --pr.": pr is None and (post or post_proofs or run_forks),
            "--post-proofs needs --post.": post_proofs and not post,
            "Choose one of --run and --no-run.": run_forks and no_run,
            "--dry-run makes no review that --post could publish.": post and dry_run,
            "--post waits for the review. After --background, run `copair jobs post JOB`.": post and job.background,
        }
    )
    if pr is not None and paths:
        raise Refused(f"--pr reviews the whole pull request, so it takes no paths.{focus_hint((), paths)}")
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
        lens=lens,
        focus=free_text(focus, focus_file),
        fail_on=fail_on,
        max_parts=max_parts,
        long_context=long_context,
        run=not no_run,
    )
    reviewer_options = ReviewerOptions(by=by, challenge=challenge, fresh=fresh)

    def select(setup: JobSetup) -> _Selected:
        if pr is None:
            return _select_local(setup, selection, options)
        return _select_pull_request(setup, pr, options, run_forks=run_forks)

    if dry_run:
        with tempfile.TemporaryDirectory(prefix="copair-") as scratch:
            setup = JobSetup(find_project(), JobFolder(Path(scratch)), job.common)
            store, change, its_options, adapt = select(setup)
            request, agents = job_request.preview(
                setup, store, change, options=its_options, reviewer_options=reviewer_options
            )
        _print_dry_run(adapt(request), agents, job.as_json)
        return Exit.DONE

    started: list[JobFolder] = []

    def prepare(setup: JobSetup) -> PreparedJob:
        started.append(setup.folder)
        store, change, its_options, adapt = select(setup)
        request = job_request.request_for(setup, store, change, options=its_options, reviewer_options=reviewer_options)
        return PreparedJob(adapt(request), request.scope)

    code = start_job("review", job, prepare, form)
    if post:
        return post_after_review(started[0], code, with_proofs=post_proofs)
    return code


def _refuse_conflicts(conflicts: dict[str, bool]) -> None:
    for message, applies in conflicts.items():
        if applies:
            raise Refused(message)


def _select_local(setup: JobSetup, selection: Selection, options: Options) -> _Selected:
    for path in selection.paths:
        require_inside_project(Path(path))
    try:
        source = scope.source_of(setup.project, selection)
        if source != setup.project:
            refuse_if_confined("review another repository")
        store = Store.create(source, setup.folder.store)
        return _Selected(store, scope.resolve(store, selection), options)
    except scope.NoSuchPath as error:
        first_word = selection.paths.index(error.name)
        paths, words = selection.paths[:first_word], selection.paths[first_word:]
        if selection.whole_files and not paths:
            raise
        raise Refused(error.message + focus_hint(paths, words)) from error


def _select_pull_request(setup: JobSetup, name: str, options: Options, *, run_forks: bool) -> _Selected:
    from copair.workflows.review.pull_request.change import fetch_change  # other reviews need none of it

    refuse_inside_job()
    if not setup.project.git_dir:
        raise Refused(f"{setup.project.root} is not in a git repository. Run --pr in a clone of the project.")
    change = fetch_change(setup.store, name, run_forks=run_forks, tell=tell)
    change.pinned.save(setup.folder)
    return _Selected(setup.store, change.scope, change.adapt_options(options), change.adapt_request)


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
    from copair.cli.views import terminal
    from copair.workflows.reports import wording

    rows = [("Scope", wording.scope(request.scope, request.base)), *wording.coverage(request.coverage, "To review")]
    if request.assignments:
        names = " and ".join(drivers.agent(agent).title for agent in agents)
        prompts_for = f"{count(len(request.assignments), 'prompt')} for {names}"
        if request.assignments[-1].name == BETWEEN_PARTS:
            prompts_for += ", the last for faults between the parts"
        rows.append(("Dry run", f"{prompts_for}; no model was called"))
    else:
        rows.append(("Dry run", wording.nothing_to_review(request.coverage)))
    terminal.show(terminal.labelled(rows), *terminal.notice_blocks(request.notices))
    for assignment in request.assignments:
        print(f"\n──── {assignment.name} ────\n{printable(assignment.prompt)}")

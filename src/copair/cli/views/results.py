"""Prints a job's result in the format that was asked for.

Each view is imported when it is needed: rich, git's code and the workflows are slow to load, and `jobs list` and
`--json` use none of them.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import assert_never

from copair.base import records
from copair.base.errors import Refused
from copair.base.project import Project
from copair.cli.output import print_verbatim
from copair.jobs.folder import JobFolder, Record, WorkSoFar
from copair.workflows.registry import kind_of


def preload() -> None:
    """Import rich and the parts that all views share. A command that waits for its job has the time for it."""
    import_module("copair.cli.views.terminal")


def print_result(folder: JobFolder, record: Record, form: str, file: Path) -> None:
    """Print `file`: a job's result or, for a kind that has one, its handoff note."""
    match kind := kind_of(record):
        case "review":
            _print_review(folder, form)
        case "ask":
            from copair.cli.views.ask import print_answer

            print_answer(folder, file)
        case "plan" | "build":
            from copair.cli.views.build import print_build

            print_build(file, record)
        case "work":
            from copair.cli.views.work import print_run

            print_run(file, record)
        case "search" | "cite" | "research" | "roast":
            from copair.cli.views import research

            printers = {
                "search": research.print_search,
                "cite": research.print_citations,
                "research": research.print_research,
                "roast": research.print_roast,
            }
            printers[kind](folder)
        case _:
            assert_never(kind)


def print_patch(folder: JobFolder, project: Project, *, round_number: int | None, as_json: bool) -> None:
    """Print what a writer changed. Into a pipe it goes byte for byte, so that `git apply` takes it."""
    from copair.git.change import patch
    from copair.git.store import Store

    work = records.read_optional(folder.work_file, WorkSoFar)
    if not work:
        raise Refused(
            f"Job {folder.id} has recorded no diff. Only a job that writes code has one; "
            "if it is running or has crashed, let it go on first."
        )
    tree = work.tree
    if round_number:
        tree = _tree_of_round(folder, round_number)
    data = patch(Store(project, folder.store), work.base, tree)
    if as_json:
        print(json.dumps({"job": folder.id, "diff": data.decode(errors="replace")}))
    else:
        print_verbatim(data)


def _tree_of_round(folder: JobFolder, number: int) -> str:
    from copair.workflows.build.model import Result

    result = None
    if folder.stored().kind == "build":
        result = records.read_optional(folder.handoff_file, Result)
    if not result or number > len(result.rounds):
        raise Refused(f"Job {folder.id} has no round {number}.")
    return result.rounds[number - 1].tree


def _is_of_pull_request(folder: JobFolder) -> bool:
    from copair.workflows.review.pull_request.pinned import pinned_by

    return pinned_by(folder) is not None


def _print_review(folder: JobFolder, form: str) -> None:
    from copair.workflows.review.model import Result

    result = records.read(folder.result_file, Result)
    if form == "text":
        from copair.cli.views import terminal

        terminal.show(*terminal.review_blocks(result, folder.id))
        return
    from copair.cli.views import annotations, gitlab, markdown
    from copair.workflows.reports import proof_wording

    if form in ("sarif", "github") and _is_of_pull_request(folder):  # these end up where its readers see them
        result = proof_wording.without_proofs(result)
    renderers = {
        "markdown": markdown.review,
        "sarif": annotations.sarif,
        "github": annotations.github,
        "gitlab": gitlab.code_quality,
    }
    print(renderers[form](result, folder.id))

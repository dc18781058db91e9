"""Prints a job's result in the format that was asked for."""

import json
import sys
from importlib import import_module
from typing import Any

from copair import records
from copair.errors import Refused
from copair.git.change import patch
from copair.git.store import Store
from copair.jobs.folder import JobFolder, Record, Work
from copair.project import Project
from copair.text import printable

# Each is imported only when it is needed.
_PRINTERS = {
    "ask": ("ask", "print_answer"),
    "search": ("research", "print_search"),
    "cite": ("research", "print_citations"),
    "research": ("research", "print_research"),
    "roast": ("research", "print_roast"),
}
# These also print a job that is under way.
_HANDOFF_PRINTERS = {"plan": ("build", "print_build"), "build": ("build", "print_build"), "work": ("work", "print_run")}


def print_result(folder: JobFolder, record: Record, form: str, has_result: bool) -> None:
    if record.kind == "review":
        _print_review(folder, form)
    elif record.kind in _HANDOFF_PRINTERS:
        _imported(*_HANDOFF_PRINTERS[record.kind])(folder.result_file if has_result else folder.handoff_file, record)
    else:
        _imported(*_PRINTERS[record.kind])(folder)


def print_patch(folder: JobFolder, project: Project, number: int | None, as_json: bool) -> None:
    """Byte for byte where it is piped, so that `git apply` takes it."""
    if not (work := records.read_optional(folder.work_file, Work)):
        raise Refused(f"Job {folder.id} has recorded no diff. If it is running or has crashed, let it go on first.")
    data = patch(Store(project, folder.store), work.base, _tree_of_round(folder, number) if number else work.tree)
    if as_json:
        print(json.dumps({"job": folder.id, "diff": data.decode(errors="replace")}))
    elif sys.stdout.isatty():
        print(printable(data.decode(errors="replace")), end="")
    else:
        sys.stdout.buffer.write(data)


def _imported(module: str, function: str) -> Any:
    return getattr(import_module(f"copair.views.{module}"), function)


def _tree_of_round(folder: JobFolder, number: int) -> str:
    from copair.build.model import Result

    result = records.read_optional(folder.handoff_file, Result) if folder.stored().kind == "build" else None
    if not result or number > len(result.rounds):
        raise Refused(f"Job {folder.id} has no round {number}.")
    return result.rounds[number - 1].tree


def _print_review(folder: JobFolder, form: str) -> None:
    from copair.review.model import Result

    result = records.read(folder.result_file, Result)
    if form == "text":
        from copair.views import terminal

        terminal.show(*terminal.review_blocks(result, folder.id))
    else:
        from copair.views import annotations, markdown

        print({"markdown": markdown.review, "sarif": annotations.sarif, "github": annotations.github}[form](result))

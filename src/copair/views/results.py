"""Prints a job's result in the format that was asked for."""

from copair import records
from copair.jobs.folder import JobFolder
from copair.review.model import Result


def print_result(folder: JobFolder, kind: str, form: str) -> None:
    result = records.read(folder.result_file, Result)
    if form == "text":
        from copair.views import terminal

        terminal.show(*terminal.review_blocks(result, folder.id))
    else:
        from copair.views import annotations, markdown

        print({"markdown": markdown.review, "sarif": annotations.sarif, "github": annotations.github}[form](result))

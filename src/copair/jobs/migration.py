"""Brings a job that an earlier release left unfinished up to the present format, so that it can go on."""

from typing import Any

from copair.base import records
from copair.jobs.folder import FORMAT, JobFolder


def upgrade(folder: JobFolder) -> None:
    """Only for the holder of the worker's lock.

    Format 1 put other material into its prompts, so the inputs of its finished steps can no longer be compared.
    """
    if folder.stored().format == FORMAT:
        return
    for file in folder.steps.rglob("done.json"):
        records.write(file, {**records.read(file, dict[str, Any]), "inputs": None})
    folder.update(format=FORMAT)

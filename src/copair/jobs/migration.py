"""Upgrades a job that an earlier release left unfinished to the current format, so that it can be resumed."""

from typing import Any

from copair.base import records
from copair.jobs.folder import FORMAT, JobFolder


def upgrade(folder: JobFolder) -> None:
    """Rewrite a job of an older format. The caller must hold the worker's lock.

    Format 1 put other material into its prompts, so the inputs of its finished steps can no longer be compared.
    """
    if folder.stored().format == FORMAT:
        return
    for file in folder.steps.rglob("done.json"):
        if step := records.read_if_intact(file, dict[str, Any]):
            records.write(file, {**step, "inputs": None})
    folder.update(format=FORMAT)

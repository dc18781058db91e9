"""What the job runner needs to know of a workflow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from copair.base import records
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job, Outcome

Request = TypeVar("Request")


@dataclass(frozen=True)
class Workflow(Generic[Request]):
    request_type: type[Request]
    run: Callable[[Job, Request], Outcome]
    """Does the job's work, in steps that run only once. Each resume calls it again from the start."""
    on_cancel: Callable[[JobFolder, Request], None] | None = None
    """Undoes what the job has claimed, such as its tasks on the board."""
    on_end: Callable[[JobFolder], None] | None = None
    """Frees what the job holds, once it is complete or cancelled."""

    def request_of(self, folder: JobFolder) -> Request:
        return records.read(folder.request_file, self.request_type)

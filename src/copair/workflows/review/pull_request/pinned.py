"""What a job records of the pull request that it reviews."""

from pathlib import Path

from msgspec import Struct

from copair.base import records
from copair.jobs.folder import JobFolder
from copair.web.github.address import Address


class Pinned(Struct, frozen=True):
    """A pull request as it was when it was reviewed."""

    address: Address
    head: str
    base_branch: str
    may_run: bool
    """False for a fork's code, unless the user has said --run."""

    def save(self, folder: JobFolder) -> None:
        records.write(_file(folder), self)


def pinned_by(folder: JobFolder) -> Pinned | None:
    return records.read_optional(_file(folder), Pinned)


def _file(folder: JobFolder) -> Path:
    return folder.path / "pull-request.json"

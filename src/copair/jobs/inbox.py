"""The replies that a user sends to a running writer. Any process may add one, and the worker takes them in steps."""

from msgspec import Struct

from copair.base import records
from copair.jobs.folder import JobFolder
from copair.jobs.job import Job


class _Request(Struct):
    """As little of a job's request as tells whether its worker looks for replies."""

    takes_replies: bool = False


def is_open(folder: JobFolder) -> bool:
    """Tell whether a job is running, and has a writer that takes replies."""
    return folder.status().state == "running" and records.read(folder.request_file, _Request).takes_replies


def send(folder: JobFolder, text: str) -> None:
    records.append(folder.inbox_file, text)
    records.sync(folder.path)


class Inbox:
    def __init__(self, job: Job, takes_replies: bool) -> None:
        self._job = job
        self._takes_replies = takes_replies
        self._taken = 0

    def take(self, step: str) -> str:
        """Return the replies that are new since the last call, as one text. A replay returns the same."""
        if not self._takes_replies:
            return ""
        folder = self._job.folder
        end = self._job.step(step, int, lambda _: len(folder.sent_replies()))
        if end <= self._taken:
            return ""
        replies = folder.sent_replies()[self._taken : end]
        self._taken = end
        if end > folder.replies_taken():
            records.write(folder.inbox_position_file, end)
            self._job.report(step, "your reply goes to the writer", milestone=True)
        return "\n\n".join(replies)

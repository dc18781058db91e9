"""A build's hold on its task."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from copair.board import leases
from copair.board.board import Board
from copair.board.opening import open_board
from copair.errors import Failure
from copair.jobs.job import Job

BEATS_PER_LEASE = 4


def board_as(job: Job, build_id: str) -> AbstractContextManager[Board]:
    return open_board(job.project, leases.holder_for(build_id))


@contextmanager
def heartbeat(job: Job, task_id: str, seconds: float) -> Iterator[None]:
    """From a thread, so that it goes on through a long turn or a usage limit. A build that loses its task stops."""
    over = threading.Event()

    def renew() -> None:
        with board_as(job, job.id) as board:
            leases.renew(board, task_id, seconds)

    def beat() -> None:
        while not over.wait(seconds / BEATS_PER_LEASE):
            with suppress(Failure, OSError):  # the board may be back by the next beat
                try:
                    renew()
                except leases.LeaseLost:
                    job.folder.cancel_file.touch()

    renew()
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()

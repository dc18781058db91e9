"""Opens the board for a build, and renews the build's lease on its task."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

from copair.base.errors import Failure
from copair.board import leases
from copair.board.board import Board
from copair.board.lifecycle import open_board
from copair.board.model import BoardUnreachable, ConnectionLost
from copair.jobs.backoff import Backoff
from copair.jobs.job import Job, Outcome

BEATS_PER_LEASE = 4
SECONDS_TO_WAIT_FOR_A_SERVER = 600
SECONDS_BETWEEN_TRIES = 2
SECONDS_THAT_END_AN_OUTAGE = 60


@contextmanager
def board_as(job: Job, build_id: str) -> Iterator[Board]:
    """Open the board as a build. Wait for a server that is down, so that its restart does not end a long run."""
    give_up_at = time.monotonic() + SECONDS_TO_WAIT_FOR_A_SERVER
    with ExitStack() as stack:
        for attempt in count():
            try:
                board = stack.enter_context(open_board(job.project, leases.holder_for(build_id)))
                break
            except BoardUnreachable as failure:
                if time.monotonic() > give_up_at:
                    raise
                job.report("waiting", failure.message, milestone=attempt == 0)
                job.sleep(SECONDS_BETWEEN_TRIES)
        yield board


def despite_lost_connections(job: Job, seconds: float, workflow: Callable[[], Outcome]) -> Outcome:
    """Run a workflow, and replay it as a resume would whenever its connection to the board breaks."""
    backoff = Backoff(job, "waiting", seconds)
    while True:
        started = time.monotonic()
        try:
            return workflow()
        except ConnectionLost as lost:
            if time.monotonic() - started > SECONDS_THAT_END_AN_OUTAGE:
                backoff = Backoff(job, "waiting", seconds)
            if not backoff.wait(lost.message):
                raise
        job.exchanges.clear()  # the replay adds them again


@contextmanager
def heartbeat(job: Job, task_id: str, seconds: float) -> Iterator[None]:
    """Renew a lease while the block runs, and cancel the build if it loses its task.

    A thread does this, so that it goes on through a long turn or a usage limit.
    """
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(seconds / BEATS_PER_LEASE):
            with suppress(Failure, OSError):  # the board may be back by the next beat
                try:
                    with open_board(job.project, leases.holder_for(job.id)) as board:
                        leases.renew(board, task_id, seconds)
                except leases.LeaseLost:
                    job.folder.cancel_file.touch()

    with board_as(job, job.id) as board:
        leases.renew(board, task_id, seconds)
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
